"""How much to doubt a proposal, where there is no label to score it against. It is not an OKS."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from thermdata.curate.uncertainty import signs
from thermdata.curate.uncertainty.signs import REACH
from thermdata.pose import Floats
from thermdata.store import LABELLED, Frame, Project
from thermdata.store.opinions import Reel

__all__ = ["NOTABLE", "REACH", "Doubts", "Uncertainty", "combined", "reasons", "uncertainties"]

NOTABLE = 0.15

_REASONS = ("differs when mirrored", "jumps between frames", "implausible limbs", "a person vanishes")
_WEIGHTS = np.array([0.9, 0.4, 0.7, 0.8])


@dataclass(frozen=True, slots=True)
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
    if not frames:
        return {}
    reel = project.opinions.reel(frames, REACH)
    rows = np.flatnonzero(np.isin(reel.ids, [frame.id for frame in frames]))
    doubts = Doubts.of(reel)
    figures = doubts.frames[rows]
    columns = reel.ids[rows].tolist(), combined(figures).tolist(), figures.tolist(), reasons(figures)
    return {
        frame_id: Uncertainty(value, None if np.isnan(flip) else flip, jump, limbs, vanished, reason)
        for frame_id, value, (flip, jump, limbs, vanished), reason in zip(*columns, strict=True)
    }


@dataclass(frozen=True)
class Doubts:
    """Columns are flip, which is NaN until measured, jump, limbs and vanished."""

    people: Floats
    """(p, 4), for the people proposed in a reel."""
    frames: Floats
    """(n, 4)."""

    @classmethod
    def of(cls, reel: Reel) -> Self:
        found = reel.proposed
        own = signs.flip(reel), signs.jump(reel), signs.limbs(found.people)
        flip, jump, limbs = (signs.highest(sign, found.frames, len(reel.ids)) for sign in own)
        flip = np.where(reel.flipped.known, np.maximum(flip, signs.only_in_mirror(reel)), np.nan)
        return cls(
            people=np.column_stack([*own, np.zeros(len(found.people))]),
            frames=np.column_stack([flip, jump, limbs, signs.vanished(reel)]),
        )


def combined(figures: Floats) -> Floats:
    """(k,), of (k, 4) signs, each taken as a chance of its own that the proposal is wrong."""
    return np.asarray(1 - np.nanprod(1 - _WEIGHTS * figures, axis=1))


def reasons(figures: Floats) -> list[str]:
    strongest = np.nanargmax(_WEIGHTS * figures, axis=1).tolist()
    notable = (combined(figures) >= NOTABLE).tolist()
    return [_REASONS[sign] if shown else "little doubt" for sign, shown in zip(strongest, notable, strict=True)]
