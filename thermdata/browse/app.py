"""The FiftyOne App, served by a child process."""

import asyncio
import http.client
import os
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from thermdata.browse.child import in_fiftyone
from thermdata.browse.database import Database
from thermdata.browse.guard import Guard, from_elsewhere
from thermdata.store import Project
from thermdata.support.errors import ThermdataError

_HOST = "127.0.0.1"


def free_port(wanted: int | None) -> int:
    try:
        with socket.create_server((_HOST, wanted or 0)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise ThermdataError(f"Port {wanted} is taken or reserved. Choose another, or leave it out.") from error


@contextmanager
def served(project: Project, database: Database, dataset: str, port: int, app_url: str) -> Iterator[str]:
    """Yield the data set's address once the App answers."""
    arguments = {"folder": str(project.folder), "dataset": dataset, "port": port, "app_url": app_url}
    with in_fiftyone(database, __name__, **arguments) as child:
        while not _answers(port):
            if child.process.poll() is not None:
                raise child.failure()
            time.sleep(0.05)
        yield f"http://{_HOST}:{port}/datasets/{dataset}"


def main(folder: str, dataset: str, port: int, app_url: str) -> None:
    from fiftyone.core.state import StateDescription
    from fiftyone.server.app import app
    from fiftyone.server.events.state import set_port, set_state
    from hypercorn.asyncio import serve
    from hypercorn.config import Config

    async def afresh(scope: Scope, receive: Receive, send: Send) -> None:
        """FiftyOne keeps one view, selection and open frame for all tabs. A link is to show what it names."""
        if scope["type"] == "http" and from_elsewhere(HTTPConnection(scope)):
            set_state(StateDescription())
        await app(scope, receive, send)

    # For the plugin, which FiftyOne loads itself.
    os.environ.update(THERMDATA_PROJECT=folder, THERMDATA_DATASET=dataset, THERMDATA_APP_URL=app_url)
    set_port(port)
    guarded = Guard(afresh, dataset, Path(folder, "frames"), app_url)
    asyncio.run(serve(guarded, Config.from_mapping(bind=f"{_HOST}:{port}", loglevel="ERROR")))  # type: ignore[arg-type]


def _answers(port: int) -> bool:
    with closing(http.client.HTTPConnection(_HOST, port, timeout=5)) as connection, suppress(OSError):
        connection.request("GET", "/fiftyone")
        return connection.getresponse().status == http.client.OK
    return False
