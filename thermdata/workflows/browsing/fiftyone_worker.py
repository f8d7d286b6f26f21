"""Runs FiftyOne in a worker: importing it takes seconds, and ties a process to one database and its settings."""

import http.client
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from typing import Any

from thermdata.browse import app, setup
from thermdata.browse.database import Database
from thermdata.browse.schema import Group
from thermdata.jobs import Ending, Worker
from thermdata.store import Project
from thermdata.support.home import home


@contextmanager
def in_fiftyone(database: Database, function: str, *arguments: Any) -> Iterator[Future[Any]]:
    """Call "module:function" with FiftyOne on this database, for no longer than the block lasts."""
    log, environment = home("fiftyone") / "fiftyone.log", setup.environment(database)
    # At a normal exit, FiftyOne would delete the data sets that the user hasn't marked as persistent.
    with closing(Worker("FiftyOne", ending=Ending.AT_ONCE, log=log, environment=environment)) as worker:
        worker.submit(setup.import_fiftyone).result()
        yield worker.submit(function, *arguments)


def lay_out(database: Database, dataset: str, groups: list[Group]) -> None:
    with in_fiftyone(database, "thermdata.browse.layout:lay_out", dataset, groups) as done:
        done.result()


@contextmanager
def served(project: Project, database: Database, dataset: str, port: int, app_url: str) -> Iterator[str]:
    """Serve the FiftyOne App. Yields the data set's address once the App answers."""
    with in_fiftyone(database, "thermdata.browse.app:serve", str(project.folder), dataset, port, app_url) as serving:
        while not _answers(port):
            if wait([serving], 0.05).done:
                serving.result()  # It ends only by failing.
        yield f"http://{app.HOST}:{port}/datasets/{dataset}"


def _answers(port: int) -> bool:
    with closing(http.client.HTTPConnection(app.HOST, port, timeout=5)) as connection, suppress(OSError):
        connection.request("GET", "/fiftyone")
        return connection.getresponse().status == http.client.OK
    return False
