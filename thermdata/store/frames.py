"""Frames and their images. They come recording after recording, each in the order of time."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from thermdata.pose import NO_TRACK, People, Predictions
from thermdata.store import order
from thermdata.store.database import Database
from thermdata.support.errors import ThermdataError
from thermdata.support.files import keep


class State(StrEnum):
    UNLABELLED = "unlabelled"
    DRAFT = "draft"
    DONE = "done"
    APPROVED = "approved"
    SENT_BACK = "sent_back"
    EXCLUDED = "excluded"


class Repeat(StrEnum):
    """Why a frame shows nothing that the frames before it don't."""

    FREEZE = "freeze"
    """The camera held its picture while it calibrated. Time went on, so people jump afterwards."""
    DUPLICATE = "duplicate"
    """Nothing moved."""


LABELLED = (State.DONE, State.APPROVED)
"""The states whose label is exported, scored and trained on."""


@dataclass(frozen=True, slots=True)
class Frame:
    id: int
    recording_id: int
    recording: str
    group: str
    source: str
    """The original file's name."""
    index: int
    """The frame's number in that file."""
    timestamp: float | None
    width: int
    height: int
    image: str
    """Named by its content; see `Frames.path`."""
    split: str | None
    blind: bool
    """Whether it is to be labelled with no proposal."""
    activity: str | None
    tags: tuple[str, ...]
    state: State
    head_id: int | None
    """The revision that the editor opens."""
    accepted_id: int | None
    """The revision that counts while the frame is done or approved."""
    proposal_id: int | None
    changed: int
    """Grows, over the whole project, with every change to a frame, its label, its proposal or its predictions."""
    repeat: Repeat | None = None
    carried_id: int | None = None
    """The proposal as the labels of neighbouring frames improve it."""
    position: int = 0
    """0, 1, 2, … in its recording, in the order of time. It changes when frames are added before it."""

    @property
    def frozen(self) -> bool:
        return self.repeat is Repeat.FREEZE


class Tally(NamedTuple):
    recording_id: int
    split: str | None
    state: State
    frames: int
    proposed: int
    repeats: int
    blind: int
    people: int


_STATES = {state.value: state for state in State}
_AT_A_TIME = 2000


_SELECT = """
    SELECT f.id, f.recording_id, r.name, r.group_name, s.name, frame_index, timestamp, width, height, image, split,
           blind, activity, tags, state, head_id, accepted_id, proposal_id, changed, repeat, carried_id, position
    FROM json_each(?) j CROSS JOIN frames f ON f.id = j.value
        JOIN recordings r ON r.id = f.recording_id JOIN sources s ON s.id = f.source_id
"""


