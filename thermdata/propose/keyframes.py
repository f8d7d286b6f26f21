"""Filling in one person's poses between keyframes, from both sides.

A Kalman filter runs forwards and another backwards, each following the joints by optical flow and correcting them by
the model's prediction. Variances are in units of KS's spread, so they suit people of every size.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from thermdata.pose import Floats, Mask, People, Predictions
from thermdata.pose.boxes import area, centres, extents, share_inside
from thermdata.pose.oks import SPREAD
from thermdata.pose.people import BODY_SHARE_OF_BOX
from thermdata.pose.skeleton import ABSENT, BODY, JOINT_COUNT, MIRROR, OCCLUDED, PARTS, VISIBLE
from thermdata.propose.fusion import same_sides, swapped

Follow = Callable[[Predictions, int, int], Predictions | None]
"""Moves a person from one moment to the next or the previous one, as `flow.follow` does. None across a cut."""

_SPREAD = np.append(SPREAD.clip(SPREAD[BODY].min()), [SPREAD.max()] * 2)
"""A pose is 19 points here: the joints, and two corners of the box. A face is placed no better than a wrist."""

_TOUCHED, _UNTOUCHED, _PREDICTED = 0.005, 0.03, 0.08
"""The variances of a keyframe's joints, and of a confident prediction."""
_STEP, _LOST, _SWING = 0.015, 0.05, 0.05
"""What a step adds to the variance: always, as the flow fails its check, and as a joint moves against the body."""
_OUTLIER = 1.0
"""An estimate that is this many variances from the others counts half."""
_HABIT, _BLUNDER = 0.95, 0.25
"""How much of a correction still holds a frame later, and the squared size from which it is no habit of the model."""
_REPEATED = 0.7
"""The chance that a blunder, or a swap of sides, is repeated a frame later."""
_UNVOUCHED = 0.3
"""How much a keyframe counts that was accepted as it was."""
_SIDES = 0.3
"""By how much a part must fit a sure pose better when swapped."""
_FLAG_VOTE, _OTHER_POSE = 1.5, 0.4
"""A keyframe's vote on a flag, against the model's 1; and the squared change of pose over which it fades."""
_OFF = 0.16
"""The squared error from which a joint has to be dragged."""
_TOO_LOST = 1.5
"""The variance at which a person whom the model doesn't see is given up."""
_FADING, _FADING_IN_DOUBT = 0.12, 2.5


@dataclass(frozen=True)
class Moment:
    """What is known of the person in one frame."""

    size: tuple[int, int]
    keyframe: People | None = None
    """Their pose, if somebody has corrected, added or accepted it."""
    touched: Mask = field(default_factory=lambda: np.zeros(JOINT_COUNT, bool))
    predicted: Predictions | None = None
    gone: bool = False
    """Somebody has said that they aren't there."""
    added: bool = False
    flags: dict[int, int] = field(default_factory=dict)
    """By joint, the visibility that somebody has set without looking at this frame's pose."""


@dataclass(frozen=True)
class Filled:
    person: People
    doubt: Floats
    """(17,): roughly, the chance that each joint has to be dragged."""


@dataclass(frozen=True)
class _Estimate:
    points: Floats
    """(19, 2)"""
    variance: Floats
    """(19,): infinite for a point that has no place."""
    vouched: bool = False
    """Whether it goes back to a keyframe that somebody worked on."""

    @property
    def box(self) -> Floats:
        return self.points[JOINT_COUNT:].ravel()

    @property
    def area(self) -> float:
        return max(BODY_SHARE_OF_BOX * float(area(self.box)), 1)

    def squared(self, offsets: Floats) -> Floats:
        return np.asarray(np.square(offsets).sum(axis=-1) / (self.area * _SPREAD))

    def as_predictions(self) -> Predictions:
        return Predictions.of(self.box, self.points[:JOINT_COUNT], np.isfinite(self.variance[:JOINT_COUNT]))


@dataclass(frozen=True)
class _Habit:
    error: Floats
    """(19, 2): what to add to the prediction."""
    variance: Floats
    """(19,): what to add to its variance, for the part of the keyframes' errors that `error` doesn't mend."""
    swaps: Floats
    """(3,): the chance that each part's sides are swapped, as they were in a keyframe nearby."""


def fill(moments: Sequence[Moment], follow: Follow) -> list[Filled | None]:
    """The person in each of these consecutive frames, or None where they aren't. Keyframes stay as they are."""
    habits, places = _habits(moments), range(len(moments))
    onward, backward = (_filter(moments, habits, order, follow) for order in (places, places[::-1]))
    filled: list[Filled | None] = []
    for place, moment in enumerate(moments):
        expected = [side[place] for side in (onward, backward) if place in side]
        if moment.keyframe:
            filled.append(Filled(moment.keyframe, np.zeros(JOINT_COUNT)))
        elif moment.gone or not (moment.predicted or _is_still_there(expected, moment.size)):
            filled.append(None)
        else:
            filled.append(_finished(_updated(expected, moment, habits[place]), moments, place))
    return filled


