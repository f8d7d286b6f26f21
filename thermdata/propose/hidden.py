"""Estimating which body joints are hidden, by logistic regression on the geometry of a frame's poses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from thermdata.pose import Floats, Mask, People, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import iou
from thermdata.pose.skeleton import BODY, JOINT_COUNT, LIMBS, MIRROR, OCCLUDED

PRIOR = (0, 0, 4.31, -1.13, 0.98, 1.94, 1.23, 1.7, 2.12, 0.94, -4.25, -4.06, -3.99, -4.72, -3.75, -3.51)
"""Fitted on simulated poses by benchmarks/hidden.py. It has no use for confidence, which the simulator lacks."""

_VISIBLE_FLAGGED = 0.03
"""The share of the visible joints that a fit may flag, among those that it is fitted on."""
_LEAST_ODDS = 0.25
_PULL_TO_PRIOR = 3
_SIDE = np.where(np.arange(JOINT_COUNT) % 2, 1, -1)
_KIND = np.eye(9)[(np.arange(JOINT_COUNT) + 1) // 2, 3:]
_BONES = np.array([(0, 5), (0, 6), (5, 12), (6, 11), *LIMBS[:12]]).T


def with_hidden(people: Predictions, coefficients: Sequence[float] | None = None) -> Predictions:
    """One frame's people, with `hidden` estimated by a project's own `fit_hidden` or else by the prior."""
    if not len(people):
        return people
    return replace(people, hidden=(_features(people) @ (coefficients or PRIOR) > 0) & BODY)


def fit_hidden(frames: Sequence[tuple[Predictions, People]], prior: Sequence[float] | None = None) -> list[float]:
    """Coefficients that flag predicted joints as the labels do. They stay near the prior while labels are few."""
    start = np.array(PRIOR if prior is None else prior)
    tables = [_table(*frame) for frame in frames]
    if not any(len(hidden) for _, hidden in tables):
        return list(start.tolist())
    features, hidden = map(np.concatenate, zip(*tables, strict=True))

    from scipy.optimize import minimize
    from scipy.special import expit

    def cost(weights: Floats) -> tuple[float, Floats]:
        logits, pull = features @ weights, _PULL_TO_PRIOR * (weights - start)
        value = (np.logaddexp(0, logits) - hidden * logits).sum() + pull @ (weights - start) / 2
        return value, (expit(logits) - hidden) @ features + pull

    weights = minimize(cost, start, jac=True, method="L-BFGS-B").x
    visible = features[~hidden] @ weights
    cut = max(np.quantile(visible, 1 - _VISIBLE_FLAGGED) if len(visible) else 0, np.log(_LEAST_ODDS))
    weights[-_KIND.shape[1] :] -= cut
    return list(weights.tolist())


def _table(found: Predictions, label: People) -> tuple[Floats, Mask]:
    """The features of each labelled body joint that was found, and whether it is hidden."""
    rows, columns = assign(iou(label.boxes[:, None], found.boxes), 0.4)
    known = label.labelled[rows] & BODY
    return _features(found)[columns][known], (label.visibility[rows] == OCCLUDED)[known]


def _features(people: Predictions) -> Floats:
    """(n, 17, 16). Lengths are in torsos, and a left joint has the features of its mirror image."""
    joints, size = people.joints, np.sqrt(people.areas) + 1
    neck, pelvis = (joints[:, pair].mean(axis=1, keepdims=True) for pair in np.s_[5:7, 11:13])
    length = np.linalg.norm(neck - pelvis, axis=2) + 0.05 * size[:, None]
    across = (joints * (neck - pelvis)[..., ::-1] * (-1, 1)).sum(axis=2) / length**2
    facing = np.tanh(((across[:, 0] + across[:, 1:3].mean(axis=1)) / 2 - across[:, 3:5].mean(axis=1)) / 0.08)
    far_side = facing[:, None] * _SIDE
    side_on = 1 - np.minimum(abs(across[:, 5:6] - across[:, 6:7]), 1)
    on_torso = _near(_to_segment(joints, neck, pelvis) / length, 0.35)
    on_twin = _near(np.linalg.norm(joints - joints[:, MIRROR], axis=2) / length, 0.3)
    covered = np.zeros(on_twin.shape)
    feet = people.boxes[:, 3]
    behind, before = np.nonzero((feet[:, None] < feet) & (iou(people.boxes[:, None], people.boxes) > 0))
    starts, ends = (joints[before][:, None, bones] for bones in _BONES)
    distances = _to_segment(joints[behind, :, None], starts, ends).min(axis=2)
    np.maximum.at(covered, behind, _near(distances / size[before, None], 0.12))
    sure = people.confidence.clip(1e-3, 1 - 1e-3)
    doubt = np.log((1 - sure) / sure)
    own = side_on, on_torso, on_twin
    columns = doubt / 3, np.tanh(doubt - doubt[:, MIRROR]), covered, far_side, *own, *(far_side * one for one in own)
    kinds = np.broadcast_to(_KIND, (len(people), *_KIND.shape))
    return np.dstack([*np.broadcast_arrays(*columns), kinds])


def _near(distances: Floats, reach: float) -> Floats:
    return np.asarray(np.exp(-np.square(distances / reach)))


def _to_segment(points: Floats, starts: Floats, ends: Floats) -> Floats:
    way, offsets = ((ends - starts) @ (1, 1j), (points - starts) @ (1, 1j))
    along = ((offsets * way.conj()).real / (abs(way) ** 2 + 1e-6)).clip(0, 1)
    return np.asarray(abs(offsets - along * way))
