"""Decoding the network's raw output. It is done in float64, as bfloat16 would round pixels to fours."""

from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats, Predictions


@dataclass(frozen=True)
class Layout:
    """What it takes to feed a checkpoint's network and read its output."""

    image_size: int
    strides: list[int]
    """Pixels per grid cell, for each level of the head."""
    joint_gain: float = 2
    joint_origin: float = 0
    """A joint lies at (cell + joint_origin + joint_gain × output) × stride."""
    labelling: bool = False
    """A labelling model is never scored, so it needn't find just what `YOLO.predict` does."""


class Candidates(NamedTuple):
    """The n grid cells that may hold a person, and the network's raw output there."""

    cells: NDArray[np.int64]
    """(n, 3): level, row, column."""
    logits: NDArray[np.float32]
    """(n,)"""
    sides: NDArray[np.float32]
    """(n, 4, bins): logits over the distance to the left, top, right and bottom; with one bin, the distance."""
    joints: NDArray[np.float32]
    """(n, 17, 3): x, y and the logit of the confidence."""


def decode(candidates: Candidates, layout: Layout) -> Predictions:
    """One prediction for each grid cell, in the canvas's pixels. About ten cells see each person."""
    strides = np.array(layout.strides)[candidates.cells[:, :1]]
    cells = candidates.cells[:, :0:-1]
    reach = _distances(candidates.sides.astype(np.float64))
    boxes = (np.hstack([cells - reach[:, :2], cells + reach[:, 2:]]) + 0.5) * strides
    raw = candidates.joints.astype(np.float64)
    joints = (cells[:, None] + layout.joint_origin + layout.joint_gain * raw[..., :2]) * strides[:, None]
    return Predictions.of(boxes, joints, _sigmoid(raw[..., 2]), _sigmoid(candidates.logits.astype(np.float64)))


def lowest_logit(min_score: float) -> float:
    """A little under the logit of `min_score`, as the network may round it."""
    return log(min_score / (1 - min_score)) - 0.1


def _distances(sides: Floats) -> Floats:
    """(n, 4, bins) to (n, 4), in cells: the mean of each distribution."""
    if (bins := sides.shape[2]) == 1:
        return sides[..., 0]
    odds = np.exp(sides - sides.max(axis=2, keepdims=True))
    return np.asarray((odds * np.arange(bins)).sum(axis=2) / odds.sum(axis=2))


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
