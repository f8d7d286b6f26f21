"""The FiftyOne App's server."""

import asyncio
import os
from pathlib import Path

from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from thermdata.browse.guard import Guard, from_elsewhere
from thermdata.support.ports import LOOPBACK


def serve(folder: str, dataset: str, port: int, app_url: str) -> None:
    from fiftyone.core.state import StateDescription
    from fiftyone.server.app import app
    from fiftyone.server.events.state import set_port, set_state
    from hypercorn.asyncio import serve as run_server
    from hypercorn.config import Config

    async def with_fresh_state(scope: Scope, receive: Receive, send: Send) -> None:
        """Reset the view and selection, which all tabs share, so that a link shows what it names."""
        if scope["type"] == "http" and from_elsewhere(HTTPConnection(scope)):
            set_state(StateDescription())
        await app(scope, receive, send)

    # For the plugin, which FiftyOne loads itself.
    os.environ.update(THERMDATA_PROJECT=folder, THERMDATA_DATASET=dataset, THERMDATA_APP_URL=app_url)
    set_port(port)
    guarded = Guard(with_fresh_state, dataset, Path(folder, "frames"), app_url)
    config = Config.from_mapping(bind=f"{LOOPBACK}:{port}", loglevel="ERROR")
    # Without a trigger, Hypercorn would take over SIGTERM and wait for the open tabs.
    asyncio.run(run_server(guarded, config, shutdown_trigger=asyncio.Event().wait))  # type: ignore[arg-type]
