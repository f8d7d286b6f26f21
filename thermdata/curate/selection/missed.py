"""Frames in which the model seems to miss somebody. Without this, its worst failures would pass for empty frames."""

import numpy as np

from thermdata.curate.selection.thumbnails import Thumbnails
from thermdata.curate.uncertainty import Signs
from thermdata.pose import Floats, Rows
from thermdata.pose.boxes import extents
from thermdata.pose.matching import UNRELATED_BELOW, likeness
from thermdata.store.series import FrameSeries

_NONE = -1
_SEEN_IN_MIRROR = 0.75
_USUAL_LENGTH = 0.3
"""Of a person, in frame widths, where the model has found nobody to go by."""


def find_missed(series: FrameSeries, pool: Rows, signs: Signs, thumbnails: Thumbnails, most: int) -> tuple[Rows, Rows]:
    """The frames of `pool` that seem to lack a person, and the empty ones that only have a warm shape to suggest it.

    The pixels of up to `most` frames are read.
    """
    proposed, settled = series.proposed, signs.settled
    fuller = _nearest_fuller(series, np.bincount(proposed.frames[settled], minlength=len(series.ids)))
    mirrored = pool[signs.only_in_mirror[pool] >= _SEEN_IN_MIRROR]
    suspects = np.setdiff1d(pool[(fuller[pool] != _NONE) | (proposed.counts[pool] == 0)], mirrored)
    checked = _sample(series, suspects, signs.frames[:, -1], most)
    thumbnails.prefetch({*checked, *fuller[checked]} - {_NONE})

    lengths = (extents(proposed.people.boxes).max(axis=1) / series.sizes[proposed.frames, 0])[settled]
    length = float(np.median(lengths)) if len(lengths) else _USUAL_LENGTH
    missed, guessed = mirrored.tolist(), []
    for frame in checked.tolist():
        if (seen_in := fuller[frame]) == _NONE:
            if thumbnails.has_warm_shape(frame, length):
                guessed.append(frame)
            continue
        seen, now = proposed[seen_in], proposed[frame]
        gone = seen.boxes[settled[proposed.rows(seen_in)] & (likeness(seen, now) < UNRELATED_BELOW).all(axis=1)]
        if any(thumbnails.warmth_stays(frame, now.boxes, seen_in, seen.boxes, box) for box in gone):
            missed.append(frame)
    return np.array(missed, np.intp), np.array(guessed, np.intp)


def _nearest_fuller(series: FrameSeries, settled: Rows) -> Rows:
    """(n,): the nearest frame of the same video with more settled people than this one has people, or _NONE."""
    nearest = np.full(len(settled), _NONE)
    for count in range(settled.max()):
        frames, fuller = np.flatnonzero(series.proposed.counts == count), np.flatnonzero(settled > count)
        sides = fuller[(np.searchsorted(fuller, frames)[:, None] - (1, 0)).clip(0, len(fuller) - 1)]
        same = series.videos[sides] == series.videos[frames, None]
        closer = np.where(same, abs(sides - frames[:, None]), np.inf).argmin(axis=1)
        nearest[frames] = np.where(same.any(axis=1), sides[np.arange(len(frames)), closer], _NONE)
    return nearest


def _sample(series: FrameSeries, suspects: Rows, vanished: Floats, most: int) -> Rows:
    """Up to `most` suspects. Each kind in turn gets a share of what is left, spread evenly over the footage."""
    empty = suspects[series.proposed.counts[suspects] == 0]
    _, firsts, counts = np.unique(series.videos[empty], return_index=True, return_counts=True)
    one_a_video, checked = empty[firsts + counts // 2], suspects[:0]
    for kind, share in ((one_a_video, 0.3), (suspects[vanished[suspects] > 0], 0.5), (empty, 0.7), (suspects, 1)):
        new = np.setdiff1d(kind, checked)
        places = np.linspace(0, len(new) - 1, min(int(share * (most - len(checked))), len(new)))
        checked = np.r_[checked, new[places.astype(np.intp)]]
    return checked
