"""A frame's label against a model's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from thermdata.curate.precision import LOWEST_SCORE
from thermdata.pose import CONFIDENT, Floats, Mask, People, Predictions, Rows
from thermdata.pose.boxes import share_inside
from thermdata.pose.oks import UNMATCHED, known_mean, match
from thermdata.pose.people import BODY_SHARE_OF_BOX
from thermdata.pose.skeleton import BODY, JOINTS

AREA = f"a person's area is {BODY_SHARE_OF_BOX} × their box"
CONVENTION = (
    f"People are matched one to one at confidence {CONFIDENT}, and a missed person counts as 0; "
    f"mAP uses predictions down to {LOWEST_SCORE}; {AREA}."
)

_MOSTLY = 0.5


class Basis(StrEnum):
    """How far a score can be trusted, the most flattering first."""

    TRAINED_ON = "trained on"
    """The model learned from this frame."""
    TRAINED_NEARBY = "trained nearby"
    """It learned from other frames of the same group, with no gap of time blocks between."""
    LEAKED = "leaked"
    """The same footage is on the other side of a split, or was when the model trained."""
    ASSISTED = "assisted"
    """The label began from this model's proposal, or the labelling model's."""
    OTHER_MODEL = "other model"
    """It began from another model's proposal, which favours that model and those like it."""
    IMPORTED = "imported"
    """It was made elsewhere, so how is unknown."""
    UNKNOWN = "unknown"
    """Nothing records how it was made."""
    BLIND = "blind"
    """It was made here with no proposal in sight."""


LEARNT = {Basis.TRAINED_ON, Basis.TRAINED_NEARBY, Basis.LEAKED}
"""The bases on which a score measures memory."""


@dataclass(frozen=True)
class FrameScore:
    """Rows are the label's n people. Boxes alone and crowds aren't scored: their figures are NaN."""

    similarity: Floats
    """(n, 17): each joint's KS; 0 throughout for a missed person; NaN where the joint isn't labelled."""
    partners: Rows
    """(n,): each person's row in `predictions`, or UNMATCHED."""
    predictions: Predictions
    """The m predictions that were confident enough to be matched."""
    false: Mask
    """(m,): the predictions of people who aren't there."""

    @property
    def person_oks(self) -> Floats:
        return known_mean(self.similarity)

    @property
    def person_body_oks(self) -> Floats:
        return known_mean(self.similarity[:, BODY])

    @property
    def person_worst_joints(self) -> list[str | None]:
        """None for a person who was missed or isn't scored."""
        found = self.partners != UNMATCHED
        return [JOINTS[np.nanargmin(row)] if ok else None for row, ok in zip(self.similarity, found, strict=True)]

    @property
    def missed(self) -> Mask:
        return np.asarray((self.partners == UNMATCHED) & ~np.isnan(self.similarity).all(axis=1))

    @property
    def oks(self) -> float | None:
        """The mean over the frame's people; None when it has none to score."""
        return mean(self.person_oks)

    @property
    def body_oks(self) -> float | None:
        return mean(self.person_body_oks)

    @property
    def worst_joint(self) -> str | None:
        found = self.similarity[self.partners != UNMATCHED]
        return JOINTS[np.nanargmin(found) % len(JOINTS)] if len(found) else None


@dataclass(frozen=True)
class Summary:
    """Means over people; None where there is nobody to take them over."""

    oks: float | None
    body_oks: float | None
    joints: dict[str, float | None]
    """The mean KS of each joint."""
    joint_counts: dict[str, int]
    """How many people have each joint labelled."""


def summarise(similarity: Floats) -> Summary:
    """Of (n, 17) KS values."""
    joints = {name: mean(column) for name, column in zip(JOINTS, similarity.T, strict=True)}
    counts = dict(zip(JOINTS, (~np.isnan(similarity)).sum(axis=0).tolist(), strict=True))
    return Summary(mean(known_mean(similarity)), mean(known_mean(similarity[:, BODY])), joints, counts)


def score_frame(label: People, predictions: Predictions) -> FrameScore:
    predictions = predictions.confident()
    partners, similarity = match(label, predictions.joints)
    false = np.asarray((share_inside(predictions.boxes[:, None], label.boxes[~label.posed]) <= _MOSTLY).all(axis=1))
    false[partners[partners != UNMATCHED]] = False
    return FrameScore(similarity, partners, predictions, false)


def penalised_oks(scores: Sequence[FrameScore]) -> float:
    """What models are chosen by: the mean OKS, with each false detection counted as one more person at 0."""
    return mean(np.concatenate([np.append(one.person_oks, np.zeros(one.false.sum())) for one in scores])) or 0.0


def mean(values: Floats) -> float | None:
    """The mean of the values that are known, if any is."""
    result = float(known_mean(values))
    return None if np.isnan(result) else result
