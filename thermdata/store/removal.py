"""What a recording holds that would be lost with it, and deleting it from the database."""

from dataclasses import dataclass
from pathlib import Path

from thermdata.store.backups import REMOVED
from thermdata.store.database import Database
from thermdata.store.frames import Frames

_OWN = "(SELECT id FROM frames WHERE recording_id = :id)"


@dataclass(frozen=True)
class Work:
    """What people have put into a recording. Any save, and any new frame, changes it."""

    frames: int
    labelled: int
    """The frames that are done or approved."""
    drafts: int
    """The frames that are drafts or were sent back."""
    authors: dict[str, int]
    """How many frames each person has saved, the most first."""
    last_save: int


class Removal:
    def __init__(self, database: Database, frames: Frames, sources: Path, recording_id: int) -> None:
        self._database, self._frames, self._sources, self._id = database, frames, sources, {"id": recording_id}

    def work(self) -> Work:
        counts = """
            SELECT total(frames), total(frames * (state IN ('done', 'approved'))),
                total(frames * (state IN ('draft', 'sent_back')))
            FROM tallies WHERE recording_id = :id
        """
        saves = f"""
            SELECT author, count(DISTINCT frame_id), max(id) FROM revisions WHERE frame_id IN {_OWN}
            GROUP BY 1 ORDER BY 2 DESC, 1
        """
        rows = self._database.execute(saves, self._id).fetchall()
        frames, labelled, drafts = map(int, self._database.execute(counts, self._id).fetchone())
        authors = {author: saved for author, saved, _ in rows}
        return Work(frames, labelled, drafts, authors, max((last for *_, last in rows), default=0))

    def annotators(self, now: float) -> list[str]:
        """Those who have one of its frames in an open editor."""
        query = f"SELECT DISTINCT annotator FROM leases WHERE expires > :now AND frame_id IN {_OWN} ORDER BY 1"
        return [name for (name,) in self._database.execute(query, self._id | {"now": now})]

    def runs(self) -> list[str]:
        """Those whose snapshot has some of its frames."""
        return self._column(f"SELECT DISTINCT run FROM run_frames WHERE frame_id IN {_OWN} ORDER BY 1")

    def own_files(self) -> list[Path]:
        """Its images and source files, but for those that another recording has too."""
        images = self._column("""
            SELECT DISTINCT image FROM frames f WHERE recording_id = :id
            AND NOT EXISTS (SELECT 1 FROM frames WHERE image = f.image AND recording_id != :id)
        """)
        sources = self._column("""
            SELECT DISTINCT file FROM sources s WHERE recording_id = :id
            AND NOT EXISTS (SELECT 1 FROM sources WHERE sha256 = s.sha256 AND file = s.file AND recording_id != :id)
        """)
        return [*map(self._frames.path, images), *(self._sources / file for file in sources)]

    def delete(self) -> None:
        """Delete its rows, and the queues that held nothing else."""
        emptied = f"""
            DELETE FROM queues WHERE id IN (SELECT queue_id FROM queue_frames GROUP BY 1 HAVING min(frame_id IN {_OWN}))
        """
        with self._database.transaction():
            self._database.write(f"REPLACE INTO settings VALUES ('{REMOVED}' || :id, '')", self._id)
            self._database.write(emptied, self._id)
            self._database.write("DELETE FROM recordings WHERE id = :id", self._id)

    def _column(self, query: str) -> list[str]:
        return [value for (value,) in self._database.execute(query, self._id)]
