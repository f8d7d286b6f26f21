"""Which frames are waiting for whom, and the leases that keep two annotators off one frame."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from thermdata.store.blindness import ASKED, ASKED_IN_BLIND_LIST, ASKED_IN_CALIBRATION, LISTED
from thermdata.store.database import Database
from thermdata.store.returns import KEPT_FOR_ANOTHER
from thermdata.store.stretches import Stretches
from thermdata.support.errors import ThermdataError

LEASE_SECONDS = 90
"""A frame returns to its queues this long after its editor last asked for it."""


class Purpose(StrEnum):
    LABEL = "label"
    REVIEW = "review"
    BLIND = "blind"
    CALIBRATE = "calibrate"
    """Blind, and every annotator gets every frame."""


@dataclass(frozen=True)
class Queue:
    id: str
    name: str
    purpose: Purpose
    waiting: str
    """The SQL condition on a frame `f` that is still to be done by `:annotator`."""
    stored_id: int | None = None
    """Set for a list of chosen frames, as opposed to a queue that follows from the frames' states."""

    @property
    def blind(self) -> bool:
        return self.purpose in (Purpose.BLIND, Purpose.CALIBRATE)

    @property
    def in_stretches(self) -> bool:
        """Whether it runs through recordings, so that each editor is handed consecutive frames."""
        return self.stored_id is None and not self.blind and self is not _SENT_BACK


_TO_DO = "f.state IN ('unlabelled', 'draft')"
_NEW = "(coalesce(f.repeat, 0) = 0 OR f.state = 'draft')"
_NOT_ACCEPTED_SINCE = "f.state != 'excluded' AND coalesce(f.accepted_id, 0) = q.queued_at_id"

_SENT_BACK = Queue("sent-back", "Sent back", Purpose.LABEL, f"f.state = 'sent_back' AND NOT {KEPT_FOR_ANOTHER}")
_STANDING = (
    Queue("all", "Everything in order", Purpose.LABEL, f"{_TO_DO} AND f.blind = 0 AND {_NEW}"),
    Queue("blind", "Blind test sample", Purpose.BLIND, f"{_TO_DO} AND f.blind = 1"),
    _SENT_BACK,
    Queue("review", "Review", Purpose.REVIEW, "f.state = 'done'"),
)
_WAITING_IN_LIST = {
    Purpose.LABEL: f"{_NOT_ACCEPTED_SINCE} AND NOT (f.blind AND {_TO_DO}) AND NOT {KEPT_FOR_ANOTHER}",
    Purpose.REVIEW: "f.state = 'done'",
    Purpose.BLIND: f"f.state != 'excluded' AND {ASKED_IN_BLIND_LIST}",
    Purpose.CALIBRATE: f"f.state != 'excluded' AND {ASKED_IN_CALIBRATION}",
}


