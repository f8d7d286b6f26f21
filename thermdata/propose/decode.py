"""From the network's raw output to people. It is done here, in float64, as bfloat16 would round pixels to fours."""

from math import log

import cv2
import numpy as np

from thermdata.pose import Floats, Predictions
from thermdata.propose.runtime import Candidates, Layout

SAME_PERSON_IOU = 0.7
MOST_PEOPLE = 300


def decode(candidates: Candidates, layout: Layout, min_score: float) -> Predictions:
    """One prediction per person, best first, in the canvas's pixels."""
    if not len(candidates.cells):
        return Predictions.of()
    strides = np.array(layout.strides)[candidates.cells[:, :1]]
    cells = candidates.cells[:, :0:-1]
    reach = _distances(candidates.sides.astype(np.float64))
    boxes = (np.hstack([cells - reach[:, :2], cells + reach[:, 2:]]) + 0.5) * strides
    scores = _sigmoid(candidates.logits.astype(np.float64))

    extents = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    best = np.array(cv2.dnn.NMSBoxes(extents.tolist(), scores.tolist(), min_score, SAME_PERSON_IOU), int)[:MOST_PEOPLE]

    raw = candidates.joints[best].astype(np.float64)
    joints = (cells[best, None] + layout.joint_origin + layout.joint_gain * raw[..., :2]) * strides[best, None]
    return Predictions.of(boxes[best], joints, _sigmoid(raw[..., 2]), scores[best])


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
