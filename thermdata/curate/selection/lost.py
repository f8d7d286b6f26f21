"""Frames in which the model seems to miss somebody. Without this, its worst failures would pass for empty frames."""

import numpy as np
from numpy.typing import NDArray

from thermdata.curate.selection.pictures import Pictures
from thermdata.curate.uncertainty import signs
from thermdata.pose import Floats
from thermdata.store.opinions import Reel, Rows

_NONE = -1
_SEEN_IN_MIRROR = 0.75
_USUAL_LENGTH = 0.3
"""Of a person, in frame widths, where the model has found nobody to go by."""


def find_lost(reel: Reel, pool: Rows, vanished: Floats, pictures: Pictures, looks: int) -> tuple[Rows, Rows]:
    """The frames of `pool` that have lost a person, and the empty ones that only have a warm shape to suggest it.

    The pixels of about `looks` frames are consulted: half where somebody has just vanished, half spread over the rest.
    """
    found, settled = reel.proposed, signs.settled(reel)
    fuller = _nearest_fuller(reel, np.bincount(found.frames[settled], minlength=len(reel.ids)))
    mirrored = pool[signs.only_in_mirror(reel)[pool] >= _SEEN_IN_MIRROR]
    suspects = np.setdiff1d(pool[(fuller[pool] != _NONE) | (found.counts[pool] == 0)], mirrored)
    just_now = _spread(suspects[vanished[suspects] > 0], looks // 2)
    rest = np.setdiff1d(suspects, just_now)
    empty = _spread(rest[found.counts[rest] == 0], (looks - len(just_now)) * 2 // 3)
    others = _spread(np.setdiff1d(rest, empty), looks - len(just_now) - len(empty))

    boxes = found.people.boxes
    lengths = ((boxes[:, 2:] - boxes[:, :2]).max(axis=1) / reel.sizes[found.frames, 0])[settled]
    length = float(np.median(lengths)) if len(lengths) else _USUAL_LENGTH
    lost, guessed = mirrored.tolist(), []
    asked = np.concatenate([just_now, empty, others])
    pictures.read_ahead({*asked, *fuller[asked]} - {_NONE})
    for frame in asked.tolist():
        if (seen_in := fuller[frame]) == _NONE:
            if pictures.has_warm_shape(frame, length):
                guessed.append(frame)
            continue
        seen = found.rows(seen_in)
        gone = signs.without_counterpart(found, seen[settled[seen]], found, np.full(settled[seen].sum(), frame))
        if any(
            pictures.warmth_stays(frame, boxes[found.rows(frame)], seen_in, boxes[seen], boxes[row]) for row in gone
        ):
            lost.append(frame)
    return np.array(lost, np.intp), np.array(guessed, np.intp)


def _nearest_fuller(reel: Reel, settled: Rows) -> Rows:
    """(n,): the nearest frame of the same video with more settled people than this one has people, or _NONE."""
    nearest = np.full(len(settled), _NONE)
    for count in range(settled.max()):
        frames, fuller = np.flatnonzero(reel.proposed.counts == count), np.flatnonzero(settled > count)
        sides = fuller[(np.searchsorted(fuller, frames)[:, None] - (1, 0)).clip(0, len(fuller) - 1)]
        same: NDArray[np.bool_] = reel.videos[sides] == reel.videos[frames, None]
        closer = np.where(same, abs(sides - frames[:, None]), np.inf).argmin(axis=1)
        nearest[frames] = np.where(same.any(axis=1), sides[np.arange(len(frames)), closer], _NONE)
    return nearest


def _spread(frames: Rows, most: int) -> Rows:
    return frames[np.linspace(0, len(frames) - 1, min(most, len(frames))).astype(np.intp)]
