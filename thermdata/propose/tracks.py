"""Tracking people through a recording, and smoothing their poses over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from thermdata.pose import CONFIDENT, NO_TRACK, Floats, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import iou
from thermdata.pose.matching import likeness
from thermdata.pose.oks import keypoint_similarity
from thermdata.propose.flow import follow
from thermdata.propose.fusion import IN_PART, TOLERANCE, same_sides, swapped
from thermdata.propose.views import Pixels

LONGEST_GAP = 3
"""The kept frames for which somebody may be out of sight and still be the same person."""

_SAME_PERSON = 0.25
_SURE_ACROSS_A_GAP = 0.4
_FILLED_DOUBT = 0.45
_SWAP_COST = 0.3
_NEIGHBOURS_WEIGHT = 0.6


@dataclass(frozen=True)
class Step:
    """The people of one kept frame, to be tracked. Anyone who has a track already keeps it, and their sides."""

    people: Predictions
    joined: bool
    """Whether it goes on from the step before, with no cut or freeze between them."""
    flowed_forward: Predictions | None = None
    """The people of the step before, followed to this one."""
    flowed_back: Predictions | None = None
    """This step's people, followed back to the one before."""


def step_after(before: Predictions, people: Predictions, images: Sequence[Pixels]) -> Step:
    """`images` runs from the frame of `before` to that of `people`."""
    return Step(people, True, follow(before, images), follow(people, images[::-1]))


def link(steps: Sequence[Step], first_track: int) -> list[Predictions]:
    """Each step's people with tracks, best first: sides made consistent, jitter taken out, short gaps filled."""
    found: list[list[Predictions]] = [[Predictions.of()] for _ in steps]
    for places in _tracks(steps):
        people = Predictions.joined([steps[time].people[[row]] for time, row in places])
        track = max(int(people.tracks.max()), NO_TRACK)
        if track == NO_TRACK:
            track, first_track = first_track, first_track + 1
        for time, person in _refined(steps, places, people):
            found[time].append(replace(person, tracks=np.array([track])))
    frames = map(Predictions.joined, found)
    return [people[np.argsort(-people.scores)] for people in frames]


def _tracks(steps: Sequence[Step]) -> list[list[tuple[int, int]]]:
    """Match people from step to step. A track is a list of the step and row of each sighting."""
    tracks: list[list[tuple[int, int]]] = []
    alive: list[list[tuple[int, int]]] = []
    for time, step in enumerate(steps):
        alive = [track for track in alive if step.joined and time - track[-1][0] <= LONGEST_GAP + 1]
        taken = {}
        if alive and len(step.people):
            expected = Predictions.joined([_onward(steps, *track[-1]) for track in alive])
            waited = np.array([time - track[-1][0] - 1 for track in alive])[:, None]
            alike = np.maximum(likeness(expected, step.people), 0.7 * iou(expected.boxes[:, None], step.people.boxes))
            taken = {row: alive[one] for one, row in zip(*assign(alike * 0.9**waited, _SAME_PERSON), strict=True)}
        for row in range(len(step.people)):
            if row not in taken:
                taken[row] = []
                tracks.append(taken[row])
                alive.append(taken[row])
            taken[row].append((time, row))
    return tracks


def _onward(steps: Sequence[Step], time: int, row: int) -> Predictions:
    """Where this person is expected in the next step."""
    return _flowed(steps[time].people, steps[time + 1].flowed_forward, row)


def _flowed(people: Predictions, moved: Predictions | None, row: int) -> Predictions:
    own = people[[row]]
    return own if moved is None else replace(moved[[row]], confidence=moved.confidence[[row]] * own.confidence)


def _refined(
    steps: Sequence[Step], places: Sequence[tuple[int, int]], people: Predictions
) -> Iterator[tuple[int, Predictions]]:
    if len(places) == 1:
        yield places[0][0], people
        return
    times = np.array([time for time, _ in places])
    onward = Predictions.joined([_onward(steps, *place) for place in places[:-1]])
    backward = Predictions.joined([_flowed(steps[t].people, steps[t].flowed_back, row) for t, row in places[1:]])
    # With each part moved into place first, or a head that slips by an eye's width would seem swapped.
    slips = IN_PART.T @ (IN_PART @ (people.joints[1:] - onward.joints) / IN_PART.sum(axis=1, keepdims=True))
    swaps = _swaps(people, same_sides(onward.joints + slips, people.joints[1:], people.areas[1:]))
    people, onward, backward = swapped(people, swaps), swapped(onward, swaps[:-1]), swapped(backward, swaps[1:])
    # Without optical flow, the neighbours would make a pose lag.
    followed = [False, *(b - a == 1 and steps[b].flowed_forward is not None for a, b in pairwise(times)), False]
    for row, time in enumerate(times):
        others = [onward[[row - 1]]] if followed[row] else []
        others += [backward[[row]]] if followed[row + 1] else []
        yield time, _smoothed(people[[row]], others) if others else people[[row]]
    for row in np.flatnonzero(np.diff(times) > 1).tolist():
        ends = Predictions.joined([onward[[row]], backward[[row]]])
        if iou(*ends.boxes) > _SURE_ACROSS_A_GAP:
            gap = range(times[row] + 1, times[row + 1])
            for time, share in zip(gap, np.linspace(0, 1, len(gap) + 2)[1:-1], strict=True):
                filled = _interpolated(ends, share)
                if not (likeness(filled, steps[time].people) > 0.5).any():
                    yield time, filled


def _swaps(people: Predictions, continuity: Floats) -> np.ndarray:
    """(n, 3): the parts to swap so that sides change least through the track, and least from what the model says."""
    cost = np.where(people.tracks == NO_TRACK, _SWAP_COST * people.scores, 1e3)[:, None, None] * [[0], [1]]
    best, came_from = np.broadcast_to(cost[0], (2, continuity.shape[1])), []
    for own, agreement in zip(cost[1:], continuity, strict=True):
        stay, change = best - agreement / 2, best[::-1] + agreement / 2
        came_from.append(change < stay)
        best = np.minimum(stay, change) + own
    path = [best.argmin(axis=0)]
    for changed in reversed(came_from):
        path.append(path[-1] ^ changed[path[-1], np.arange(len(path[-1]))])
    return np.array(path[::-1], np.bool_)


def _smoothed(person: Predictions, neighbours: list[Predictions]) -> Predictions:
    """Smooth a pose: each joint moves towards those that optical flow brings, if they are near and well followed."""
    poses = Predictions.joined([person, *neighbours])
    offsets = poses.joints - person.joints
    weights = poses.confidence * keypoint_similarity(offsets, TOLERANCE * person.areas)
    weights[0] = weights[0] / _NEIGHBOURS_WEIGHT + 1e-6
    return replace(person, joints=person.joints + (weights[..., None] * offsets).sum(0) / weights.sum(0)[:, None])


def _interpolated(ends: Predictions, share: float) -> Predictions:
    """Interpolate a pose across a gap. No model saw it, so all its joints are doubtful."""
    boxes, joints = (np.einsum("n,n...", [1 - share, share], values) for values in (ends.boxes, ends.joints))
    return Predictions.of(boxes, joints, np.minimum(ends.confidence.mean(axis=0), _FILLED_DOUBT), CONFIDENT)
