"""From the network's raw output to people. It is done here, in float64, as bfloat16 would round pixels to fours."""

from dataclasses import replace
from math import log

import cv2
import numpy as np

from thermdata.pose import Floats, Predictions
from thermdata.propose.runtime import Candidates, Layout

SAME_PERSON_IOU = 0.7
MOST_PEOPLE = 300


def decode(candidates: Candidates, layout: Layout) -> Predictions:
    """What each cell says, in the canvas's pixels. About ten cells speak of each person."""
    if not len(candidates.cells):
        return Predictions.of()
    strides = np.array(layout.strides)[candidates.cells[:, :1]]
    cells = candidates.cells[:, :0:-1]
    reach = _distances(candidates.sides.astype(np.float64))
    boxes = (np.hstack([cells - reach[:, :2], cells + reach[:, 2:]]) + 0.5) * strides
    raw = candidates.joints.astype(np.float64)
    joints = (cells[:, None] + layout.joint_origin + layout.joint_gain * raw[..., :2]) * strides[:, None]
    return Predictions.of(boxes, joints, _sigmoid(raw[..., 2]), _sigmoid(candidates.logits.astype(np.float64)))


def best_of_each(votes: Predictions, min_score: float) -> Predictions:
    """One prediction per person, best first."""
    extents = np.hstack([votes.boxes[:, :2], votes.boxes[:, 2:] - votes.boxes[:, :2]])
    best = cv2.dnn.NMSBoxes(extents.tolist(), votes.scores.tolist(), min_score, SAME_PERSON_IOU)
    return votes[np.array(best, int)[:MOST_PEOPLE]]


def cut_to(found: Predictions, size: Floats) -> Predictions:
    """With boxes cut to an image of this (2,) width and height; those left with no area go."""
    inside = replace(found, boxes=found.boxes.clip(0, np.tile(size, 2)))
    return inside[inside.areas > 0]


def lowest_logit(min_score: float) -> float:
    """A little under the logit of `min_score`, as the network may round it."""
    return log(min_score / (1 - min_score)) - 0.1


def _distances(sides: Floats) -> Floats:
    """(n, 4, bins) to (n, 4), in cells: the mean of each distribution."""
    bins = sides.shape[2]
    if bins == 1:
        return sides[..., 0]
    odds = np.exp(sides - sides.max(axis=2, keepdims=True))
    return np.asarray((odds * np.arange(bins)).sum(axis=2) / odds.sum(axis=2))


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
