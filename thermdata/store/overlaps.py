"""Frames that show the same footage. A pair of ids across splits is in the order train, val, test."""

from collections.abc import Iterable

from thermdata.store.database import Database

_DONE = "('done', 'approved')"
_ACROSS = "(a.split, b.split) IN (VALUES ('train', 'val'), ('train', 'test'), ('val', 'test'))"
_TWINS = "twins CROSS JOIN frames a ON a.id = frame_id CROSS JOIN frames b ON b.id = twin_id"


class Overlaps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_twins(self, pairs: Iterable[tuple[int, int]]) -> None:
        query = """
            INSERT OR IGNORE INTO twins SELECT a.id, b.id FROM frames a, frames b
            WHERE a.id IN (?1, ?2) AND b.id IN (?1, ?2) AND a.recording_id != b.recording_id
        """
        with self._database.transaction():
            for pair in pairs:
                self._database.execute(query, pair)

    def recordings(self) -> list[tuple[int, int]]:
        """The pairs of recordings that share footage, both ways round."""
        return self._pairs(f"SELECT DISTINCT a.recording_id, b.recording_id FROM {_TWINS}")

    def twins_of(self, recording_id: int) -> list[tuple[int, int]]:
        """Each frame of a recording that has a twin, with that twin."""
        query = "SELECT frame_id, twin_id FROM frames JOIN twins ON frame_id = id WHERE recording_id = ?"
        return self._pairs(query, recording_id)

    def twins_across_splits(self, *, done: bool = False) -> list[tuple[int, int]]:
        """With `done`, only those whose later frame is done and whose earlier one isn't excluded."""
        counted = f"b.state IN {_DONE} AND a.state != 'excluded'" if done else "1"
        return self._pairs(f"SELECT a.id, b.id FROM {_TWINS} WHERE {_ACROSS} AND {counted}")

    def copies_across_splits(self) -> list[tuple[int, int]]:
        """Done frames with the very same image."""
        return self._pairs(f"""
            WITH done AS MATERIALIZED (SELECT id, image, split FROM frames WHERE state IN {_DONE}),
            first AS MATERIALIZED (SELECT min(id) AS id, image, split FROM done GROUP BY image, split)
            SELECT a.id, b.id FROM done b CROSS JOIN first a USING (image) WHERE b.split != 'train' AND {_ACROSS}
        """)

    def neighbours_across_splits(self, seconds: float) -> list[tuple[int, int]]:
        """Done frames that follow each other within this time, with no gap of time blocks between them."""
        query = f"""
            WITH divided AS (
                SELECT recording_id FROM tallies WHERE frames AND state IN {_DONE}
                GROUP BY 1 HAVING count(DISTINCT split) > 1
            ), steps AS (
                SELECT id, split, lag(id) OVER time AS last, lag(split) OVER time AS last_split FROM frames
                WHERE state IN {_DONE} AND recording_id IN divided
                WINDOW time AS (PARTITION BY recording_id ORDER BY position)
            )
            SELECT a.id, b.id FROM steps s
                CROSS JOIN frames a ON a.id IN (s.id, last) CROSS JOIN frames b ON b.id IN (s.id, last)
            WHERE s.split != last_split AND {_ACROSS} AND abs(a.timestamp - b.timestamp) < ? AND NOT EXISTS (
                SELECT 1 FROM frames WHERE recording_id = a.recording_id AND split = 'gap'
                AND position BETWEEN min(a.position, b.position) AND max(a.position, b.position)
            )
        """
        return self._pairs(query, seconds)

    def _pairs(self, query: str, *parameters: object) -> list[tuple[int, int]]:
        return [(first, second) for first, second in self._database.execute(query, parameters)]