def benefit(filled: Sequence[Filled | None], is_keyframe: Sequence[bool]) -> Floats:
    """How much a correction of each frame would help: the joints that it would reach better than any keyframe does.

    A correction fades from frame to frame, and quickly past a doubtful joint.
    """
    doubts = np.array([one.doubt[BODY] if one else np.zeros(BODY.sum()) for one in filled])
    steps = _FADING + _FADING_IN_DOUBT * doubts
    along = steps.cumsum(axis=0) - steps / 2
    reach = np.exp(-abs(along[:, None] - along))
    gains = (reach - reach[np.asarray(is_keyframe, bool)].max(axis=0, initial=0)).clip(0) * (doubts > 0)
    return np.asarray(gains.sum(axis=(1, 2)) * doubts.any(axis=1))


def _filter(moments: Sequence[Moment], habits: Sequence[_Habit], order: range, follow: Follow) -> dict[int, _Estimate]:
    """Where the person is expected in each frame, from those before it in this order alone."""
    expected: dict[int, _Estimate] = {}
    for place, following in pairwise(order):
        moment, prior = moments[place], [expected[place]] if place in expected else []
        if moment.gone or moments[following].gone or not (prior or moment.keyframe or moment.predicted):
            continue
        now = _of_keyframe(moment) if moment.keyframe else _updated(prior, moment, habits[place])
        if moved := follow(now.as_predictions(), place, following):
            expected[following] = _stepped(now, moved)
    return expected


def _stepped(before: _Estimate, moved: Predictions) -> _Estimate:
    points = _points(moved)
    swing = before.squared(points - before.points - (centres(moved.boxes[0]) - centres(before.box)))
    trust = moved.confidence[0]
    # Where the flow fails, as on a plain white back, a joint goes with the body, which is seldom far wrong.
    trust = np.append(trust, [trust.max() / 2] * 2).clip(1 / 3)
    return _Estimate(points, before.variance + _STEP + _LOST * (1 / trust - 1) + _SWING * swing, before.vouched)


def _of_keyframe(moment: Moment) -> _Estimate:
    assert moment.keyframe
    untouched = _UNTOUCHED if _is_vouched(moment) else 2 * _PREDICTED  # It must not outvote a fresh prediction.
    joints = np.where(moment.keyframe.labelled[0], np.where(moment.touched, _TOUCHED, untouched), np.inf)
    return _Estimate(_points(moment.keyframe), np.append(joints, [untouched] * 2), _is_vouched(moment))


def _updated(expected: Sequence[_Estimate], moment: Moment, habit: _Habit) -> _Estimate:
    """What is expected, together with the model's prediction."""
    if not moment.predicted:
        return _fused(expected)
    predicted = moment.predicted
    if vouched := [one for one in expected if one.vouched]:
        # The less sure the guide is, the more it takes to overrule the model's left and right.
        guide = min(vouched, key=_uncertainty)
        needed = _SIDES * (1 + _uncertainty(guide) / _PREDICTED) * (1 - 2 * habit.swaps)
        predicted = swapped(predicted, _sides(guide, predicted) < -needed)
    confidence = np.append(predicted.confidence[0], [predicted.confidence.max()] * 2).clip(0.05)
    return _fused([_Estimate(_points(predicted) + habit.error, _PREDICTED / confidence + habit.variance), *expected])


def _fused(estimates: Sequence[_Estimate]) -> _Estimate:
    """A weighted mean in which outliers count little, since a wrong joint is often far off."""
    points, variances = (np.array([getattr(one, part) for one in estimates]) for part in ("points", "variance"))
    known, squared = np.isfinite(variances).any(axis=0), estimates[0].squared
    weights = precisions = np.where(known, 1 / variances, 1)
    for _ in range(4):
        mean = np.einsum("ep,epx->px", weights / weights.sum(axis=0), points)
        weights = precisions / (1 + squared(points - mean) * precisions / _OUTLIER)
    # Their errors are much alike, so together they are no surer than the surest.
    return _Estimate(mean, np.where(known, 1 / weights.max(axis=0), np.inf), any(one.vouched for one in estimates))


def _sides(guide: _Estimate, predicted: Predictions) -> Floats:
    """(1, 3): below 0 where a part of the prediction fits the guide better when swapped."""
    joints = np.where(np.isfinite(guide.variance)[:, None], guide.points, np.inf)[:JOINT_COUNT]
    return same_sides(predicted.joints, joints, guide.area)


