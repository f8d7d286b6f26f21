"""What each labelled person is checked against: their proposal, and themselves in the frames before and after."""

import numpy as np

from thermdata.curate.audit.findings import Finding, Kind, suspicion
from thermdata.curate.audit.points import NOWHERE, Points, as_points
from thermdata.curate.audit.reference import Reference
from thermdata.pose import Floats, Mask, People, Rows
from thermdata.pose.boxes import extents
from thermdata.pose.matching import Pairs, overlapping
from thermdata.pose.skeleton import VISIBLE
from thermdata.store.series import FrameSeries

REACH = 2
"""A frame's findings depend on this many frames on each side of it in its recording."""
STEADY = 0.45
"""How alike somebody must be in stills for those to be taken as a sequence."""

_NEAR_SECONDS = 1.0
_BLUR_PIXELS = 12
"""Added to every size: on a small person, an error of a pixel or two is no error."""
_ASSISTED_TRUST = 0.35
"""A proposal's weight where the label began from it: agreement is then a copy, and a difference a correction."""
_COPIED_PIXELS = 0.05
_OCCLUDED_TRUST = 0.8
"""A proposal's weight at an occluded joint, where both are guesses."""


class Evidence:
    """About the n labelled people of a series of f frames."""

    def __init__(self, series: FrameSeries) -> None:
        self.series, self.people, self.frames = series, series.labels.people, series.labels.frames
        self.points, sides = as_points(self.people.joints, self.people.labelled), abs(extents(self.people.boxes))
        self.sizes: Floats = np.maximum(np.sqrt(sides.prod(axis=1)), 0.55 * sides.max(axis=1)) + _BLUR_PIXELS
        """(n,): the unit of every distance here. It is about a metre for somebody seen whole."""
        self.near_proposed = overlapping(series.proposed, series.labels)
        self.with_proposed = self.matched(self.near_proposed)
        self.proposal = self._proposal(self.with_proposed)
        adjacent, timed = _adjacent(series)
        self.adjacent, self.timed = adjacent[0], timed[0]
        """(2, f): each frame's neighbour before and after it, or -1; and whether it is known to be near in time."""
        self.partners = self._partners(adjacent, timed)
        """(2 × REACH, n): each person's row in the frame before, in the one after, and so on outwards; or -1."""
        self.before, self.after, *self.further = map(self._neighbour, self.partners)

    def matched(self, pairs: Pairs) -> Pairs:
        """One to one, of pairs with a label as their second. Boxes alone and crowds are left out."""
        return pairs.take(self.people.posed[pairs.second]).matched()

    def locate(self, person: int) -> tuple[People, int]:
        """A copy of the label of somebody's frame, to be corrected, and their row in it."""
        frame = self.frames[person]
        return self.series.labels[frame], int(person - self.series.labels.starts[frame])

    def finding(self, person: int, kind: Kind, reason: str, odds: float, joints: Rows, fix: People | None) -> Finding:
        frame = self.frames[person]
        row = int(person - self.series.labels.starts[frame])
        frame_id, box = int(self.series.ids[frame]), tuple(self.people.boxes[person].tolist())
        return Finding(frame_id, row, kind, reason, suspicion(odds), tuple(joints.tolist()), fix, box)

    def _proposal(self, pairs: Pairs) -> Reference:
        proposed = self.series.proposed.people[pairs.first]
        points, confidence = np.full_like(self.points, NOWHERE), np.zeros(self.points.shape)
        points[pairs.second] = as_points(proposed.joints, proposed.confidence > 0.05)
        confidence[pairs.second] = proposed.confidence
        copied = self.series.assisted[self.frames, None] | (abs(points - self.points) < _COPIED_PIXELS)
        guessed = self.people.visibility != VISIBLE
        trust = np.sqrt(confidence) * np.where(copied, _ASSISTED_TRUST, 1) * np.where(guessed, _OCCLUDED_TRUST, 1)
        return Reference(self.points, self.sizes, points, trust, (self.people.visibility / VISIBLE, confidence))

    def _partners(self, adjacent: Rows, timed: Mask) -> Rows:
        labels, count = self.series.labels, len(self.people)
        sides, frames = np.divmod(np.arange(adjacent.size), len(labels.counts))
        pairs = self.matched(overlapping(labels, labels, (frames, adjacent.ravel())))
        partners, likeness = np.zeros((2 * REACH, count), np.intp), np.zeros((REACH, 2, count))
        partners[sides[pairs.link], pairs.first] = pairs.second
        likeness[*np.divmod(sides[pairs.link], 2), pairs.first] = pairs.likeness
        # Two photos may show a like pose in the same place by chance; three in a row don't.
        found = (likeness > 0) & (timed[..., self.frames] | (likeness >= STEADY).all(axis=1, keepdims=True))
        return np.where(found.reshape(partners.shape), partners, -1)

    def _neighbour(self, rows: Rows) -> Reference:
        seen, present = self.people.visibility / VISIBLE, rows[:, None] >= 0
        points = _aligned(self.points, np.where(present, self.points[rows], NOWHERE))
        return Reference(self.points, self.sizes, points, 1, (seen, seen[rows] * present))


def _adjacent(series: FrameSeries) -> tuple[Rows, Mask]:
    """(REACH, 2, f): the frames that may show nearly the same moment, nearest first, and whether that is known."""
    rows = np.array([[series.neighbours(-step), series.neighbours(step)] for step in range(1, REACH + 1)])
    one_video = series.videos[rows] == series.videos
    near = abs(series.seconds[rows] - series.seconds) <= _NEAR_SECONDS + 1e-6
    usable = (rows >= 0) & (series.sizes[rows] == series.sizes).all(axis=-1) & (near | ~one_video)
    order = np.argsort(~usable, axis=0, kind="stable")
    return np.take_along_axis(np.where(usable, rows, -1), order, 0), np.take_along_axis(one_video, order, 0)


def _aligned(points: Points, others: Points) -> Points:
    """The others, shifted onto the points by the median step, which neither a stray joint nor a swap upsets."""
    steps = points - others
    steps = np.hstack([steps[:, :1], (steps[:, 1::2] + steps[:, 2::2]) / 2])
    return others + (_median(steps.real) + 1j * _median(steps.imag))[:, None]


def _median(values: Floats) -> Floats:
    """Of each row's known values; 0 with fewer than three. Many times quicker than `np.nanmedian`."""
    known, ordered, rows = (~np.isnan(values)).sum(axis=1), np.sort(values, axis=1), np.arange(len(values))
    return np.where(known >= 3, (ordered[rows, (known - 1) // 2] + ordered[rows, known // 2]) / 2, 0)
