"""The people of many frames in one set of arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Self, TypeVar

import numpy as np

from thermdata.pose.people import Mask, People, Predictions, Rows

Kind = TypeVar("Kind", People, Predictions)


@dataclass(frozen=True)
class Batch(Generic[Kind]):
    """The p people of n frames, frame after frame."""

    people: Kind
    counts: Rows
    """(n,): how many each frame has."""

    def __getitem__(self, frame: int) -> Kind:
        """A copy of one frame's people."""
        return self.people[self.rows(frame)]

    @cached_property
    def starts(self) -> Rows:
        """(n,): each frame's first row in `people`."""
        return np.asarray(self.counts.cumsum() - self.counts)

    @cached_property
    def frames(self) -> Rows:
        """(p,): each person's frame."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def rows(self, frame: int) -> Rows:
        return np.arange(self.starts[frame], self.starts[frame] + self.counts[frame])

    def only(self, kept: Mask) -> Self:
        """The same frames with fewer people."""
        return type(self)(self.people[kept], np.bincount(self.frames[kept], minlength=len(self.counts)))
