"""How much to doubt a proposal, where there is no label to score it against. It is not an OKS."""

from collections.abc import Sequence
from dataclasses import dataclass

from thermdata.store import LABELLED, Frame, Project

REACH = 5
"""A frame's uncertainty depends only on the frames of its recording that are up to this many places from it."""


@dataclass(frozen=True, slots=True)
class Uncertainty:
    """Every figure runs from 0, no sign of trouble, to 1."""

    value: float
    flip: float | None
    """None until the flipped pass has been run."""
    jump: float
    limbs: float
    vanished: float
    reason: str


def uncertainties(project: Project, frames: Sequence[Frame]) -> dict[int, Uncertainty]:
    """By frame id, for those of the frames that have a proposal and no label that counts."""
    return {f.id: Uncertainty(0, None, 0, 0, 0, "") for f in frames if f.proposal_id and f.state not in LABELLED}
