"""The database that holds a project's index, and FiftyOne at work on it."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pymongo.database
from pymongo import MongoClient
from pymongo.errors import PyMongoError

from thermdata.browse import setup
from thermdata.browse.index import Index
from thermdata.browse.schema import Document, Group
from thermdata.jobs import Ending, Worker
from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.support.home import home
from thermdata.support.progress import Progress
from thermdata.workflows.browsing.mongod import running_mongod


@dataclass(frozen=True)
class Database:
    uri: str = field(repr=False)
    mongo: pymongo.database.Database[Document]

    def index(self, project: Project) -> Index:
        return Index(project, self.mongo, self._lay_out)

    @contextmanager
    def in_fiftyone(self, function: str, *arguments: Any) -> Iterator[Future[Any]]:
        """Call "module:function" in a worker that has FiftyOne, for no longer than the block lasts.

        Importing FiftyOne takes seconds, and ties a process to one database and its settings for good.
        """
        log, environment = home("fiftyone") / "fiftyone.log", setup.environment(self.uri, self.mongo.name)
        # At a normal exit, FiftyOne would delete the data sets that the user hasn't marked as persistent.
        with closing(Worker("FiftyOne", ending=Ending.AT_ONCE, log=log, environment=environment)) as worker:
            worker.submit(setup.import_fiftyone).result()
            yield worker.submit(function, *arguments)

    def _lay_out(self, dataset: str, groups: list[Group]) -> None:
        with self.in_fiftyone("thermdata.browse.layout:lay_out", dataset, groups) as done:
            done.result()


@contextmanager
def connected(project: Project, progress: Progress) -> Iterator[Database]:
    """Connect to the user's own FiftyOne database, or else to ours. Its failures become ThermdataErrors."""
    with ExitStack() as stack:
        if uri := _users_setting("database_uri"):
            name = _users_setting("database_name") or "fiftyone"
            remedy = "Check the server that FIFTYONE_DATABASE_URI or your FiftyOne config names, or unset it."
        else:
            uri, name = stack.enter_context(running_mongod(progress)), f"thermdata-{project.id}"
            remedy = f"Try again; if it still fails, delete {home('index')}, which is built again from your projects."
        try:
            client = stack.enter_context(_client(uri))
            client.admin.command("ping")
            yield Database(uri, client[name])
        except PyMongoError as error:
            cause = str(error).partition(" (configured timeouts")[0]
            raise ThermdataError(f"The index's database failed: {cause}. {remedy}") from error


def _client(uri: str) -> MongoClient[Document]:
    try:
        return MongoClient(uri, serverSelectionTimeoutMS=5000)
    except ValueError as error:  # Its message may quote a part of the password.
        raise PyMongoError("its address isn't a MongoDB URI") from error


def _users_setting(name: str) -> str | None:
    """Read one of the user's FiftyOne settings, without the seconds that importing FiftyOne takes."""
    config = Path(os.environ.get("FIFTYONE_CONFIG_PATH") or Path.home() / ".fiftyone/config.json")
    try:
        settings = json.loads(config.read_bytes()) if config.is_file() else {}
    except ValueError as error:
        raise ThermdataError(f"Your FiftyOne config, {config}, isn't valid JSON ({error}). Correct it.") from error
    return os.environ.get(f"FIFTYONE_{name.upper()}") or settings.get(name)