class Frames:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    def __getitem__(self, frame_id: int) -> Frame:
        for frame in self.each([frame_id]):
            return frame
        raise no_frame(self._database, frame_id)

    def __len__(self) -> int:
        return int(self._database.value("SELECT total(frames) FROM tallies"))

    def find(
        self,
        *,
        states: Sequence[State] | None = None,
        split: str | None = None,
        recording_id: int | None = None,
        changed_after: int | None = None,
        between: tuple[int, int] | None = None,
        limit: int = -1,
    ) -> Iterator[Frame]:
        """The frames that meet every condition given, in order. `between` is a first and a last position."""
        conditions = {
            "state IN (SELECT value FROM json_each(?))": states and json.dumps(states),
            "split = ?": split,
            "f.recording_id = ?": recording_id,
            "f.id IN (SELECT id FROM frames WHERE changed > ?)": changed_after,
            "position >= ?": between and between[0],
            "position <= ?": between and between[1],
        }
        given = {sql: value for sql, value in conditions.items() if value is not None}
        return self._where(" AND ".join(given) or "1", *given.values(), limit=limit)

    def each(self, frame_ids: Sequence[int]) -> Iterator[Frame]:
        """Those of these frames that exist, in the order given."""
        for first in range(0, len(frame_ids), _AT_A_TIME):
            some = json.dumps(frame_ids[first : first + _AT_A_TIME], default=int)
            yield from map(_frame, self._database.execute(_SELECT, [some]).fetchall())

    def without_split(self) -> list[Frame]:
        return list(self._where("split IS NULL"))

    def path(self, image: str) -> Path:
        return self._folder / image[:2] / image

    def keep_image(self, data: bytes, suffix: str) -> str:
        """Store an encoded image; return its name."""
        image = image_name(hashlib.sha256(data).hexdigest(), suffix)
        keep(data, self.path(image))
        return image

    def add(
        self,
        recording_id: int,
        source_id: int,
        *,
        index: int,
        timestamp: float | None,
        size: tuple[int, int],
        image: str,
        split: str | None = None,
        repeat: Repeat | None = None,
    ) -> int:
        """Add a frame at the end of its recording. If it belongs elsewhere, call `reorder` after the last one."""
        query = """
            INSERT INTO frames (
                recording_id, source_id, frame_index, timestamp, width, height, image, split, repeat, position, changed
            ) VALUES (
                ?1, ?, ?, ?, ?, ?, ?, ?, ?,
                (SELECT coalesce(max(position) + 1, 0) FROM frames WHERE recording_id = ?1),
                (SELECT changed + 1 FROM last_change)
            )
        """
        return self._database.write(query, [recording_id, source_id, index, timestamp, *size, image, split, repeat])

    def reorder(self, recording_id: int, key: Callable[[Frame], Any], first_new: int | None = None) -> None:
        """Sort a recording's frames. Those from the id `first_new` on take on what their older neighbours share."""
        with self._database.transaction():
            frames = sorted(self.find(recording_id=recording_id), key=key)
            order.reorder(self._database, recording_id, sorted(range(len(frames)), key=lambda at: frames[at].position))
            if first_new:
                order.inherit(self._database, recording_id, first_new)

    def count_images(self, recording_id: int) -> int:
        """Frames are read only if some are marked as repeats, as those alone can share an image."""
        query = "SELECT total(frames), total(frames * repeat) FROM tallies WHERE recording_id = ?"
        frames, repeats = self._database.execute(query, [recording_id]).fetchone()
        return len(self.images_of(recording_id)) if repeats else int(frames)

    def images_of(self, recording_id: int) -> list[str]:
        rows = self._database.execute("SELECT DISTINCT image FROM frames WHERE recording_id = ?", [recording_id])
        return [image for (image,) in rows]

    def with_image(self, images: Iterable[str]) -> list[Frame]:
        return list(self._where("image IN (SELECT value FROM json_each(?))", json.dumps(list(images))))

    def former_images(self) -> list[tuple[str, int]]:
        """Each image that a frame had before its recording's tone changed, with the frame's id."""
        return [(image, frame_id) for frame_id, image in self._database.execute("SELECT * FROM former_images")]

    def set_image(self, frame: Frame, image: str, repeat: Repeat | None) -> None:
        """The same frame in another tone. What models said of the old pixels is out of date."""
        with self._database.transaction():
            self._database.write("UPDATE frames SET image = ?, repeat = ? WHERE id = ?", [image, repeat, frame.id])
            if image != frame.image:
                self._database.write("INSERT OR IGNORE INTO former_images VALUES (?, ?)", [frame.id, frame.image])
                self._database.write("UPDATE proposals SET method = 'outdated' WHERE id = ?", [frame.proposal_id])
                self._database.write("DELETE FROM predictions WHERE frame_id = ?", [frame.id])

    def discard_unused(self, images: Iterable[str]) -> None:
        names = set(images)
        for image in names - {frame.image for frame in self.with_image(names)}:
            self.path(image).unlink(missing_ok=True)

    def last_change(self) -> int:
        return int(self._database.value("SELECT changed FROM last_change"))

    def tally(self) -> list[Tally]:
        rows = self._database.execute(
            "SELECT recording_id, nullif(split, ''), state, sum(frames), sum(proposed), sum(repeat * frames), "
            "sum((blind > 0) * frames), sum(people) FROM tallies WHERE frames GROUP BY 1, 2, 3"
        )
        return [Tally(recording, split, State(state), *counts) for recording, split, state, *counts in rows]

    def timeline(self, recording_id: int, changed_after: int = 0) -> list[tuple[object, ...]]:
        """The id, state, blindness, activity, repeat and position of each frame of a recording."""
        own = "+recording_id" if changed_after else "recording_id"  # Few have changed, of the many that it has.
        query = f"SELECT id, state, blind, activity, repeat, position FROM frames WHERE {own} = ? AND changed > ?"
        rows = self._database.execute(query, [recording_id, changed_after])
        return [(frame_id, state, bool(blind), *rest) for frame_id, state, blind, *rest in rows]

    def around(self, frame: Frame, reach: int) -> list[tuple[int, str]]:
        """The id and image of a frame and of up to `reach` frames on each side of it, in order."""
        query = "SELECT id, image FROM frames WHERE recording_id = ? AND position BETWEEN ? AND ? ORDER BY position"
        rows = self._database.execute(query, [frame.recording_id, frame.position - reach, frame.position + reach])
        return [(frame_id, image) for frame_id, image in rows]

    def spread(self, recording_id: int, count: int) -> list[Frame]:
        """Up to this many frames from all through a recording."""
        last = self._database.value("SELECT max(position) FROM frames WHERE recording_id = ?", [recording_id])
        positions = json.dumps([last * (2 * step + 1) // (2 * count) for step in range(count)])
        return list(
            self._where("recording_id = ? AND position IN (SELECT value FROM json_each(?))", recording_id, positions)
        )

    def beside(self, frame: Frame, reach: int) -> list[Frame]:
        """Up to `reach` frames of its recording after a frame, or before it if negative, the nearest first."""
        side = (
            (frame.position + 1, frame.position + reach) if reach > 0 else (frame.position + reach, frame.position - 1)
        )
        return list(self.find(recording_id=frame.recording_id, between=side))[:: 1 if reach > 0 else -1]

    def set_splits(self, frame_ids: Sequence[int], split: str | None, *, blind: Iterable[int] = ()) -> None:
        self._database.write(
            "UPDATE frames SET split = ?, blind = iif(blind = 2, 2, id IN (SELECT value FROM json_each(?))) "
            "WHERE id IN (SELECT value FROM json_each(?))",
            [split, json.dumps(list(blind)), json.dumps(frame_ids)],
        )

    def set_activity(self, first: Frame, last: Frame, activity: str | None) -> None:
        """Tag the frames from `first` to `last` of one recording."""
        if first.recording_id != last.recording_id:
            raise ThermdataError("An activity's range must lie within one recording.")
        self._database.write(
            "UPDATE frames SET activity = ? WHERE recording_id = ? AND position BETWEEN ? AND ?",
            [activity, first.recording_id, *sorted((first.position, last.position))],
        )

    def activities(self) -> list[str]:
        # From each to the next, where DISTINCT would read every tagged frame.
        query = """
            WITH RECURSIVE found (activity) AS (
                SELECT min(activity) FROM frames WHERE activity IS NOT NULL
                UNION ALL
                SELECT (SELECT min(activity) FROM frames WHERE activity > found.activity)
                FROM found WHERE activity IS NOT NULL
            )
            SELECT activity FROM found WHERE activity IS NOT NULL
        """
        return [activity for (activity,) in self._database.execute(query)]

    def set_tags(self, frame_id: int, tags: Iterable[str]) -> None:
        self._database.write(
            "UPDATE frames SET tags = :tags WHERE id = :id AND tags != :tags",
            {"tags": json.dumps(sorted(set(tags))), "id": frame_id},
        )

    def _where(self, condition: str, *parameters: object, limit: int = -1) -> Iterator[Frame]:
        # The ids first: a cursor left open would pin this connection to an old state of the database.
        query = f"SELECT id FROM frames f WHERE {condition} ORDER BY recording_id, position LIMIT ?"
        return self.each([frame_id for (frame_id,) in self._database.execute(query, [*parameters, limit])])


def no_frame(database: Database, frame_id: int) -> ThermdataError:
    """Ids are never used twice, so a missing one that has been given out was removed."""
    last = database.value("SELECT seq FROM sqlite_sequence WHERE name = 'frames'") or 0
    removed = " Its recording was removed." * (0 < frame_id <= last)
    return ThermdataError(f"This project has no frame {frame_id}.{removed}")


def enter_tracks(database: Database, frame_id: int, people: People | Predictions) -> None:
    """Record the tracks that these people have. An import brings numbers of its own."""
    if numbers := [number for number in people.tracks.tolist() if number != NO_TRACK]:
        query = (
            "INSERT OR IGNORE INTO tracks SELECT recording_id, value, NULL FROM frames f, json_each(?) WHERE f.id = ?"
        )
        database.write(query, [json.dumps(numbers), frame_id])


def image_name(sha256: str, suffix: str) -> str:
    return sha256[:32] + suffix


def _frame(row: sqlite3.Row) -> Frame:
    frame_id, recording_id, recording, group, source, *picture, split, blind, activity, tags, state = row[:15]
    # Interned, as many frames share these.
    names = intern(recording), intern(group), intern(source)
    marks = (
        split and intern(split),
        bool(blind),
        activity,
        () if tags == "[]" else tuple(json.loads(tags)),
        _STATES[state],
    )
    rest: list[Any] = [*names, *picture, *marks, *row[15:19], row[19] and Repeat(row[19]), *row[20:]]
    return Frame(frame_id, recording_id, *rest)
