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

    The pixels of up to `looks` frames are consulted.
    """
    found, settled = reel.proposed, signs.settled(reel)
    fuller = _nearest_fuller(reel, np.bincount(found.frames[settled], minlength=len(reel.ids)))
    mirrored = pool[signs.only_in_mirror(reel)[pool] >= _SEEN_IN_MIRROR]
    suspects = np.setdiff1d(pool[(fuller[pool] != _NONE) | (found.counts[pool] == 0)], mirrored)
    asked = _worth_a_look(reel, suspects, vanished, looks)
    pictures.read_ahead({*asked, *fuller[asked]} - {_NONE})

    boxes = found.people.boxes
    lengths = ((boxes[:, 2:] - boxes[:, :2]).max(axis=1) / reel.sizes[found.frames, 0])[settled]
    length = float(np.median(lengths)) if len(lengths) else _USUAL_LENGTH
    lost, guessed = mirrored.tolist(), []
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


def _worth_a_look(reel: Reel, suspects: Rows, vanished: Floats, most: int) -> Rows:
    """Each kind of suspect in turn gets a share of the looks that are left, spread evenly over the footage."""
    empty = suspects[reel.proposed.counts[suspects] == 0]
    _, firsts, counts = np.unique(reel.videos[empty], return_index=True, return_counts=True)
    one_a_video, asked = empty[firsts + counts // 2], suspects[:0]
    for kind, share in ((one_a_video, 0.3), (suspects[vanished[suspects] > 0], 0.5), (empty, 0.7), (suspects, 1)):
        new = np.setdiff1d(kind, asked)
        places = np.linspace(0, len(new) - 1, min(int(share * (most - len(asked))), len(new)))
        asked = np.r_[asked, new[places.astype(np.intp)]]
    return asked
