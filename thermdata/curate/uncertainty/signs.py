"""The four signs of a doubtful proposal, each from 0 to 1, for all the p people or n frames of a series at once."""

import numpy as np

from thermdata.pose import CONFIDENT, Floats, Mask, Predictions, Rows
from thermdata.pose.boxes import extents
from thermdata.pose.matching import UNRELATED_BELOW, Pairs, overlapping
from thermdata.pose.oks import UNMATCHED, keypoint_similarity
from thermdata.pose.skeleton import BODY
from thermdata.store.series import FrameSeries

REACH = 5
"""A frame's uncertainty depends only on the frames of its recording that are up to this many positions from it."""

NEIGHBOUR_SECONDS = 0.5
"""In more time than this, a real pose can change as much as a wrong one."""
VANISH_SECONDS = 1.25
SURE = 0.5

_MIRROR_DOUBT = (0, CONFIDENT, 1), (0, 0.7, 1)
_EDGE_WIDTHS = 0.5

# Shoulders, hips, the torso's sides, upper arms, forearms, thighs and shins, and their lengths in torsos.
_BONES = np.array(
    [(5, 6), (11, 12), (5, 11), (6, 12), (5, 7), (6, 8), (7, 9), (8, 10), (11, 13), (12, 14), (13, 15), (14, 16)]
)
_LENGTHS = np.array([0.68, 0.45, *np.repeat([1, 0.58, 0.5, 0.78, 0.77], 2)])


def flip(series: FrameSeries) -> tuple[Floats, Floats]:
    """How far the mirror image disagrees (NaN until measured): with each person's pose, (p,); and, (n,), in
    showing somebody whom the proposal lacks. Beside an empty proposal, even a faint person counts.
    """
    proposed, flipped, pairs = series.proposed, series.flipped, overlapping(series.flipped, series.proposed)
    doubt, (_, twins, rows, _) = np.where(series.has_flip[proposed.frames], 1.0, np.nan), pairs.matched()
    doubt[rows] = _distance(proposed.people.joints[rows] - flipped.people.joints[twins], proposed.people.areas[rows])
    scores = flipped.people.scores
    extra = ((scores >= CONFIDENT) | (proposed.counts == 0)[flipped.frames]) & _unpaired(pairs, len(scores))
    return doubt, highest(np.interp(scores[extra], *_MIRROR_DOUBT), flipped.frames[extra], len(series.ids))


def jump(series: FrameSeries) -> Floats:
    """(p,): how far each person is from where the frames before and after put them; 0 without both."""
    proposed, people = series.proposed, series.proposed.people
    earlier, later = (_neighbours(series, step, NEIGHBOUR_SECONDS) for step in (-1, 1))
    pairs = overlapping(proposed, proposed, (np.arange(len(later)), later)).matched()
    sides = np.full((2, len(people)), UNMATCHED)
    sides[0, pairs.second], sides[1, pairs.first] = pairs.first, pairs.second
    rows = np.flatnonzero((np.minimum(earlier, later) >= 0)[proposed.frames])
    before, after = np.where(sides != UNMATCHED, sides, sides[::-1])[:, rows]
    shift = (people.joints[before] + people.joints[after]) / 2 - people.joints[rows]
    shift -= shift[:, BODY].mean(axis=1, keepdims=True)  # The camera may shake.
    doubt = np.zeros(len(people))
    doubt[rows] = np.where(before == UNMATCHED, 1, _distance(shift, people.areas[rows]))
    return doubt


def limbs(people: Predictions) -> Floats:
    """(p,): how far a bone is too long for the rest of the body. A short one may just point at the camera."""
    bones = people.joints.take(_BONES[:, 0], 1) - people.joints.take(_BONES[:, 1], 1)
    sizes = np.sort(np.sqrt(np.square(bones[..., 0]) + np.square(bones[..., 1])) / _LENGTHS, axis=1)
    excess = sizes[:, -1] / (sizes[:, -6] + np.spacing(1))
    return np.asarray(np.interp(excess, (1.3, 2.5), (0, 1)))


def vanished(series: FrameSeries, settled: Mask) -> Floats:
    """(n,): whether the frame lacks somebody who is in mid-picture just before or after it, or more so both."""
    proposed, sides = series.proposed, np.zeros((2, len(series.ids)))
    for side, direction in zip(sides, (-1, 1), strict=True):
        for step in range(1, REACH + 1):
            others = _neighbours(series, direction * step, VANISH_SECONDS)
            fuller = (others >= 0) & (proposed.counts > proposed.counts[others])
            if fuller.any():
                pairs = overlapping(proposed, proposed, (np.flatnonzero(fuller), others[fuller]))
                gone = settled & fuller[proposed.frames] & _unpaired(pairs, len(settled))
                np.maximum.at(side, others[proposed.frames[gone]], proposed.people.scores[gone])
    return np.asarray(np.where(sides.all(axis=0), 1, 0.75) * sides.max(axis=0))


def settled(series: FrameSeries) -> Mask:
    """(p,): the people of whom the model is sure, and who aren't about to walk out of the picture."""
    people = series.proposed.people
    to_sides = np.minimum(people.boxes[:, 0], series.sizes[series.proposed.frames, 0] - people.boxes[:, 2])
    return np.asarray((to_sides > _EDGE_WIDTHS * extents(people.boxes).min(axis=1)) & (people.scores >= SURE))


def highest(values: Floats, frames: Rows, count: int) -> Floats:
    """(count,): the highest of the values in each frame, or 0."""
    result = np.zeros(count)
    np.fmax.at(result, frames, values)
    return result


def _distance(offsets: Floats, areas: Floats) -> Floats:
    """(p,): 1 − OKS, for (p, 17, 2) pixels between two poses."""
    return np.asarray(1 - keypoint_similarity(offsets, areas).mean(axis=1))


def _unpaired(pairs: Pairs, count: int) -> Mask:
    """(count,): the people of the first batch who are like nobody in the second."""
    return np.asarray(np.bincount(pairs.first[pairs.likeness >= UNRELATED_BELOW], minlength=count) == 0)


def _neighbours(series: FrameSeries, step: int, seconds: float) -> Rows:
    """(n,): the frame `step` positions on, if both have proposals and are near in one video; or else -1."""
    rows = series.neighbours(step)
    near = (series.videos[rows] == series.videos) & (abs(series.seconds[rows] - series.seconds) <= seconds + 1e-6)
    return np.where(near & series.has_proposal & series.has_proposal[rows], rows, -1)
