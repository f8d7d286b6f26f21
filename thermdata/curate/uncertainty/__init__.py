"""How much to doubt a proposal, where there is no label to score it against. It is not an OKS."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np

from thermdata.curate.uncertainty import signs
from thermdata.curate.uncertainty.signs import REACH
from thermdata.pose import Floats
from thermdata.store import LABELLED, Frame, Project
from thermdata.store.series import FrameSeries

NOTABLE = 0.15

_REASONS = ("differs when mirrored", "jumps between frames", "implausible limbs", "a person vanishes")
_WEIGHTS = np.array([0.9, 0.4, 0.7, 0.8])


@dataclass(slots=True)
class Uncertainty:
    """Every figure runs from 0, no sign of trouble, to 1. Each sign is that of the frame's worst person."""

    value: float
    flip: float | None
    """None until the flipped pass has been run."""
    jump: float
    limbs: float
    vanished: float
    reason: str
    """The strongest sign, in a few words."""


def uncertainties(project: Project, frames: Sequence[Frame]) -> dict[int, Uncertainty]:
    """By frame id, for those of the frames that have a proposal and no label that counts. Runs no model."""
    frames = [frame for frame in frames if frame.proposal_id and frame.state not in LABELLED]
    series = project.series.read(frames, REACH)
    rows = np.flatnonzero(np.isin(series.ids, [frame.id for frame in frames]))
    figures = Signs(series).frames[rows]
    columns = series.ids[rows].tolist(), combined(figures).tolist(), figures.tolist(), reasons(figures)
    return {
        frame_id: Uncertainty(value, None if isnan(flip) else flip, jump, limbs, vanished, reason)
        for frame_id, value, (flip, jump, limbs, vanished), reason in zip(*columns, strict=True)
    }


class Signs:
    """The signs of a series' proposals. Columns are flip, which is NaN until measured, jump, limbs and vanished."""

    def __init__(self, series: FrameSeries) -> None:
        proposed, (flip, self.only_in_mirror) = series.proposed, signs.flip(series)
        self.people = np.column_stack([flip, signs.jump(series), signs.limbs(proposed.people), np.zeros(len(flip))])
        """(p, 4)."""
        flip, jump, limbs = (signs.highest(sign, proposed.frames, len(series.ids)) for sign in self.people.T[:3])
        flip = np.where(series.has_flip, np.maximum(flip, self.only_in_mirror), np.nan)
        self.settled = signs.settled(series)
        self.frames = np.column_stack([flip, jump, limbs, signs.vanished(series, self.settled)])
        """(n, 4)."""


def combined(figures: Floats) -> Floats:
    """(k,): the uncertainty from (k, 4) signs, each taken as an independent chance that the proposal is wrong."""
    return np.asarray(1 - np.nanprod(1 - _WEIGHTS * figures, axis=1))


def reasons(figures: Floats) -> list[str]:
    """The strongest of each row's signs, in words."""
    strongest = np.nanargmax(_WEIGHTS * figures, axis=1).tolist()
    notable = (combined(figures) >= NOTABLE).tolist()
    return [_REASONS[sign] if shown else "little doubt" for sign, shown in zip(strongest, notable, strict=True)]
