"""Connects to the database that holds a project's index."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from thermdata.browse.database import Database, Document
from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.support.home import home
from thermdata.support.progress import Progress
from thermdata.workflows.browsing.mongod import running_mongod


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