def _habits(moments: Sequence[Moment]) -> list[_Habit]:
    """How the model is likely to err in each frame, going by how the keyframes differ from its predictions."""
    places, shape = np.arange(len(moments)), (len(moments), len(_SPREAD))
    total, weights, swaps = np.zeros((*shape, 2)), np.zeros(shape), np.zeros((len(moments), len(PARTS)))
    blunders = np.zeros(shape)
    for place, moment in enumerate(moments):
        if moment.keyframe and moment.predicted:
            right = _of_keyframe(moment)
            was_swapped = _sides(right, moment.predicted) < -_SIDES / 4
            error = right.points - _points(swapped(moment.predicted, was_swapped))
            lasting = _HABIT ** abs(places - place).clip(1) * (1 if right.vouched else _UNVOUCHED)
            weight = (lasting / (1 - lasting))[:, None] * np.isfinite(right.variance)
            total += (weight / (1 + right.squared(error) / _BLUNDER))[..., None] * error
            weights += weight
            repeated = _REPEATED ** abs(places - place)[:, None] * right.vouched
            blunder = (right.squared(error) - _BLUNDER).clip(0, 1) * np.isfinite(right.variance) / 2
            swaps, blunders = np.maximum(swaps, repeated * was_swapped), np.maximum(blunders, repeated * blunder)
    return list(map(_Habit, total / (1 + weights)[..., None], blunders, swaps))


def _is_still_there(expected: Sequence[_Estimate], size: tuple[int, int]) -> bool:
    """Of a person whom the model missed: they are between two sightings, or followed from a keyframe."""
    alive = [one for one in expected if share_inside(one.box, np.append([0, 0], size)) > 0.5]
    return len(alive) == 2 or any(one.vouched and _uncertainty(one) < _TOO_LOST for one in alive)


def _finished(estimate: _Estimate, moments: Sequence[Moment], place: int) -> Filled | None:
    size, joints, variance = moments[place].size, estimate.points[:JOINT_COUNT], estimate.variance[:JOINT_COUNT]
    box = estimate.box.clip(0, size * 2)
    if (extents(box) < 2).any():
        return None
    placed = np.isfinite(variance)
    flags = np.where(placed & _inside(joints, size), _voted_flags(estimate, moments, place), ABSENT)
    keyframes = [(abs(other - place), one.keyframe) for other, one in enumerate(moments) if one.keyframe]
    crowd = min(keyframes, key=lambda pair: pair[0])[1].crowd if keyframes else False
    person = People.of(box, joints * placed[:, None], flags, crowd=crowd)
    return Filled(person, np.exp(-_OFF / variance) * person.labelled[0])


def _voted_flags(estimate: _Estimate, moments: Sequence[Moment], place: int) -> np.ndarray:
    """(17,): the visibility that nearby predictions and the keyframes vote for. A flag holds while the pose does."""
    votes, joints = np.zeros((JOINT_COUNT, 3)), np.arange(JOINT_COUNT)
    votes[:, VISIBLE] = np.spacing(1)
    for joint, flag in moments[place].flags.items():
        votes[joint, flag] = np.inf
    for other, moment in enumerate(moments):
        if keyframe := moment.keyframe:
            known, offsets = keyframe.labelled[0] & BODY, _points(keyframe) - estimate.points
            change = np.zeros(JOINT_COUNT)
            if known.any():
                change = (
                    estimate.squared(offsets - np.median(offsets[:JOINT_COUNT][known], axis=0))[:JOINT_COUNT] * known
                )
                change = (change + change.take(MIRROR)) / 4 + change[known].mean() / 2
            weight = _FLAG_VOTE * _HABIT ** abs(other - place) * np.exp(-change / _OTHER_POSE)
            weight *= _inside(keyframe.joints[0], moment.size) * (1 if _is_vouched(moment) else _UNVOUCHED)
            votes[joints, keyframe.visibility[0]] += weight
        elif moment.predicted and abs(other - place) <= 1:
            votes[joints, np.where(moment.predicted.hidden[0], OCCLUDED, VISIBLE)] += 1 / 3
    return np.asarray(votes.argmax(axis=1))


def _is_vouched(moment: Moment) -> bool:
    return moment.added or bool(moment.touched.any())


def _uncertainty(estimate: _Estimate) -> float:
    return float(np.median(estimate.variance[np.isfinite(estimate.variance)]))


def _inside(joints: Floats, size: tuple[int, int]) -> Mask:
    return np.asarray(((joints >= 0) & (joints <= size)).all(axis=-1))


def _points(person: People | Predictions) -> Floats:
    return np.vstack([person.joints[0], person.boxes.reshape(2, 2)])
