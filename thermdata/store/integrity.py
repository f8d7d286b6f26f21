"""Whether the database is sound, and consistent copies of it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from thermdata.store import codec
from thermdata.store.backups import Snapshot, snapshot
from thermdata.store.database import Database
from thermdata.store.errors import DamagedError

_FAULTS = {
    "Frames whose label or proposal is missing, or another frame's": """
        SELECT count(*) FROM frames f WHERE coalesce(head_id, accepted_id, proposal_id, carried_id) AND (
            head_id NOT IN (SELECT id FROM revisions WHERE frame_id = f.id UNION ALL SELECT 0)
            OR accepted_id NOT IN (SELECT id FROM revisions WHERE frame_id = f.id UNION ALL SELECT 0)
            OR proposal_id NOT IN (SELECT id FROM proposals WHERE frame_id = f.id UNION ALL SELECT 0)
            OR carried_id NOT IN (SELECT id FROM proposals WHERE frame_id = f.id UNION ALL SELECT 0)
        )
    """,
    "Recordings whose frames aren't numbered in order": """
        SELECT count(*) FROM (
            SELECT 1 FROM frames GROUP BY recording_id
            HAVING count(DISTINCT position) != max(count(*), max(position) + 1)
        )
    """,
    "Done frames without an accepted label": """
        SELECT count(*) FROM frames WHERE state IN ('done', 'approved') AND accepted_id IS NULL
    """,
    "Frames whose state isn't that of their last save": """
        SELECT count(*) FROM frames f JOIN revisions r ON r.id = f.head_id WHERE r.state != f.state
    """,
    "Labels that are cut short": f"SELECT count(*) FROM revisions WHERE length(people) % {codec.PERSON_BYTES}",
    "Proposals that are cut short": f"""
        SELECT count(*) FROM proposals WHERE length(predictions) % {codec.PREDICTION_BYTES}
    """,
    "Counts that don't match the frames": """
        SELECT count(*) FROM (
            SELECT sum(frames) AS difference FROM (
                SELECT recording_id, state, frames FROM tallies
                UNION ALL SELECT recording_id, state, -count(*) FROM frames GROUP BY 1, 2
            ) GROUP BY recording_id, state
        ) WHERE difference
    """,
}


class Integrity:
    def __init__(self, database: Database) -> None:
        self._database = database

    def faults(self) -> Iterator[str]:
        try:
            if (damage := self._database.value("PRAGMA integrity_check(1)")) != "ok":
                yield f"The database is damaged: {damage.splitlines()[-1]}."
                return
            if dangling := len(self._database.execute("PRAGMA foreign_key_check").fetchall()):
                yield f"Rows that refer to something missing: {dangling:,}."
            yield from (f"{fault}: {n:,}." for fault, query in _FAULTS.items() if (n := self._database.value(query)))
        except DamagedError:
            yield "The database is damaged: parts of it can't be read."

    def images(self) -> list[tuple[str, str]]:
        """Each image that a frame has, and its recording's name."""
        query = "SELECT image, name FROM frames f JOIN recordings r ON r.id = f.recording_id"
        return [(image, name) for image, name in self._database.execute(query)]

    def snapshot(self, target: Path) -> AbstractContextManager[Snapshot]:
        """A copy of the database, to commit to `target`. It is refused if that holds work which this one lacks."""
        return snapshot(self._database, target)
