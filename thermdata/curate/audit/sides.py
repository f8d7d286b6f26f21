"""Left and right swapped, in a whole body or in one pair of limbs."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from thermdata.curate.audit import anatomy
from thermdata.curate.audit.anatomy import ANKLES, EARS, ELBOWS, EYES, HIPS, KNEES, SHOULDERS, WRISTS
from thermdata.curate.audit.bodies import Mask, Rows
from thermdata.curate.audit.evidence import Evidence
from thermdata.curate.audit.findings import Finding, Kind, because
from thermdata.curate.audit.witness import Witness
from thermdata.pose import Floats
from thermdata.pose.skeleton import MIRROR


class _Swap(NamedTuple):
    where: str
    pairs: tuple[int, ...]
    prior: float
    """The log odds of it in a label, before any evidence."""
    slip: float
    """How often a model makes it."""


_SWAPS = (
    _Swap("in the whole body", tuple(range(len(anatomy.PAIRS))), -2, 0.004),
    _Swap("below the head", (SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES), -4, 0.002),
    _Swap("in the head", (EYES, EARS), -5, 0.01),
    _Swap("in the arms", (SHOULDERS, ELBOWS, WRISTS), -3, 0.003),
    _Swap("in the elbows and wrists", (ELBOWS, WRISTS), -2.5, 0.004),
    _Swap("in the legs", (HIPS, KNEES, ANKLES), -3, 0.006),
    _Swap("in the knees and ankles", (KNEES, ANKLES), -3, 0.05),
    _Swap("in the wrists", (WRISTS,), -4, 0.005),
    _Swap("in the ankles", (ANKLES,), -4, 0.01),
    _Swap("in the elbows", (ELBOWS,), -7, 0.001),
    _Swap("in the knees", (KNEES,), -7, 0.001),
    _Swap("in the shoulders", (SHOULDERS,), -9, 0.001),
    _Swap("in the hips", (HIPS,), -9, 0.001),
)
_PAIRS = np.array([np.isin(range(len(anatomy.PAIRS)), swap.pairs) for swap in _SWAPS])
_JOINTS = np.hstack([np.zeros((len(_SWAPS), 1), np.bool_), _PAIRS.repeat(2, axis=1)])


@dataclass(frozen=True)
class Swaps:
    """The likeliest swap of each of n people."""

    evidence: Evidence
    which: Rows
    odds: Floats
    grounds: dict[str, Floats]

    def finding(self, person: int) -> Finding:
        swap, joints = _SWAPS[self.which[person]], np.flatnonzero(_JOINTS[self.which[person]])
        fix, row = self.evidence.locate(person)
        shown = joints[fix.labelled[row, joints]]
        for values in (fix.joints, fix.visibility):
            values[row, joints] = values[row, np.take(MIRROR, joints)]
        kind = Kind.SWAPPED_BODY if {SHOULDERS, HIPS} <= set(swap.pairs) else Kind.SWAPPED_LIMB
        reason = because(f"Left and right seem swapped {swap.where}", self.grounds, person)
        return self.evidence.finding(person, kind, reason, self.odds[person], shown, fix)


def weigh_swaps(evidence: Evidence) -> Swaps:
    bodies = evidence.labelled
    sides, assisted = anatomy.leftwards(bodies), evidence.frames.assisted[bodies.frames]
    one, other = np.transpose([*anatomy.ALIKE])
    twists = -(sides[:, one] * sides[:, other].conj()).real * [*anatomy.ALIKE.values()]
    proposal, before, after = map(_testimony, (evidence.proposal, evidence.before, evidence.after))
    # Limbs swing back within two frames, but a body doesn't turn round, so those frames settle which of two is wrong.
    further = sum(_testimony(witness) for pair in evidence.further for witness in pair) * _PAIRS.all(axis=1)
    grounds = {
        "the model has them the other way round": proposal,
        "they are the other way round in the neighbouring frames": 0.8 * (before + after) + 0.6 * further,
        "as labelled, the body is twisted": twists @ (_PAIRS[:, one] != _PAIRS[:, other]).T,
        "they don't fit the way the face is turned": anatomy.against_face(bodies, evidence.people, sides, assisted)
        @ _PAIRS.T,
    }
    odds = sum(grounds.values(), np.array([swap.prior for swap in _SWAPS]))
    which, rows = odds.argmax(axis=1), np.arange(len(odds))
    return Swaps(evidence, which, odds[rows, which], {words: each[rows, which] for words, each in grounds.items()})


def _testimony(witness: Witness) -> Floats:
    """(n, swaps): the log odds for each, allowing that the witness may have made any of the swaps itself."""
    patterns, chances = _disagreements()
    votes = witness.for_swapping()
    fits = (votes[:, 1::2] + votes[:, 2::2]) @ patterns.T
    likelihoods = np.log(np.exp((fits - fits.max(axis=1, keepdims=True)).clip(-30)) @ chances)
    trust = (witness.trust * abs(votes)) @ _JOINTS.T / (abs(votes) @ _JOINTS.T + 1e-9)
    return np.asarray(trust * (likelihoods[:, 1:] - likelihoods[:, :1]))


@cache
def _disagreements() -> tuple[Mask, Floats]:
    """The p sets of pairs in which label and witness can differ, (p, 8), and their chances, (p, 1 + swaps), given a
    right label and given each swap."""
    made = np.vstack([np.zeros_like(_PAIRS[:1]), _PAIRS])
    patterns, which = np.unique((made[:, None] ^ made).reshape(-1, made.shape[1]), axis=0, return_inverse=True)
    chances = np.zeros((len(patterns), len(made)))
    for label, by_witness in enumerate(which.reshape(len(made), -1)):
        chances[by_witness, label] = [1, *(swap.slip for swap in _SWAPS)]
    return patterns, chances
