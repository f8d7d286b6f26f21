"""Smoothing tracked poses through time, without lag."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from thermdata.pose import CONFIDENT, Floats, Predictions
from thermdata.pose.boxes import extents
from thermdata.propose.views import Pixels, cut_to, size_of

REACH = 0.15
"""Seconds on each side of a frame that count. Longer is calmer, but takes the swing out of a stride."""

_SPREAD = 0.08
_MOST_FRAMES = 32
"""On each side, which bounds the memory whatever a file's times are."""
_LEAST_CONFIDENCE = 0.05
_STIFFNESS = 1e-4
"""Keeps a line level where there is too little to fit its slope to."""


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    image: Pixels
    source: str
    index: int
    time: float | None
    people: Predictions
    shot: int
    """It changes at each cut, across which nothing is smoothed."""


def smoothed(frames: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
    """Put each track on a line that is fitted to the frames around. Frames with no time stay as they are.

    Somebody who is missed for a moment is filled in, and somebody who shows only for a moment is dropped.
    """
    before, ahead = deque[TrackedFrame](maxlen=_MOST_FRAMES), deque[TrackedFrame]()
    for newest in chain(frames, [None]):
        while ahead and (newest is None or not _near(ahead[0], newest) or len(ahead) > _MOST_FRAMES):
            frame = ahead.popleft()
            around = [other for other in (*before, *ahead) if _near(frame, other)]
            yield replace(frame, people=_smooth(frame, around)) if around else frame
            before.append(frame)
        if newest:
            ahead.append(newest)


def _near(frame: TrackedFrame, other: TrackedFrame) -> bool:
    if frame.time is None or other.time is None or frame.shot != other.shot:
        return False
    return abs(other.time - frame.time) <= REACH


def _smooth(frame: TrackedFrame, around: Sequence[TrackedFrame]) -> Predictions:
    window = [frame, *around]
    seen, counts = Predictions.joined([one.people for one in window]), [len(one.people) for one in window]
    offsets = np.array([one.time for one in window], float) - (frame.time or 0)
    closeness = np.exp(-np.square(offsets / _SPREAD) / 2)
    times, weights = np.repeat(offsets, counts), np.repeat(closeness / closeness.sum(), counts) * seen.scores
    people = [Predictions.of()]
    for track in np.unique(seen.tracks):
        rows = seen.tracks == track
        own, when, weight = seen[rows], times[rows], weights[rows, None]
        if weight.sum() >= CONFIDENT and when.min() <= 0 <= when.max():
            box = _line_at_zero(when, own.boxes[:, None], weight)
            joints = _line_at_zero(when, own.joints, weight * (own.confidence + _LEAST_CONFIDENCE))
            confidence = np.average(own.confidence, axis=0, weights=weight[:, 0])
            people.append(Predictions.of(box, joints, confidence, weight.sum(), tracks=track))
    everyone = Predictions.joined(people)
    return cut_to(everyone[extents(everyone.boxes).min(axis=1) > 0], size_of(frame.image))


def _line_at_zero(times: Floats, values: Floats, weights: Floats) -> Floats:
    """(p, c): where weighted least-squares lines through (k, p, c) values are at time 0. `weights` is (k, p)."""
    weights = weights / weights.sum(axis=0)
    mean_time = times @ weights
    spread = times[:, None] - mean_time
    slope = weights * spread / ((weights * np.square(spread)).sum(axis=0) + _STIFFNESS)
    return np.asarray(((weights - slope * mean_time)[..., None] * values).sum(axis=0))
