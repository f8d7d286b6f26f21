"""What the audit reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from thermdata.pose import Floats, People


class Kind(StrEnum):
    SWAPPED_BODY = "swapped_body"
    SWAPPED_LIMB = "swapped_limb"
    FAR_JOINT = "far_joint"
    DUPLICATE_PERSON = "duplicate_person"
    MISSED_PERSON = "missed_person"
    BOX_MISSES_JOINTS = "box_misses_joints"


@dataclass(frozen=True)
class Finding:
    frame_id: int
    person: int | None
    """The row in the frame's accepted label; None for somebody who is missing from it."""
    kind: Kind
    reason: str
    suspicion: float
    """From 0 to 1, for ranking."""
    joints: tuple[int, ...]
    """The person's joints to highlight."""
    fix: People | None
    """The frame's whole accepted label with this one error put right."""


def because(claim: str, grounds: Mapping[str, Floats], row: int) -> str:
    """A sentence that gives the strongest ground for a claim, and the others that add much to it."""
    strongest, *others = sorted(grounds, key=lambda words: -grounds[words][row])
    return f"{claim}: {'; '.join([strongest, *(words for words in others if grounds[words][row] > 1)])}."