class Queues:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __getitem__(self, queue_id: str) -> Queue:
        for queue in self.all():
            if queue.id == queue_id:
                return queue
        raise ThermdataError(f"There is no queue {queue_id!r}. Choose another.")

    def all(self) -> list[Queue]:
        lists = [
            Queue(f"list-{row}", name, Purpose(purpose), _WAITING_IN_LIST[purpose], row)
            for row, name, purpose in self._database.execute("SELECT * FROM queues ORDER BY id")
        ]
        recordings = [
            Queue(f"recording-{row}", name, Purpose.LABEL, f"{_STANDING[0].waiting} AND f.recording_id = {row}")
            for row, name in self._database.execute("SELECT id, name FROM recordings ORDER BY id")
        ]
        return [*_STANDING, *lists, *recordings]

    def add(self, name: str, frame_ids: Sequence[int], purpose: Purpose) -> Queue:
        """Queue these frames in this order. A frame that is done already waits until it is accepted again."""
        with self._database.transaction():
            return self._append(self._database.insert("queues", name=name, purpose=purpose), frame_ids)

    def named(self, name: str, purpose: Purpose) -> Queue | None:
        """The latest list of chosen frames with this name and purpose."""
        row = self._database.value("SELECT max(id) FROM queues WHERE name = ? AND purpose = ?", [name, purpose])
        return self[f"list-{row}"] if row else None

    def extend(self, name: str, frame_ids: Sequence[int], purpose: Purpose) -> Queue:
        """Add frames to the list of this name and purpose, or begin it. One that it has waits again, in its place."""
        with self._database.transaction():
            queue = self.named(name, purpose)
            return self._append(queue.stored_id or 0, frame_ids) if queue else self.add(name, frame_ids, purpose)

    def refill(self, name: str, frame_ids: Sequence[int]) -> Queue:
        """Make these the only frames of the list to correct that has this name, or begin it."""
        with self._database.transaction():
            if queue := self.named(name, Purpose.LABEL):
                self._database.write("DELETE FROM queue_frames WHERE queue_id = ?", [queue.stored_id])
            return self.extend(name, frame_ids, Purpose.LABEL)

    def _append(self, row: int, frame_ids: Sequence[int]) -> Queue:
        end = self._database.value("SELECT coalesce(max(position) + 1, 0) FROM queue_frames WHERE queue_id = ?", [row])
        self._database.write(
            "INSERT INTO queue_frames SELECT ?, ? + j.key, f.id, coalesce(f.accepted_id, 0) "
            "FROM json_each(?) j JOIN frames f ON f.id = j.value WHERE true ORDER BY j.key "
            "ON CONFLICT (frame_id, queue_id) DO UPDATE SET queued_at_id = excluded.queued_at_id",
            [row, end, json.dumps(list(frame_ids))],
        )
        self._hold_for_blind_lists()
        self._mark_changed(row)
        return self[f"list-{row}"]

    def remove(self, queue: Queue) -> None:
        if queue.stored_id is None:
            raise ThermdataError(f"{queue.name} follows from the frames' states, so it can't be removed.")
        with self._database.transaction():
            self._mark_changed(queue.stored_id)
            self._database.write("DELETE FROM queues WHERE id = ?", [queue.stored_id])
            self._hold_for_blind_lists()

    def frame_ids(self, queue: Queue | None = None) -> set[int]:
        """The frames that are in this list of chosen frames, or in any."""
        query = "SELECT frame_id FROM queue_frames WHERE ?1 IS NULL OR queue_id = ?1"
        return {frame_id for (frame_id,) in self._database.execute(query, [queue and queue.stored_id])}

    def first_to_correct(self, split: str) -> int | None:
        """The first frame of a split that waits in Everything in order."""
        query = f"SELECT id FROM frames f WHERE {_STANDING[0].waiting} AND split = ? ORDER BY recording_id, position"
        frame_id: int | None = self._database.value(f"{query} LIMIT 1", [split])
        return frame_id

    def lacking_proposals(self) -> tuple[int, int]:
        """How many of the frames that wait in Everything in order have no proposal, and how many an outdated one."""
        waiting = _STANDING[0].waiting
        outdated = f"""
            SELECT count(*) FROM proposals p CROSS JOIN frames f ON f.id = p.frame_id
            WHERE method = 'outdated' AND f.proposal_id = p.id AND {waiting}
        """
        without = f"SELECT total(frames - proposed) FROM tallies f WHERE {waiting}"
        return int(self._database.value(without)), int(self._database.value(outdated))

    def left(self, queue: Queue, annotator: str) -> int:
        query = f"SELECT count(*) FROM {_frames_of(queue)} WHERE {_waiting(queue)}"
        if queue.stored_id is None and queue is not _SENT_BACK:
            # The tallies know nothing of who asks, so the few frames that are hidden from them are taken off.
            listed = f"({LISTED} GROUP BY frame_id) CROSS JOIN frames f ON f.id = frame_id"
            hidden = "0" if queue.blind else f"SELECT count(*) FROM {listed} WHERE {queue.waiting} AND {ASKED}"
            query = f"SELECT total(frames) - ({hidden}) FROM tallies f WHERE {queue.waiting}"
        return int(self._database.value(query, {"annotator": annotator}))

    def waiting_among(self, queue: Queue, annotator: str, frame_ids: Sequence[int]) -> list[int]:
        query = f"SELECT 1 FROM {_frames_of(queue)} WHERE {_waiting(queue)} AND f.id = :id"
        return [i for i in frame_ids if self._database.value(query, {"annotator": annotator, "id": i})]

    def claim(
        self, queue: Queue, *, annotator: str, holder: str, keep: Sequence[int], after: int | None, count: int
    ) -> tuple[list[int], dict[int, str]]:
        """Lease frames to one open editor, in place of those that it held.

        It keeps those of `keep`, the frame on its screen first, that nobody else holds. It gets up to `count` waiting
        frames: those that follow the frame `after` in the queue's order, then those before it. Returns the new frames,
        and who holds each of the kept frames that it couldn't have.
        """
        with self._database.transaction():
            self._database.write("DELETE FROM leases WHERE holder = ? OR expires < ?", [holder, time.time()])
            if queue.purpose is Purpose.CALIBRATE:
                return self._following(queue, annotator, after, count, set(keep)), {}
            taken = self.holders(keep)
            self._lease(keep, annotator, holder)
            unavailable = {*keep, *(frame_id for (frame_id,) in self._database.execute("SELECT frame_id FROM leases"))}
            if queue.in_stretches:
                stretches = self._stretches(queue, annotator, holder)
                fresh = stretches.hand_out(next(iter(keep), None), after, count, unavailable)
            else:
                fresh = self._following(queue, annotator, after, count, unavailable)
            self._lease(fresh, annotator, holder)
        return fresh, taken

    def borders(self, queue: Queue, frame_id: int, *, annotator: str, holder: str) -> list[int]:
        """The frames at which other editors' stretches begin, in this frame's recording."""
        return self._stretches(queue, annotator, holder).borders(frame_id) if queue.in_stretches else []

    def _stretches(self, queue: Queue, annotator: str, holder: str) -> Stretches:
        return Stretches(self._database, queue.purpose, _waiting(queue), annotator=annotator, holder=holder)

    def _lease(self, frame_ids: Sequence[int], annotator: str, holder: str) -> None:
        self._database.write(
            "INSERT OR IGNORE INTO leases SELECT id, ?, ?, ? FROM frames WHERE id IN (SELECT value FROM json_each(?))",
            [holder, annotator, time.time() + LEASE_SECONDS, json.dumps(list(frame_ids))],
        )

    def _following(
        self, queue: Queue, annotator: str, after: int | None, count: int, unavailable: set[int]
    ) -> list[int]:
        own = "(SELECT {} FROM frames WHERE id = :after)".format
        order = "f.recording_id, f.position"
        # Apart, since one comparison of both columns wouldn't use the index.
        following = [
            f"f.recording_id = {own('recording_id')} AND f.position > {own('position')}",
            f"f.recording_id > {own('recording_id')}",
        ]
        if queue.stored_id is not None:
            start = f"SELECT position FROM queue_frames WHERE queue_id = {queue.stored_id} AND frame_id = :after"
            order, following = "q.position", [f"q.position > ({start})"]
        query = f"""
            SELECT f.id FROM {_frames_of(queue)}
            WHERE {_waiting(queue)} AND f.id NOT IN (SELECT value FROM json_each(:unavailable)) AND {{}}
            ORDER BY {order} LIMIT :count
        """
        fresh: list[int] = []
        for part in (*following, "1"):
            left = {"unavailable": json.dumps([*unavailable, *fresh]), "count": count - len(fresh)}
            rows = self._database.execute(query.format(part), {"annotator": annotator, "after": after} | left)
            fresh += [frame_id for (frame_id,) in rows]
        return fresh

    def _hold_for_blind_lists(self) -> None:
        """Keep unlabelled frames that wait in a blind list out of the queues that would show their proposals."""
        self._database.write(f"UPDATE frames SET blind = 0 WHERE blind = 2 AND id NOT IN ({LISTED})")
        self._database.write(
            f"UPDATE frames SET blind = 2 WHERE blind = 0 AND state = 'unlabelled' AND id IN ({LISTED})"
        )

    def _mark_changed(self, stored_id: int) -> None:
        """Make open editors and FiftyOne fetch a blind list's frames again, and those that repeat their labels."""
        listed = f"{LISTED} AND queue_id = :list"
        recordings = f"SELECT recording_id FROM frames WHERE id IN ({listed})"
        self._database.write(
            f"UPDATE frames SET changed = changed WHERE recording_id IN ({recordings}) "
            f"AND (carried_id OR id IN ({listed}))",
            {"list": stored_id},
        )

    def holders(self, frame_ids: Sequence[int]) -> dict[int, str]:
        """Who has each of these frames open, for those that are leased."""
        query = (
            "SELECT frame_id, annotator FROM leases WHERE frame_id IN (SELECT value FROM json_each(?)) AND expires > ?"
        )
        return dict(self._database.execute(query, [json.dumps(list(frame_ids)), time.time()]).fetchall())

    def labellers(self, frame_ids: Sequence[int]) -> dict[int, str]:
        """Who is at work in the stretch of each of these frames, for those that are in one and have yet to be done."""
        query = f"""
            SELECT f.id, s.annotator FROM stretches s CROSS JOIN json_each(?) j CROSS JOIN frames f ON f.id = j.value
            WHERE purpose = 'label' AND holder IN (SELECT holder FROM leases WHERE expires > ?)
                AND f.recording_id = s.recording_id AND position BETWEEN first AND last AND {_TO_DO}
        """
        return dict(self._database.execute(query, [json.dumps(list(frame_ids)), time.time()]).fetchall())

    def release(self, holder: str) -> None:
        self._database.write("DELETE FROM leases WHERE holder = ?", [holder])


def _frames_of(queue: Queue) -> str:
    return "frames f" if queue.stored_id is None else "queue_frames q CROSS JOIN frames f ON f.id = q.frame_id"


def _waiting(queue: Queue) -> str:
    """A frame that somebody is asked to label blind comes to them in no other kind of queue."""
    waiting = queue.waiting if queue.blind else f"{queue.waiting} AND NOT {ASKED}"
    return waiting if queue.stored_id is None else f"q.queue_id = {queue.stored_id} AND {waiting}"
