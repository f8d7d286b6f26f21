"""Recordings, and the untouched copies of the files that they came from."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from thermdata.store.database import Database
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import keep

_COLUMNS = "r.id, r.name, kind, group_name, tone, every, provisional, first_name, in_part"


@dataclass(frozen=True)
class Recording:
    id: int
    name: str
    kind: str
    """`video`, `stack` or `stills`."""
    group: str
    tone: str
    """The tone mapping from raw values to the frames' images, as JSON."""
    every: int
    provisional: int | None = None
    """The first frame of an ingest or import that hasn't finished. From it on, splits may yet be drawn again."""

    first_name: str | None = None
    """The name that it was added under, if it has been renamed since."""
    in_part: bool = False
    """Whether only stretches of its video have been taken. If not, it has at least one frame in `every`."""

    def is_named(self, name: str) -> bool:
        """Whether it came from a file or folder of this name."""
        return re.fullmatch(re.escape(name) + r"( \(\d+\))?", self.first_name or self.name) is not None


class Recordings:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    def __getitem__(self, recording_id: int) -> Recording:
        row = self._database.execute(f"SELECT {_COLUMNS} FROM recordings r WHERE id = ?", [recording_id]).fetchone()
        if row is None:
            raise ThermdataError(f"This project has no recording {recording_id}.")
        return Recording(*row)

    def all(self) -> list[Recording]:
        return [Recording(*row) for row in self._database.execute(f"SELECT {_COLUMNS} FROM recordings r ORDER BY id")]

    def named(self, name: str) -> Recording:
        if found := next((recording for recording in self.all() if recording.name == name), None):
            return found
        listed = remedy(command="`thermdata recordings` lists them.", app="The Ingest page lists them.")
        raise ThermdataError(f"There is no recording called {name}. {listed}")

    def holding(self, digest: str) -> Recording | None:
        """The recording that has frames from the file with this hash."""
        query = f"""
            SELECT {_COLUMNS} FROM sources s JOIN recordings r ON r.id = s.recording_id
            WHERE s.sha256 = ? AND s.id NOT IN (SELECT source_id FROM colour_streams)
        """
        row = self._database.execute(query, [digest]).fetchone()
        return row and Recording(*row)

    def file_of(self, frame_id: int) -> Path:
        """The project's copy of the file that a frame came from."""
        query = "SELECT file FROM frames f JOIN sources s ON s.id = f.source_id WHERE f.id = ?"
        return self._folder / str(self._database.value(query, [frame_id]))

    def files(self) -> list[tuple[str, Path]]:
        """Each source's name and copy."""
        return [(name, self._folder / file) for name, file in self._database.execute("SELECT name, file FROM sources")]

    def files_of(self, recording_id: int) -> list[Path]:
        """The copies of one recording's files, its colour video among them."""
        rows = self._database.execute("SELECT DISTINCT file FROM sources WHERE recording_id = ?", [recording_id])
        return [self._folder / file for (file,) in rows]

    def source_of(self, frame_id: int) -> int:
        """The id of the source that a frame came from."""
        return int(self._database.value("SELECT source_id FROM frames WHERE id = ?", [frame_id]))

    def add(self, name: str, *, kind: str, group: str | None, tone: str, every: int = 1) -> Recording:
        """Add a recording under a name of its own: two cameras may both write clip.mp4.

        Without a `group`, it is alone in one of that name. So it takes no name that a renamed recording once had.
        """
        with self._database.transaction():
            unique, copies = name, 1
            while self._database.value("SELECT 1 FROM recordings WHERE ? IN (name, first_name)", [unique]):
                copies += 1
                unique = f"{name} ({copies})"
            group = group or unique
            row = self._database.insert("recordings", name=unique, kind=kind, group_name=group, tone=tone, every=every)
        return Recording(row, unique, kind, group, tone, every)

    def set_group(self, recording_id: int, group: str) -> None:
        self._set(recording_id, "group_name = ?", group)

    def set_name(self, recording_id: int, name: str) -> None:
        self._set(recording_id, "first_name = coalesce(first_name, name), name = ?", name)

    def set_taken(self, recording_id: int, *, every: int, in_part: bool) -> None:
        query = "UPDATE recordings SET every = ?, in_part = ? WHERE id = ?"
        self._database.write(query, [every, in_part, recording_id])

    def divide(self, recording: Recording, frame_ids: Sequence[int]) -> None:
        """Move new stills, without their splits, to a recording of their own."""
        with self._database.transaction():
            part = self.add(recording.name, kind=recording.kind, group=None, tone=recording.tone)
            self.set_provisional(part.id, min(frame_ids))
            for frame_id in frame_ids:
                query = "UPDATE sources SET recording_id = ? WHERE id = (SELECT source_id FROM frames WHERE id = ?)"
                self._database.write(query, [part.id, frame_id])
                self._database.write(
                    "UPDATE frames SET recording_id = ?, split = NULL WHERE id = ?", [part.id, frame_id]
                )
            query = """
                UPDATE frames SET position = place FROM (
                    SELECT id, row_number() OVER (PARTITION BY recording_id ORDER BY position) - 1 AS place
                    FROM frames WHERE recording_id IN (?, ?)
                ) ranked WHERE ranked.id = frames.id
            """
            self._database.write(query, [recording.id, part.id])

    def set_provisional(self, recording_id: int, first_frame: int) -> None:
        query = "UPDATE recordings SET provisional = coalesce(provisional, ?) WHERE id = ?"
        self._database.write(query, [first_frame, recording_id])

    def settle(self, recording_ids: Iterable[int]) -> None:
        """Their splits are no longer provisional."""
        query = "UPDATE recordings SET provisional = NULL WHERE provisional AND id IN (SELECT value FROM json_each(?))"
        self._database.write(query, [json.dumps(list(recording_ids))])

    def unplace_provisional(self, recording_id: int) -> None:
        """Take the provisional splits from a recording's frames, unless a run rests on them."""
        query = """
            WITH new AS (
                SELECT f.id FROM recordings r JOIN frames f ON f.recording_id = r.id
                WHERE r.id = ? AND f.id >= provisional
            )
            UPDATE frames SET split = NULL, blind = iif(blind = 2, 2, 0)
            WHERE id IN new AND split IS NOT NULL AND NOT EXISTS (SELECT 1 FROM run_frames WHERE frame_id IN new)
        """
        self._database.write(query, [recording_id])

    def set_tone(self, recording_id: int, tone: str) -> None:
        self._database.write("UPDATE recordings SET tone = ? WHERE id = ?", [tone, recording_id])

    def keep_file(self, path: Path, digest: str) -> str:
        """Copy a source file into the project; return its name there."""
        keep(path, copy := self._folder / (digest + path.suffix.lower()))
        return copy.name

    def restore_file(self, path: Path, digest: str) -> bool:
        """Copy a file that the project knows again if its copy is lost or damaged; return whether it was."""
        names = self._database.execute("SELECT DISTINCT file FROM sources WHERE sha256 = ?", [digest]).fetchall()
        if restored := sum(keep(path, self._folder / name) for (name,) in names):
            # A fingerprint may have been taken of the damaged copy.
            self._database.write("UPDATE sources SET fingerprinted = 0 WHERE sha256 = ?", [digest])
        return bool(restored)

    def discard_unused(self, files: Iterable[str]) -> None:
        for file in files:
            if not self._database.value("SELECT 1 FROM sources WHERE sha256 = ? AND file = ?", [Path(file).stem, file]):
                (self._folder / file).unlink(missing_ok=True)

    def add_source(self, recording_id: int, *, name: str, file: str) -> int:
        """Enter a file that `keep_file` has copied, under the name that the user knows it by."""
        return self._database.insert("sources", recording_id=recording_id, name=name, sha256=Path(file).stem, file=file)

    def _set(self, recording_id: int, assignment: str, value: str) -> None:
        with self._database.transaction():
            self._database.write(f"UPDATE recordings SET {assignment} WHERE id = ?", [value, recording_id])
            # What is derived from the frames must see that they have changed.
            self._database.write("UPDATE frames SET changed = changed WHERE recording_id = ?", [recording_id])
