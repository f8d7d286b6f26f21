"""Reads many frames at once into arrays, in order of time, with their labels and proposals."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from thermdata.pose import Batch, Floats, Mask, People, Predictions, Rows
from thermdata.pose.batch import Kind
from thermdata.store import codec
from thermdata.store.database import Database
from thermdata.store.frames import Frame

_USUAL_FPS = 25
"""Imported frames have a number in their video, but no time."""

_WITNESS = """(
    SELECT id FROM proposals w WHERE frame_id = f.id AND method != 'carried'
        AND NOT EXISTS (SELECT 1 FROM learnt_by WHERE model_id = w.model_id AND frame_id = f.id)
    ORDER BY id DESC LIMIT 1
)"""
"""A labelled frame's latest proposal by a model that hasn't learnt the label, and so doesn't just repeat it."""

# A later proposal than the frame's latest was carried over from that one.
_QUERY = f"""
    SELECT f.recording_id, f.position, f.id, s.name, coalesce(timestamp, 1.0 * frame_index / {_USUAL_FPS}),
           width, height, coalesce(r.people, x''), coalesce(p.predictions, x''), coalesce(flips.predictions, x''),
           r.mode IS 'blind', coalesce(r.proposal_id >= p.id, 0), p.id NOT NULL, flips.proposal_id NOT NULL
    FROM frames f JOIN sources s ON s.id = f.source_id
        LEFT JOIN revisions r ON r.id = f.accepted_id AND f.state IN ('done', 'approved')
        LEFT JOIN proposals p ON p.id = iif(:labelled_only, {_WITNESS}, f.proposal_id)
        LEFT JOIN flips ON flips.proposal_id = p.id
    WHERE f.id IN (
        SELECT value FROM json_each(:ids) UNION ALL
        SELECT near.id FROM json_each(:ends) j CROSS JOIN frames own ON own.id = j.value
            CROSS JOIN frames near ON near.recording_id = own.recording_id
            AND near.position BETWEEN own.position - :reach AND own.position + :reach
    ) AND (NOT :labelled_only OR f.state IN ('done', 'approved'))
    AND f.id NOT IN (SELECT value FROM json_each(:without))
"""


@dataclass(frozen=True)
class FrameSeries:
    """n frames, recording after recording and in order of time. Arrays are (n,)."""

    ids: Rows
    recordings: Rows
    positions: Rows
    videos: Rows
    """Equal for the frames of one video, and ascending. Each still has a number to itself."""
    seconds: Floats
    """From the start of that video."""
    sizes: Rows
    """(n, 2): width and height."""
    labels: Batch[People]
    """The accepted ones."""
    blind: Mask
    """Whether the label was made with proposals hidden."""
    assisted: Mask
    """Whether the label began from the latest proposal."""
    proposed: Batch[Predictions]
    has_proposal: Mask
    flipped: Batch[Predictions]
    """What the proposal's model finds in the mirror image, mirrored back."""
    has_flip: Mask

    def neighbours(self, step: int) -> Rows:
        """For each frame, the row of the one `step` positions on in its recording, or -1 if that wasn't read."""
        keys = (self.recordings << 32) + self.positions
        rows = np.searchsorted(keys, keys + step).clip(max=len(keys) - 1)
        return np.where(keys[rows] == keys + step, rows, -1)


class SeriesReader:
    def __init__(self, database: Database) -> None:
        self._database = database

    def witness(self, frame_id: int) -> int | None:
        """The model of the proposal that `read` gives for this frame with `labelled_only`."""
        query = f"SELECT model_id FROM frames f JOIN proposals p ON p.id = {_WITNESS} WHERE f.id = ?"
        model_id: int | None = self._database.value(query, [frame_id])
        return model_id

    def read(
        self, frames: Sequence[Frame], reach: int = 0, *, labelled_only: bool = False, without: Collection[int] = ()
    ) -> FrameSeries:
        """These frames, and up to `reach` frames of their recording on each side, but for those in `without`."""
        given = np.array([frame.id for frame in frames], np.intp)
        # Only the frames at the ends of a run of consecutive ones bring in others.
        breaks = np.diff([(frame.recording_id << 32) + frame.position for frame in frames], prepend=-1, append=-1) != 1
        asked = {"ids": json.dumps(given.tolist()), "ends": json.dumps(given[breaks[1:] | breaks[:-1]].tolist())}
        asked["without"] = json.dumps(list(without))
        rows = self._database.execute(_QUERY, {**asked, "reach": reach, "labelled_only": labelled_only})
        table = [*zip(*sorted(map(tuple, rows)), strict=True)] or [()] * 14
        recordings, positions, ids = np.array(table[:3], np.intp)
        names, seconds, widths, heights, labels, proposed, flipped = table[3:10]
        blind, assisted, has_proposal, has_flip = np.array(table[10:], np.bool_)
        goes_on = (np.diff(recordings) == 0) & (np.diff(seconds) > 0) & np.equal(names[1:], names[:-1], dtype=object)
        return FrameSeries(
            ids=ids,
            recordings=recordings,
            positions=positions,
            videos=np.append(0, (goes_on == 0).cumsum())[: len(ids)],
            seconds=np.array(seconds),
            sizes=np.array([widths, heights], np.intp).T,
            labels=_batch(labels, codec.unpack_people, codec.PERSON_BYTES),
            blind=blind,
            assisted=assisted,
            proposed=_batch(proposed, codec.unpack_predictions, codec.PREDICTION_BYTES),
            has_proposal=has_proposal,
            flipped=_batch(flipped, codec.unpack_predictions, codec.PREDICTION_BYTES),
            has_flip=has_flip,
        )


def _batch(blobs: Sequence[bytes], unpack: Callable[[bytes], Kind], bytes_each: int) -> Batch[Kind]:
    return Batch(unpack(b"".join(blobs)), np.fromiter(map(len, blobs), np.intp) // bytes_each)
