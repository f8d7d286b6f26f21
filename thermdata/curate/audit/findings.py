"""What the audit reports, and how it weighs the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from thermdata.pose import Floats, People, Rows
from thermdata.store.dismissals import Box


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
    box: Box
    """Round the person concerned."""
    dismissed_by: str | None = None


class Likeliest:
    """The likeliest of k possible errors of each of n people, from each ground's (n, k) log odds for them."""

    def __init__(self, grounds: Mapping[str, Floats], prior: ArrayLike) -> None:
        odds = sum(grounds.values(), np.array(prior))
        self.which: Rows = odds.argmax(axis=1)
        self.odds: Floats = odds.max(axis=1)
        self._grounds = grounds

    def reason(self, claim: str, person: int) -> str:
        """A sentence that gives the strongest ground for the claim, and the others that add much to it."""
        odds = {words: each[person, self.which[person]] for words, each in self._grounds.items()}
        strongest, *others = sorted(odds, key=lambda words: -odds[words])
        return f"{claim}: {'; '.join([strongest, *(words for words in others if odds[words] > 1)])}."


def suspicion(odds: float) -> float:
    """From log odds, as all odds here are: evidence adds up, and above 0 an error is the likelier."""
    return round(float(1 / (1 + np.exp(-odds / 3))), 3)
