"""The FiftyOne App's server, with our own routes in front of it. Runs in a worker."""

import asyncio
import os
import time
from pathlib import Path

import fiftyone as fo
from fiftyone.core.odm import get_db_conn
from fiftyone.core.state import StateDescription
from fiftyone.server.app import app as fiftyone_app
from fiftyone.server.events.state import get_state, set_port, set_state
from hypercorn.asyncio import serve as run_server
from hypercorn.config import Config
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from thermdata.browse.choices import saved_view_of
from thermdata.browse.guard import Guard, from_elsewhere
from thermdata.browse.patch_tags import tag_frames_of_patches
from thermdata.browse.schema import Document
from thermdata.browse.stages import ACTIVITY
from thermdata.browse.views import ALL_FRAMES, VIEWS, Choice
from thermdata.curate.failures import EVERYONE
from thermdata.curate.slices import SLICES
from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.support.ports import LOOPBACK

_PATIENCE_SECONDS = 20


def serve(folder: str, dataset: str, port: int, app_url: str) -> None:
    # For the plugin, which FiftyOne loads itself.
    os.environ.update(THERMDATA_PROJECT=folder, THERMDATA_DATASET=dataset, THERMDATA_APP_URL=app_url)
    set_port(port)
    guarded = Guard(_Routes(Project.open(folder), dataset), dataset, Path(folder, "frames"), app_url)
    config = Config.from_mapping(bind=f"{LOOPBACK}:{port}", loglevel="ERROR")
    # Without a trigger, Hypercorn would take over SIGTERM and wait for the open tabs.
    asyncio.run(run_server(guarded, config, shutdown_trigger=asyncio.Event().wait))  # type: ignore[arg-type]


class _Routes:
    def __init__(self, project: Project, dataset: str) -> None:
        self._project, self._dataset = project, dataset
        self._routes = {"/thermdata/status": self._status, f"/datasets/{dataset}": self._open}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"] if scope["type"] == "http" else ""
        if path == "/tag":
            receive = await tag_frames_of_patches(Request(scope, receive))
        route = self._routes.get(path)
        answer = await run_in_threadpool(route, Request(scope)) if route else None
        await (answer or fiftyone_app)(scope, receive, send)

    def _open(self, request: Request) -> Response | None:
        """Send a request for a model or a slice on to its saved view."""
        if from_elsewhere(request):
            set_state(StateDescription())  # All tabs share one view and selection, but a link shows what it names.
        choice = Choice.parse(request.query_params)
        if choice.model or choice.slice:
            self._await_models()
            try:
                with self._project.lock("index"):
                    slug = saved_view_of(fo.load_dataset(self._dataset, reload=True), choice)
            except ThermdataError as error:
                return PlainTextResponse(str(error), 404)
        elif not request.query_params and get_state().view is None:
            slug = ALL_FRAMES.slug
        else:
            return None
        return RedirectResponse(f"{request.url.path}?{Choice(slug).query}")

    def _await_models(self) -> None:
        """A link may name a model that was scored a moment ago."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (
            len(self._state().get("models", ())) < len(self._project.scores.reports()) and time.monotonic() < deadline
        ):
            time.sleep(0.2)

    def _state(self) -> Document:
        found = get_db_conn().datasets.find_one({"name": self._dataset}, {"info.thermdata": 1}) or {}
        return dict(found.get("info", {}).get("thermdata", {}))

    def _status(self, _: Request) -> Response:
        """What an open page asks for every second: whether the index has changed, and what there is to choose."""
        state = self._state()
        status = {
            "token": state.get("token"),
            "layout": state.get("layout"),
            "models": [model["name"] for model in state.get("models", ())],
            "slices": [EVERYONE, *SLICES, *(ACTIVITY + name for name in state.get("activities", ()))],
            "views": {view.slug: view.name for view in VIEWS},
        }
        return JSONResponse(status, headers={"cache-control": "no-store"})
