"""Left and right swapped, in a whole body or in one pair of limbs."""

from functools import cache
from typing import NamedTuple

import numpy as np

from thermdata.curate.audit import anatomy
from thermdata.curate.audit.anatomy import ANKLES, EARS, ELBOWS, EYES, HIPS, KNEES, SHOULDERS, WRISTS
from thermdata.curate.audit.evidence import Evidence
from thermdata.curate.audit.findings import Finding, Kind, Likeliest
from thermdata.curate.audit.reference import Reference
from thermdata.pose import Floats, Mask
from thermdata.pose.skeleton import MIRROR


class _Swap(NamedTuple):
    where: str
    pairs: tuple[int, ...]
    prior: float
    """The log odds of it in a label, before any evidence."""
    model_rate: float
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
_UNCROSSES = _PAIRS[:, SHOULDERS] != _PAIRS[:, HIPS]
_LASTING_FROM = 4
"""The log odds, summed over the neighbouring frames, from which crossed hips are more than jitter."""
_SURE = 2


def swap_finding(evidence: Evidence, swaps: Likeliest, person: int) -> Finding:
    swap, joints = _SWAPS[swaps.which[person]], np.flatnonzero(_JOINTS[swaps.which[person]])
    fix, row = evidence.locate(person)
    shown = joints[fix.labelled[row, joints]]
    for values in (fix.joints, fix.visibility):
        values[row, joints] = values[row, np.take(MIRROR, joints)]
    kind = Kind.SWAPPED_BODY if {SHOULDERS, HIPS} <= set(swap.pairs) else Kind.SWAPPED_LIMB
    reason = swaps.reason(f"Left and right seem swapped {swap.where}", person)
    return evidence.finding(person, kind, reason, swaps.odds[person], shown, fix)


def weigh_swaps(evidence: Evidence) -> Likeliest:
    """Each person's likeliest swap."""
    sides = anatomy.left_directions(evidence)
    one, other = np.transpose([*anatomy.ALIKE])
    twists = -(sides[:, one] * sides[:, other].conj()).real * [*anatomy.ALIKE.values()]
    near = np.array([*map(_swap_odds, (evidence.before, evidence.after, *evidence.further))])
    lasting, credit = _crossed_hips(evidence, twists[:, [*anatomy.ALIKE].index((SHOULDERS, HIPS))], near)
    before, after = near[:2] * np.where((near[:2] < 0) & _UNCROSSES, credit[..., None], 1)
    # Limbs swing back within two frames, but a body doesn't turn round, so those frames settle which of two is wrong.
    further = near[2:].sum(axis=0) * _PAIRS.all(axis=1)
    grounds = {
        "the model has them the other way round": _swap_odds(evidence.proposal),
        "they are the other way round in the neighbouring frames": 0.8 * (before + after) + 0.6 * further,
        "as labelled, the body is twisted": twists @ (_PAIRS[:, one] != _PAIRS[:, other]).T,
        "the hips cross against the shoulders, frame after frame": 0.5 * lasting[:, None] * _UNCROSSES,
        "they don't fit the way the face is turned": anatomy.face_conflict(evidence, sides) @ _PAIRS.T,
    }
    return Likeliest(grounds, [swap.prior for swap in _SWAPS])


def _crossed_hips(evidence: Evidence, own: Floats, near: Floats) -> tuple[Floats, Floats]:
    """Compare each person's log odds that their hips cross against their shoulders with those in the frames around.

    `near` is their log odds for each swap. Returns the (n,) log odds that a lasting crossing adds, and the (2, n)
    weights of the frames before and after where they agree with the label. One that is crossed too may be a copy, and
    has none. One that isn't makes the crossing likelier jitter.
    """
    shared = np.minimum(own, own[evidence.partners]) * (evidence.partners >= 0)
    # One that has the limbs the other way round is where the crossing begins or ends, and no sign of jitter.
    edges = (shared < 0) & (near[..., _UNCROSSES].max(axis=-1) > _SURE)
    shared[edges] = 0
    lasts = (shared >= 0).all(axis=0) & (((shared > 0) | edges).sum(axis=0) >= 2) & (shared.sum(axis=0) > _LASTING_FROM)
    return shared.sum(axis=0) * lasts, np.select([lasts & (shared[:2] > 0), (own > 0) & (shared[:2] < 0)], [0, 1.4], 1)


def _swap_odds(reference: Reference) -> Floats:
    """(n, swaps): the log odds for each, allowing that the reference may have made any of the swaps itself."""
    patterns, chances = _disagreements()
    votes = reference.swap_odds()
    fits = (votes[:, 1::2] + votes[:, 2::2]) @ patterns.T
    likelihoods = np.log(np.exp((fits - fits.max(axis=1, keepdims=True)).clip(-30)) @ chances)
    trust = (reference.trust * abs(votes)) @ _JOINTS.T / (abs(votes) @ _JOINTS.T + 1e-9)
    return np.asarray(trust * (likelihoods[:, 1:] - likelihoods[:, :1]))


@cache
def _disagreements() -> tuple[Mask, Floats]:
    """The p sets of pairs in which label and reference can differ, (p, 8), and their chances, (p, 1 + swaps), given a
    right label and given each swap."""
    made = np.vstack([np.zeros_like(_PAIRS[:1]), _PAIRS])
    patterns, which = np.unique((made[:, None] ^ made).reshape(-1, made.shape[1]), axis=0, return_inverse=True)
    chances = np.zeros((len(patterns), len(made)))
    for label, by_reference in enumerate(which.reshape(len(made), -1)):
        chances[by_reference, label] = [1, *(swap.model_rate for swap in _SWAPS)]
    return patterns, chances
