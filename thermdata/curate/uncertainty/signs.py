"""The four signs of a doubtful proposal, each from 0 to 1, for all the p people or n frames of a reel at once."""

import numpy as np
from numpy.typing import NDArray

from thermdata.pose import CONFIDENT, Floats, Predictions
from thermdata.pose.boxes import iou
from thermdata.pose.skeleton import BODY, SIGMAS
from thermdata.store.opinions import Found, Reel, Rows

REACH = 5
"""A frame's uncertainty depends only on the frames of its recording that are up to this many places from it."""

NEIGHBOUR_SECONDS = 0.5
"""In more time than this, a real pose can change as much as a wrong one."""
VANISH_SECONDS = 1.25
SURE = 0.5

_MIRROR_DOUBT = (0, CONFIDENT, 1), (0, 0.7, 1)
_NOBODY = -1
_SAME_PERSON_IOU = 0.2
_EDGE_WIDTHS = 0.5

# Shoulders, hips, the torso's sides, upper arms, forearms, thighs and shins, and their lengths in torsos.
_BONES = np.array(
    [(5, 6), (11, 12), (5, 11), (6, 12), (5, 7), (6, 8), (7, 9), (8, 10), (11, 13), (12, 14), (13, 15), (14, 16)]
)
_LENGTHS = np.array([0.68, 0.45, *np.repeat([1, 0.58, 0.5, 0.78, 0.77], 2)])


def flip(reel: Reel) -> Floats:
    """(p,): how far each person differs in the mirror image; NaN until that has been looked at."""
    people, mirrored = reel.proposed.people, reel.flipped.people
    twins = _counterparts(reel.proposed, np.arange(len(people)), reel.flipped, reel.proposed.frames)
    doubt = np.where(reel.flipped.known[reel.proposed.frames], 1.0, np.nan)
    found = twins != _NOBODY
    doubt[found] = difference(people.joints[found] - mirrored.joints[twins[found]], people.areas[found])
    return doubt


def only_in_mirror(reel: Reel) -> Floats:
    """(n,): whether the flipped pass finds somebody whom the proposal lacks; if that is empty, however faintly."""
    scores = reel.flipped.people.scores
    rows = np.flatnonzero((scores >= CONFIDENT) | (reel.proposed.counts == 0)[reel.flipped.frames])
    rows = without_counterpart(reel.flipped, rows, reel.proposed, reel.flipped.frames[rows])
    return highest(np.interp(scores[rows], *_MIRROR_DOUBT), reel.flipped.frames[rows], len(reel.ids))


def jump(reel: Reel) -> Floats:
    """(p,): how far each person is from where the frames before and after put them; 0 without both."""
    found, people = reel.proposed, reel.proposed.people
    between = _has_neighbour(reel, -1, NEIGHBOUR_SECONDS) & _has_neighbour(reel, 1, NEIGHBOUR_SECONDS)
    rows = np.flatnonzero(between[found.frames])
    sides = [_counterparts(found, rows, found, found.frames[rows] + step) for step in (-1, 1)]
    before, after = (np.where(side != _NOBODY, side, other) for side, other in (sides, sides[::-1]))
    shift = people.joints[before]  # In place from here, as each such array of a large project takes 100 MB.
    shift += people.joints[after]
    shift /= 2
    shift -= people.joints[rows]
    shift -= shift[:, BODY].mean(axis=1, keepdims=True)  # The camera may shake.
    doubt = np.zeros(len(people))
    doubt[rows] = np.where(before == _NOBODY, 1, difference(shift, people.areas[rows]))
    return doubt


def limbs(people: Predictions) -> Floats:
    """(p,): how far a bone is too long for the rest of the body. Any may look short, by pointing at the camera."""
    lengths = np.column_stack([np.hypot(*(people.joints[:, a] - people.joints[:, b]).T) for a, b in _BONES])
    sizes = np.sort(lengths / _LENGTHS, axis=1)
    excess = sizes[:, -1] / (sizes[:, -6] + np.spacing(1))
    return np.asarray(np.interp(excess, (1.3, 2.5), (0, 1)))


def vanished(reel: Reel) -> Floats:
    """(n,): whether the frame lacks somebody who is in mid-picture just before or after it, or more so both."""
    found, people = reel.proposed, reel.proposed.people
    sure, sides = settled(reel), np.zeros((2, len(reel.ids)))
    for side, direction in zip(sides, (-1, 1), strict=True):
        for step in range(direction, direction * (REACH + 1), direction):
            fewer = _has_neighbour(reel, step, VANISH_SECONDS) & (found.counts < np.roll(found.counts, -step))
            rows = np.flatnonzero(sure & np.roll(fewer, step)[found.frames])
            rows = without_counterpart(found, rows, found, found.frames[rows] - step)
            np.maximum.at(side, found.frames[rows] - step, people.scores[rows])
    return np.asarray(np.where(sides.all(axis=0), 1, 0.75) * sides.max(axis=0))


def settled(reel: Reel) -> NDArray[np.bool_]:
    """(p,): the people of whom the model is sure, and who aren't about to walk out of the picture."""
    boxes = reel.proposed.people.boxes
    to_sides = np.minimum(boxes[:, 0], reel.sizes[reel.proposed.frames, 0] - boxes[:, 2])
    inside = to_sides > _EDGE_WIDTHS * (boxes[:, 2:] - boxes[:, :2]).min(axis=1)
    return np.asarray(inside & (reel.proposed.people.scores >= SURE))


def without_counterpart(own: Found, rows: Rows, others: Found, frames: Rows) -> Rows:
    """Those of `rows` in whose place `others` has nobody, each in its one of `frames`."""
    return np.asarray(rows[_counterparts(own, rows, others, frames) == _NOBODY])


def difference(shift: Floats, areas: Floats) -> Floats:
    """(p,), for (p, 17, 2) pixels between two poses, with the tolerance that OKS gives each joint."""
    spread = 2 * (areas[:, None] + np.spacing(1)) * np.square(2 * SIGMAS)
    return np.asarray(1 - np.exp(-np.einsum("pjk,pjk->pj", shift, shift) / spread).mean(axis=1))


def highest(values: Floats, frames: Rows, count: int) -> Floats:
    """(count,): the highest of the values in each frame, or 0."""
    result = np.zeros(count)
    np.fmax.at(result, frames, values)
    return result


def _has_neighbour(reel: Reel, step: int, seconds: float) -> NDArray[np.bool_]:
    """(n,): whether the frame `step` places on has a proposal, and is of the same video and near in time."""
    others = np.arange(len(reel.ids)) + step
    inside = (others >= 0) & (others < len(reel.ids))
    others *= inside
    near = (reel.videos[others] == reel.videos) & (abs(reel.seconds[others] - reel.seconds) <= seconds + 1e-6)
    return np.asarray(inside & near & reel.proposed.known[others])


def _counterparts(own: Found, rows: Rows, others: Found, frames: Rows) -> Rows:
    """For each of `rows`, the row of `others` whose box is most alike within its one of `frames`, or _NOBODY."""
    partners, best = np.full(len(rows), _NOBODY), np.full(len(rows), _SAME_PERSON_IOU)
    counts = others.counts[frames]
    for place in range(counts.max(initial=0)):
        asking = np.flatnonzero(counts > place)
        offered = others.starts[frames[asking]] + place
        overlap = iou(own.people.boxes[rows[asking]], others.people.boxes[offered])
        better = overlap > best[asking]
        partners[asking[better]], best[asking[better]] = offered[better], overlap[better]
    return partners
