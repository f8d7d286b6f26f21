"""Who may see a frame's labels and proposals, and what each person has been shown.

A frame is hidden from somebody for as long as they may be asked to label it blind. Where the viewer isn't known, as in
FiftyOne or an export, it is hidden if anybody may be, which includes an annotator who has yet to join.
"""

from collections.abc import Iterable

from thermdata.store.database import Database
from thermdata.store.frames import Frame
from thermdata.store.provenance import Aid, Origin

_CARRY_REACH = 26
"""No label is carried over to a frame that is further from it."""

# Conditions on a frame `f`, for `:annotator`. NULL stands for somebody who has seen and done nothing yet.
_WORKED_ON = "mode = 'editor' AND action NOT IN ('exclude', 'include', 'amend')"
_UNSEEN = f"""
    NOT EXISTS (SELECT 1 FROM sightings WHERE frame_id = f.id AND viewer = :annotator)
    AND NOT EXISTS (SELECT 1 FROM revisions WHERE frame_id = f.id AND author = :annotator AND {_WORKED_ON})
"""
_ACCEPTED = "SELECT 1 FROM revisions WHERE mode = 'blind' AND frame_id = f.id AND action = 'accept'"
UNAIDED = "coalesce(aids, '[]') = '[]'"
"""The condition on a revision that nothing helped."""
ASKED_IN_BLIND_LIST = f"NOT EXISTS ({_ACCEPTED} AND outcome = 'applied' AND {UNAIDED}) AND {_UNSEEN}"
ASKED_IN_CALIBRATION = f"NOT EXISTS ({_ACCEPTED} AND outcome != 'conflict' AND author = :annotator) AND {_UNSEEN}"
ASKED = f"""EXISTS (
    SELECT 1 FROM queue_frames listed CROSS JOIN queues list ON list.id = listed.queue_id
    WHERE listed.frame_id = f.id
        AND (purpose = 'blind' AND {ASKED_IN_BLIND_LIST} OR purpose = 'calibrate' AND {ASKED_IN_CALIBRATION})
)"""
_IN_SAMPLE = "f.blind = 1 AND f.accepted_id IS NULL"

LISTED = "SELECT frame_id FROM queues CROSS JOIN queue_frames ON queue_id = id WHERE purpose IN ('blind', 'calibrate')"
"""The frames of the blind lists and calibration batches."""


class Blindness:
    def __init__(self, database: Database) -> None:
        self._database = database

    def hides(self, frame_id: int, viewer: str | None = None) -> bool:
        """Whether the frame's proposals and other people's labels are kept from this viewer, or else from anybody."""
        query = f"SELECT {_IN_SAMPLE} OR {ASKED} FROM frames f WHERE id = :id"
        return bool(self._database.value(query, {"id": frame_id, "annotator": viewer}))

    def waiting(self, viewer: str | None = None) -> set[int]:
        """All the frames that `hides` is true of."""
        query = f"""
            SELECT id FROM frames f INDEXED BY frames_to_do WHERE state IN ('unlabelled', 'draft') AND {_IN_SAMPLE}
            UNION SELECT id FROM frames f WHERE state IN ('excluded', 'sent_back') AND {_IN_SAMPLE}
            UNION SELECT id FROM frames f WHERE id IN ({LISTED}) AND {ASKED}
        """
        return {frame_id for (frame_id,) in self._database.execute(query, {"annotator": viewer})}

    def offered(self, frame: Frame, viewer: str) -> int | None:
        """The proposal for a frame: the carried one, unless that repeats a label which is hidden from the viewer."""
        sources = self.carried_from(frame) if frame.carried_id else {}
        repeats_hidden = any(self.hides(source, viewer) for source in sources)
        return frame.carried_id if frame.carried_id and not repeats_hidden else frame.proposal_id

    def carried_from(self, frame: Frame) -> dict[int, str]:
        """The frames whose labels a proposal that was carried over to this one may repeat, with their authors."""
        nearest = """
            SELECT f.id, author, f.state FROM frames f INDEXED BY frames_in_order JOIN revisions r ON r.id = head_id
            WHERE recording_id = ? AND position BETWEEN ? AND ? AND f.state != 'excluded' ORDER BY position {} LIMIT 1
        """
        recording, place = frame.recording_id, frame.position
        before = self._database.execute(nearest.format("DESC"), [recording, place - _CARRY_REACH, place - 1]).fetchall()
        after = self._database.execute(nearest.format("ASC"), [recording, place + 1, place + _CARRY_REACH]).fetchall()
        return {row["id"]: row["author"] for row in before + [r for r in after if r["state"] in ("done", "approved")]}

    def note(self, frame_id: int, viewer: str, aids: Iterable[Aid]) -> None:
        """Record what somebody is about to be shown of a frame. It counts towards any change that they then make."""
        if new := set(aids) - self.shown(frame_id, viewer):
            with self._database.transaction():
                for origin, model_id in new:
                    query = "INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?)"
                    self._database.write(query, [frame_id, viewer, origin, model_id or 0])

    def shown(self, frame_id: int, viewer: str) -> frozenset[Aid]:
        query = "SELECT origin, model_id FROM sightings WHERE frame_id = ? AND viewer = ?"
        rows = self._database.execute(query, [frame_id, viewer])
        return frozenset(Aid(Origin(origin), model_id or None) for origin, model_id in rows)

    def seen(self) -> set[int]:
        """The frames of which anybody has been shown a proposal or a label."""
        query = f"SELECT frame_id FROM sightings UNION SELECT frame_id FROM revisions WHERE {_WORKED_ON}"
        return {frame_id for (frame_id,) in self._database.execute(query)}

    def wants_label(self, frame_id: int, annotator: str) -> bool:
        """Whether a blind list asks this annotator for a label to take the place of the frame's."""
        query = f"""
            SELECT 1 FROM frames f JOIN queue_frames ON frame_id = f.id JOIN queues list ON list.id = queue_id
            WHERE f.id = :id AND purpose = 'blind' AND f.state != 'excluded' AND {ASKED_IN_BLIND_LIST}
        """
        return bool(self._database.value(query, {"id": frame_id, "annotator": annotator}))
