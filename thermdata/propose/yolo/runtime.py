"""What a runtime takes and gives, whichever library runs the network."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from thermdata.propose.views import Pixels


class Runtime(Protocol):
    device: str
    on_gpu: bool
    layout: "Layout"

    def run(self, canvases: Iterable[Pixels], lowest_logit: float) -> Iterator["Candidates"]:
        """The candidates on each (h, w, 3) RGB canvas, in order."""


@dataclass(frozen=True)
class Layout:
    """What it takes to feed a checkpoint's network and read its output."""

    image_size: int
    strides: list[int]
    """Pixels per grid cell, for each level of the head."""
    joint_gain: float = 2
    joint_origin: float = 0
    """A joint lies at (cell + joint_origin + joint_gain × output) × stride."""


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
