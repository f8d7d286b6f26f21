"""The ingests that have begun and not finished, so that the app can offer to go on with them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from thermdata.store.database import Database


@dataclass(frozen=True)
class UnfinishedIngest:
    id: int
    arguments: dict[str, Any]
    """Those of `ingest`, with which it goes on."""
    waiting: list[str]
    """The names of the footage that it isn't known to have added."""


class Ingests:
    def __init__(self, database: Database, is_busy: Callable[[], bool]) -> None:
        """`is_busy` tells whether a process is at work on the footage."""
        self._database, self._is_busy = database, is_busy

    def unfinished(self) -> list[UnfinishedIngest]:
        """Those that were cancelled or killed. There are none while footage is being changed."""
        return [] if not (begun := self.all()) or self._is_busy() else begun

    def all(self) -> list[UnfinishedIngest]:
        """With the one that is running, if any; the oldest first."""
        rows = self._database.execute("SELECT id, arguments, waiting FROM ingests ORDER BY id").fetchall()
        return [
            UnfinishedIngest(row, json.loads(arguments), list(json.loads(waiting).values()))
            for row, arguments, waiting in rows
        ]

    def note(self, arguments: Mapping[str, Any], waiting: Mapping[str, str]) -> int:
        """Record what an ingest has left to do, which earlier ones then no longer have.

        `waiting` has the name of each piece of footage, by a key that outlasts its path.
        """
        with self._database.transaction():
            query = "UPDATE ingests SET waiting = json_patch(waiting, ?)"  # A null takes its key out.
            self._database.write(query, [json.dumps(dict.fromkeys(waiting))])
            self._database.write("DELETE FROM ingests WHERE waiting = '{}'")
            query = "REPLACE INTO ingests (arguments, waiting) VALUES (?, ?)"
            return self._database.write(query, [json.dumps(arguments, sort_keys=True), json.dumps(waiting)])

    def forget(self, ingest_id: int) -> None:
        self._database.write("DELETE FROM ingests WHERE id = ?", [ingest_id])
