"""What else is known of each labelled person: their proposal, and themselves in the frames before and after."""

from dataclasses import replace

import numpy as np

from thermdata.curate.audit.bodies import NOWHERE, Bodies, Mask, Pairs, Points, Rows, as_points, pair_up
from thermdata.curate.audit.findings import Finding, Kind
from thermdata.curate.audit.witness import Witness, hidden_side
from thermdata.pose import Floats, People
from thermdata.pose.skeleton import VISIBLE
from thermdata.store.surroundings import Surroundings

_NEAR_SECONDS = 1.0
_NEAR_INDICES = 25
"""For frames that were imported with their number in a video, but no time."""
STEADY = 0.5
"""How alike somebody must be in stills for those to be taken as a sequence."""

_SECOND_HAND = 0.35
"""What a proposal counts for where the label came from it: to agree is to copy it, and to differ is to correct it."""
_COPIED_PIXELS = 0.05
_GUESSED = 0.8
"""And where the joint is occluded, so that both are guesses."""


class Evidence:
    """About the n people of some frames."""

    def __init__(self, frames: Surroundings) -> None:
        self.frames, self.people = frames, frames.people
        rows = np.arange(len(frames.ids))
        self._starts = frames.people_counts.cumsum() - frames.people_counts
        points = as_points(self.people.joints, self.people.labelled)
        self.labelled = Bodies(np.repeat(rows, frames.people_counts), self.people.boxes, points)
        points = as_points(frames.proposed.joints, frames.proposed.confidence > 0.05)
        self.proposed = Bodies(np.repeat(rows, frames.proposed_counts), frames.proposed.boxes, points)
        self.with_proposed = pair_up(self.proposed, self.labelled, rows, rows)
        self.proposal = self._proposal(self.with_proposed.matched())
        adjacent, timed = _adjacent(frames)
        self.adjacent, self.timed = adjacent[0], timed[0]
        """(2, f): each frame's neighbour before and after it, or -1; and whether it is known to be near in time."""
        (self.before, self.after), *self.further = map(self._neighbours, adjacent, timed)

    def label(self, frame: int) -> People:
        """A copy of a frame's label, to be put right."""
        return self.people[np.arange(self.frames.people_counts[frame]) + self._starts[frame]]

    def locate(self, person: int) -> tuple[People, int]:
        """A copy of somebody's frame's label, and their row in it."""
        frame = self.labelled.frames[person]
        return self.label(frame), int(person - self._starts[frame])

    def finding(self, person: int, kind: Kind, reason: str, odds: float, joints: Rows, fix: People | None) -> Finding:
        frame = self.labelled.frames[person]
        nobody = self.frame_finding(frame, kind, reason, odds, fix)
        return replace(nobody, person=int(person - self._starts[frame]), joints=tuple(joints.tolist()))

    def frame_finding(self, frame: int, kind: Kind, reason: str, odds: float, fix: People | None) -> Finding:
        """`odds` are logarithmic, as all are here: evidence adds up, and above 0 an error is the likelier."""
        suspicion = round(float(1 / (1 + np.exp(-odds / 3))), 3)
        return Finding(int(self.frames.ids[frame]), None, kind, reason, suspicion, (), fix)

    def _proposal(self, pairs: Pairs) -> Witness:
        own = self.labelled
        points, confidence = np.full_like(own.points, NOWHERE), np.zeros(own.points.shape)
        points[pairs.second] = self.proposed.points[pairs.first]
        confidence[pairs.second] = self.frames.proposed.confidence[pairs.first]
        copied = self.frames.assisted[own.frames, None] | (abs(points - own.points) < _COPIED_PIXELS)
        guessed = self.people.visibility != VISIBLE
        trust = np.sqrt(confidence) * np.where(copied, _SECOND_HAND, 1) * np.where(guessed, _GUESSED, 1)
        return Witness(own, points, trust, hidden_side(self.people.visibility / VISIBLE, confidence))

    def _neighbours(self, adjacent: Rows, timed: Mask) -> list[Witness]:
        own, seen = self.labelled, self.people.visibility / VISIBLE
        partners, likeness = np.zeros((2, len(seen)), np.intp), np.zeros((2, len(seen)))
        for side, frames in enumerate(adjacent):
            pairs = pair_up(own, own, np.arange(len(frames)), frames).matched()
            partners[side, pairs.first], likeness[side, pairs.first] = pairs.second, pairs.likeness
        # Two photos may show a like pose in the same place by chance; three in a row don't.
        found = (likeness > 0) & (timed[:, own.frames] | (likeness >= STEADY).all(axis=0))
        witnesses = []
        for rows, present in zip(partners, found[..., None], strict=True):
            points = _moved_onto(own.points, np.where(present, own.points[rows], NOWHERE))
            witnesses.append(Witness(own, points, np.ones(seen.shape), hidden_side(seen, seen[rows] * present)))
        return witnesses


def _adjacent(frames: Surroundings) -> tuple[Rows, Mask]:
    """(reach, 2, f): the frames that may show nearly the same moment, nearest first, and whether that is known."""
    rows = frames.neighbours.T
    steps, seconds = abs(frames.indices[rows] - frames.indices), abs(frames.timestamps[rows] - frames.timestamps)
    one_video = (frames.sources[rows] == frames.sources) & (steps > 0)
    near = np.where(np.isnan(seconds), steps <= _NEAR_INDICES, seconds <= _NEAR_SECONDS)
    usable = (rows >= 0) & (frames.sizes[rows] == frames.sizes).all(axis=-1) & (near | ~one_video)
    order = np.argsort(~usable, axis=0, kind="stable")
    return np.take_along_axis(np.where(usable, rows, -1), order, 0), np.take_along_axis(one_video, order, 0)


def _moved_onto(points: Points, others: Points) -> Points:
    """Takes out how far each person went as a whole, in a way that neither a stray joint nor a swap upsets."""
    steps = points - others
    steps = np.hstack([steps[:, :1], (steps[:, 1::2] + steps[:, 2::2]) / 2])
    return others + (_median(steps.real) + 1j * _median(steps.imag))[:, None]


def _median(values: Floats) -> Floats:
    """Of each row's known values; 0 with fewer than three. Many times quicker than `np.nanmedian`."""
    known, ordered, rows = (~np.isnan(values)).sum(axis=1), np.sort(values, axis=1), np.arange(len(values))
    return np.where(known >= 3, (ordered[rows, (known - 1) // 2] + ordered[rows, known // 2]) / 2, 0)
