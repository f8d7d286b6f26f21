"""The colour videos that are paired with recordings."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thermdata.store.database import Database
from thermdata.store.recordings import Recordings

OVERLAYS = "overlays"


@dataclass(frozen=True)
class ColourStream:
    """The video of a colour camera that stood beside the thermal one."""

    name: str
    file: Path
    offset: float
    """The time in this video, in seconds, at which the thermal one begins."""
    mapping: list[list[float]]
    """The 3×3 homography from its pixels to the thermal ones."""
    rate: float
    """The seconds that its clock counts in one of the thermal camera's."""
    fit: dict[str, Any]
    """How well the two agree, as it was measured when they were paired."""


class ColourStreams:
    def __init__(self, database: Database, recordings: Recordings, folder: Path) -> None:
        self._database, self._recordings, self._folder = database, recordings, folder

    def of(self, recording_id: int) -> ColourStream | None:
        query = """
            SELECT name, file, offset, mapping, rate, fit FROM colour_streams CROSS JOIN sources ON id = source_id
            WHERE recording_id = ?
        """
        if not (row := self._database.execute(query, [recording_id]).fetchone()):
            return None
        name, file, offset, mapping, rate, fit = row
        return ColourStream(name, self._folder / file, offset, json.loads(mapping), rate, json.loads(fit))

    def overlay(self, recording_id: int) -> Path:
        """Where the picture for checking a pairing goes. It shows faces, so it is deleted with the stream."""
        return self._folder.parent / OVERLAYS / f"{recording_id}.png"

    def set(self, recording_id: int, stream: ColourStream | None) -> None:
        """Replace a recording's stream, or remove it. `Recordings.keep_file` must have copied the file.

        The proposals of its unlabelled frames go out of date, as does what the labelling model's teacher found in it.
        """
        write = self._database.write
        with self._database.transaction():
            if (old := self.of(recording_id)) == stream:
                return
            query = "DELETE FROM sources WHERE id IN (SELECT source_id FROM colour_streams) AND recording_id = ?"
            write(query, [recording_id])
            if stream:
                self._database.insert(
                    "colour_streams",
                    source_id=self._recordings.add_source(recording_id, name=stream.name, file=stream.file.name),
                    offset=stream.offset,
                    mapping=json.dumps(stream.mapping),
                    rate=stream.rate,
                    fit=json.dumps(stream.fit),
                )
            frames = "FROM frames WHERE recording_id = ?"
            query = f"UPDATE proposals SET method = 'outdated' WHERE id IN (SELECT proposal_id {frames} AND state = ?)"
            write(query, [recording_id, "unlabelled"])
            write(f"DELETE FROM teacher_predictions WHERE frame_id IN (SELECT id {frames})", [recording_id])
            write("UPDATE frames SET changed = changed WHERE recording_id = ?", [recording_id])  # Editors then hear.
        self.overlay(recording_id).unlink(missing_ok=True)
        self._recordings.discard_unused([old.file.name] if old else [])
