"""Shares a queue that runs through recordings among editors, as stretches of consecutive frames."""

import time
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from thermdata.store.database import Database

LENGTH = 200
"""The most frames in a stretch."""
KEPT_SECONDS = 2 * 3600
"""A stretch stays its annotator's for this long after they were last in it, unless nothing else is free."""

_END = 2**62


class Place(NamedTuple):
    recording: int
    position: int


@dataclass(frozen=True)
class Stretch:
    id: int
    recording: int
    first: int
    last: int
    """Positions in the recording."""
    holder: str
    annotator: str
    active: bool
    """Whether its editor is open, with somebody at it."""

    def __contains__(self, place: Place | None) -> bool:
        return place is not None and place.recording == self.recording and self.first <= place.position <= self.last


class Stretches:
    """One editor's part in one queue. Use it within a transaction, with the expired leases gone."""

    def __init__(self, database: Database, purpose: str, waiting: str, *, annotator: str, holder: str) -> None:
        """`waiting` is the queue's SQL condition on a frame `f`. Queues of one `purpose` share their stretches."""
        self._database, self._waiting, self._holder, self._annotator = database, waiting, holder, annotator
        self._owner = {"purpose": purpose, "holder": holder, "annotator": annotator}

    def hand_out(self, open_id: int | None, after_id: int | None, count: int, unavailable: set[int]) -> list[int]:
        """Up to `count` waiting frames to follow the frame `after_id`, for an editor that has `open_id` on screen.

        They come from its own stretch, then from a new one, and last from somebody else's.
        """
        self._database.write("DELETE FROM stretches WHERE heard < ?", [time.time() - KEPT_SECONDS])
        here, after, fresh = self._place(open_id), self._place(after_id), list[int]()
        if own := next((one for one in self._all() if here in one and self._is_own(one)), None):
            self._renew(own)
        while len(fresh) < count and (found := self._next(after, unavailable, share=not fresh)):
            stretch, start = found
            rows = self._frames(start, stretch.last, unavailable, count - len(fresh))
            fresh += [frame_id for frame_id, _ in rows]
            unavailable, after = unavailable.union(fresh), rows[-1][1]
            self._renew(stretch)
        if fresh:
            self._drop_unused([here, *map(self._place, fresh)])
        return fresh

    def borders(self, frame_id: int) -> list[int]:
        """In this frame's recording, the first frame of each run of stretches that are somebody else's."""
        here = self._place(frame_id)
        theirs = [one for one in self._all() if here and one.recording == here.recording and not self._is_own(one)]
        ends = {(one.holder, one.last) for one in theirs}
        query = "SELECT id FROM frames WHERE recording_id = ? AND position = ?"
        starts = [(one.recording, one.first) for one in theirs if (one.holder, one.first - 1) not in ends]
        return [first for start in starts if (first := self._database.value(query, start))]

    def _next(self, after: Place | None, unavailable: set[int], *, share: bool) -> tuple[Stretch, Place] | None:
        """Where to go on, and the stretch of this editor's that it lies in."""
        stretches = self._all()
        own = sorted(filter(self._is_own, stretches), key=lambda one: one.holder != self._holder)
        theirs = [one for one in stretches if not self._is_own(one)]
        if after is None or any(after in one for one in theirs):
            for stretch in own:
                if rows := self._frames(Place(stretch.recording, stretch.first), stretch.last, unavailable, 1):
                    return stretch, rows[0][1]
        onward = [Place(after.recording, after.position + 1)] if after else []
        for start in [*onward, Place(0, 0)]:
            if place := self._first_free(start, theirs, unavailable):
                known = next((one for one in own if place in one), None)
                return known or self._begin(place, stretches), place
        return self._share(theirs, unavailable) if share else None

    def _first_free(self, start: Place, theirs: list[Stretch], unavailable: set[int]) -> Place | None:
        while rows := self._frames(start, _END, unavailable, 1) or self._later_recordings(start, unavailable):
            place = rows[0][1]
            if not (other := next((one for one in theirs if place in one), None)):
                return place
            start = Place(other.recording, other.last + 1)
        return None

    def _begin(self, start: Place, stretches: list[Stretch]) -> Stretch:
        later = [one.first for one in stretches if one.recording == start.recording and one.first > start.position]
        return self._add(start.recording, start.position, min([start.position + LENGTH, *later]) - 1)

    def _share(self, theirs: list[Stretch], unavailable: set[int]) -> tuple[Stretch, Place] | None:
        """Take over from somebody who is away, or else take the far half of the longest run that anybody has left."""
        runs = []
        for other in sorted(theirs, key=lambda one: (one.recording, one.first)):
            rows = self._frames(Place(other.recording, other.first), other.last, set(), LENGTH)
            held = 0
            for is_held, group in groupby(rows, lambda row: row[0] in unavailable):
                places = [place for _, place in group]
                if is_held:
                    held = len(places)
                else:
                    runs.append((other, places[max(len(places) - held, 0) // 2 * bool(held and other.active) :]))
        if not runs:
            return None
        other, places = max(runs, key=lambda run: (not run[0].active, len(run[1])))
        first, last = places[0].position, places[-1].position
        copy = """
            INSERT INTO stretches SELECT NULL, purpose, recording_id, ?1, ?2, holder, annotator, heard FROM stretches
            WHERE id = ?3 AND ?1 <= ?2
        """
        for rest in ((other.first, first - 1), (last + 1, other.last)):
            self._database.write(copy, [*rest, other.id])
        self._database.write("DELETE FROM stretches WHERE id = ?", [other.id])
        return self._add(other.recording, first, last), places[0]

    def _drop_unused(self, in_use: list[Place | None]) -> None:
        """Give up the stretches that this editor has only looked into."""
        worked = """
            SELECT 1 FROM frames f JOIN revisions r ON r.frame_id = f.id
            WHERE recording_id = ? AND position BETWEEN ? AND ? AND author = ?
            UNION ALL SELECT 1 FROM leases JOIN frames f ON f.id = frame_id
            WHERE recording_id = ?1 AND position BETWEEN ?2 AND ?3 AND holder = ? LIMIT 1
        """
        for one in self._all():
            if one.holder == self._holder and not any(place in one for place in in_use):
                asked = [one.recording, one.first, one.last, self._annotator, self._holder]
                if not self._database.value(worked, asked):
                    self._database.write("DELETE FROM stretches WHERE id = ?", [one.id])

    def _is_own(self, stretch: Stretch) -> bool:
        """An annotator's stretch passes to their next tab, but two open tabs each have their own."""
        return stretch.holder == self._holder or (stretch.annotator == self._annotator and not stretch.active)

    def _all(self) -> list[Stretch]:
        """The one that was last worked in comes first."""
        query = """
            SELECT id, recording_id, first, last, holder, annotator, holder IN (SELECT holder FROM leases)
            FROM stretches WHERE purpose = :purpose ORDER BY heard DESC
        """
        return [Stretch(*row) for row in self._database.execute(query, self._owner)]

    def _add(self, recording: int, first: int, last: int) -> Stretch:
        span = {"recording_id": recording, "first": first, "last": last}
        row = self._database.insert("stretches", **span, **self._owner, heard=time.time())
        return Stretch(row, recording, first, last, self._holder, self._annotator, True)

    def _renew(self, stretch: Stretch) -> None:
        query = "UPDATE stretches SET holder = ?, annotator = ?, heard = ? WHERE id = ?"
        self._database.write(query, [self._holder, self._annotator, time.time(), stretch.id])

    def _place(self, frame_id: int | None) -> Place | None:
        row = self._database.execute("SELECT recording_id, position FROM frames WHERE id = ?", [frame_id]).fetchone()
        return row and Place(*row)

    def _frames(self, start: Place, last: int, unavailable: set[int], count: int) -> list[tuple[int, Place]]:
        within = "f.recording_id = :recording AND f.position BETWEEN :position AND :last"
        return self._waiting_frames(within, start._asdict() | {"last": last}, unavailable, count)

    def _later_recordings(self, start: Place, unavailable: set[int]) -> list[tuple[int, Place]]:
        return self._waiting_frames("f.recording_id > :recording", start._asdict(), unavailable, 1)

    def _waiting_frames(
        self, condition: str, values: dict[str, int], unavailable: set[int], count: int
    ) -> list[tuple[int, Place]]:
        query = f"""
            SELECT f.id, f.recording_id, f.position FROM frames f
            WHERE {self._waiting} AND {condition} AND f.id NOT IN (SELECT value FROM json_each(:unavailable))
            ORDER BY f.recording_id, f.position LIMIT :count
        """
        rows = self._database.execute(
            query, {**self._owner, **values, "unavailable": str([*unavailable]), "count": count}
        )
        return [(frame_id, Place(recording, position)) for frame_id, recording, position in rows]
