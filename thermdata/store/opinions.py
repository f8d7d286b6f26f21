"""The latest proposals of many frames at once, each with the model's second opinion of the frame's mirror image."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats, Predictions
from thermdata.store import codec
from thermdata.store.database import Database
from thermdata.store.frames import Frame

Rows = NDArray[np.intp]

_USUAL_FPS = 25
"""Imported frames have a number in their video, but no time."""

_PREDICTION_BYTES = len(codec.pack(Predictions.of([0, 0, 0, 0])))


@dataclass(frozen=True)
class Found:
    """The p people that a model found in n frames, frame after frame."""

    people: Predictions
    counts: Rows
    """(n,)."""
    known: NDArray[np.bool_]
    """(n,): False where the model hasn't looked."""

    @classmethod
    def unpack(cls, blobs: Sequence[bytes | None]) -> Self:
        return cls(
            codec.unpack_predictions(b"".join(blob or b"" for blob in blobs)),
            np.array([len(blob or b"") // _PREDICTION_BYTES for blob in blobs], np.intp),
            np.array([blob is not None for blob in blobs], np.bool_),
        )

    @cached_property
    def starts(self) -> Rows:
        """(n,): each frame's first row in `people`."""
        return np.asarray(self.counts.cumsum() - self.counts)

    @cached_property
    def frames(self) -> Rows:
        """(p,): each person's frame."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def rows(self, frame: int) -> Rows:
        return np.arange(self.starts[frame], self.starts[frame] + self.counts[frame])


@dataclass(frozen=True)
class Reel:
    """n frames, recording after recording and in the order of time."""

    ids: Rows
    recordings: Rows
    videos: Rows
    """(n,): equal for the frames of one video. Each still has a number to itself."""
    seconds: Floats
    """(n,): from the start of that video."""
    sizes: Floats
    """(n, 2): width and height."""
    proposed: Found
    flipped: Found


class Opinions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def reel(self, frames: Sequence[Frame], reach: int) -> Reel:
        """These frames, of which there must be one, and up to `reach` frames of their recording on each side."""
        query = """
            SELECT f.id, f.recording_id, s.name, coalesce(timestamp, 1.0 * frame_index / ?), width, height,
                   p.predictions, flips.predictions
            FROM json_each(?) j CROSS JOIN frames f ON f.id = j.value JOIN sources s ON s.id = f.source_id
            LEFT JOIN proposals p ON p.id = f.proposal_id LEFT JOIN flips ON flips.proposal_id = p.id
        """
        rows = self._database.execute(query, [_USUAL_FPS, json.dumps(self._around(frames, reach))]).fetchall()
        rows.sort(key=lambda row: (row[1], row[0]))
        ids, recordings, names, seconds, widths, heights, proposed, flipped = zip(*rows, strict=True)
        del rows
        cuts = (np.diff(recordings) != 0) | (np.diff(seconds) <= 0) | np.not_equal(names[1:], names[:-1], dtype=object)
        return Reel(
            ids=np.array(ids),
            recordings=np.array(recordings),
            videos=np.r_[0, cuts.astype(bool).cumsum()],
            seconds=np.array(seconds),
            sizes=np.array([widths, heights], np.float64).T,
            proposed=Found.unpack(proposed),
            flipped=Found.unpack(flipped),
        )

    def unflipped(self) -> dict[int, int]:
        """The model of each frame's latest proposal that has no flipped pass, by the proposal's id."""
        query = """
            SELECT p.id, model_id FROM frames f JOIN proposals p ON p.id = f.proposal_id
            WHERE p.id NOT IN (SELECT proposal_id FROM flips)
        """
        return {proposal_id: model_id for proposal_id, model_id in self._database.execute(query)}  # noqa: C416

    def add_flips(self, by_proposal: Iterable[tuple[int, Predictions]]) -> None:
        with self._database.transaction():
            for proposal_id, predictions in by_proposal:
                self._database.write("REPLACE INTO flips VALUES (?, ?)", [proposal_id, codec.pack(predictions)])

    def queued(self) -> set[int]:
        """The frames that are in a list of chosen frames."""
        return {frame_id for (frame_id,) in self._database.execute("SELECT frame_id FROM queue_frames")}

    def _around(self, frames: Sequence[Frame], reach: int) -> list[int]:
        asked = defaultdict(list)
        for frame in frames:
            asked[frame.recording_id].append(frame.id)
        around: list[int] = []
        for recording_id, own in asked.items():
            query = "SELECT json_group_array(id) FROM frames WHERE recording_id = ?"
            ids = np.sort(json.loads(self._database.value(query, [recording_id])))
            places = np.searchsorted(ids, own)[:, None] + np.arange(-reach, reach + 1)
            around += ids[np.unique(places.clip(0, len(ids) - 1))].tolist()
        return around
