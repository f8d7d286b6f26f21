"""Fingerprints, and the frames that show the same footage. A pair across splits is in the order train, val, test."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from thermdata.store.database import Database

_DONE = "('done', 'approved')"
_ACROSS = "(a.split, b.split) IN (VALUES ('train', 'val'), ('train', 'test'), ('val', 'test'))"
_TWINS = "twins CROSS JOIN frames a ON a.id = frame_id CROSS JOIN frames b ON b.id = twin_id"


_SUMMARY = "id, recording_id, stills, first_index, last_index"


class Summary(NamedTuple):
    """A stored part of a recording's fingerprints."""

    id: int
    recording_id: int
    stills: bool
    first: int
    last: int
    """The numbers of its first and last source frame."""


class Overlaps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_part(self, recording_id: int, stills: bool, span: tuple[int, int], balls: bytes, records: bytes) -> None:
        query = f"INSERT INTO fingerprints ({_SUMMARY}, balls, records) VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        self._database.write(query, [recording_id, stills, *span, balls, records])

    def parts(self, recording_id: int, *, matched: bool) -> list[Summary]:
        query = f"SELECT {_SUMMARY} FROM fingerprints WHERE recording_id = ? AND matched = ? ORDER BY id"
        return [Summary(*row) for row in self._database.execute(query, [recording_id, matched])]

    def set_records(self, part_id: int, records: bytes) -> None:
        """The same fingerprints, of other frames. They are then compared again, for those frames' twins."""
        self._database.write("UPDATE fingerprints SET records = ?, matched = 0 WHERE id = ?", [records, part_id])

    def records(self, part_id: int) -> bytes:
        return bytes(self._database.value("SELECT records FROM fingerprints WHERE id = ?", [part_id]))

    def balls(self, part_id: int) -> bytes:
        return bytes(self._database.value("SELECT balls FROM fingerprints WHERE id = ?", [part_id]))

    def others(self, recording_id: int, size: int) -> list[tuple[Summary, bytes]]:
        """The matched parts of the other recordings, each with the first `size` bytes of its balls."""
        query = (
            f"SELECT {_SUMMARY}, substr(balls, 1, ?) FROM fingerprints WHERE matched AND recording_id != ? ORDER BY id"
        )
        return [(Summary(*row[:5]), row[5]) for row in self._database.execute(query, [size, recording_id])]

    def unmatched(self) -> list[int]:
        """The recordings with parts that haven't been compared with the others."""
        return self._ids("SELECT DISTINCT recording_id FROM fingerprints WHERE NOT matched ORDER BY 1")

    def set_matched(self, recording_id: int) -> None:
        self._database.write(
            "UPDATE fingerprints SET matched = 1 WHERE recording_id = ? AND matched = 0", [recording_id]
        )

    def without_fingerprints(self) -> list[int]:
        """The recordings that have frames from a file without fingerprints."""
        return self._ids("""
            SELECT DISTINCT recording_id FROM sources s
            WHERE NOT fingerprinted AND EXISTS (SELECT 1 FROM frames WHERE source_id = s.id) ORDER BY 1
        """)

    def unfingerprinted(self, recording_id: int) -> list[int]:
        """Those frames of one recording, in order."""
        query = """
            SELECT f.id FROM frames f JOIN sources s ON s.id = source_id
            WHERE f.recording_id = ? AND NOT fingerprinted ORDER BY position
        """
        return self._ids(query, recording_id)

    def set_fingerprinted(self, frame_ids: Sequence[int]) -> None:
        """Mark the files that these frames came from."""
        query = """
            UPDATE sources SET fingerprinted = 1
            WHERE id IN (SELECT source_id FROM frames WHERE id IN (SELECT value FROM json_each(?)))
        """
        self._database.write(query, [json.dumps(frame_ids)])

    def add_twins(self, pairs: Iterable[tuple[int, int]]) -> None:
        query = """
            INSERT OR IGNORE INTO twins SELECT a.id, b.id FROM frames a, frames b
            WHERE a.id IN (?1, ?2) AND b.id IN (?1, ?2) AND a.id != b.id
        """
        with self._database.transaction():
            for pair in pairs:
                self._database.execute(query, pair)

    def recordings(self) -> list[tuple[int, int]]:
        """The pairs of recordings that share footage, both ways round."""
        return self._pairs(f"SELECT DISTINCT a.recording_id, b.recording_id FROM {_TWINS} ORDER BY 1, 2")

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

    def _ids(self, query: str, *parameters: object) -> list[int]:
        return [value for (value,) in self._database.execute(query, parameters)]

    def _pairs(self, query: str, *parameters: object) -> list[tuple[int, int]]:
        return [(first, second) for first, second in self._database.execute(query, parameters)]
