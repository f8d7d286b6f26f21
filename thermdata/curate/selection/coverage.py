"""How far frames differ from those that are labelled, queued or picked already. Frames are rows of one reel."""

from bisect import bisect, insort
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from thermdata.curate.selection.pictures import Pictures
from thermdata.curate.uncertainty import signs
from thermdata.pose import Floats
from thermdata.pose.skeleton import BODY
from thermdata.store.opinions import Reel, Rows

NOBODY = -1

_SAME_MOMENT_SECONDS = 0.3
_SAME_POSE = 0.1
_ALIKE_SECONDS = 2
_PER_VIDEO = 0.1
_HALF_NEW = 0.3
"""The distance between two poses of unit size at which one is half new."""
_UNSEEN_POSE = 0.7
_AT_ONCE = 500


class Coverage:
    """For m candidate `frames`, each offered for the sake of one of `people`, which may be NOBODY."""

    def __init__(self, reel: Reel, frames: Rows, people: Rows, pictures: Pictures) -> None:
        self._reel, self._frames, self._pictures = reel, frames, pictures
        self._posed = people != NOBODY
        self._poses = np.zeros((len(frames), 2 * BODY.sum()), np.float32)
        self._poses[self._posed] = _unit_poses(reel.proposed.people.joints[people[self._posed]])
        self._cosine = np.full(len(frames), -1, np.float32)
        self._most_alike = np.full(len(frames), NOBODY)
        self._crowding = np.zeros(len(frames))
        self._videos, self._seconds = reel.videos[frames], reel.seconds[frames]
        self._taken: list[int] = []

    def novelty(self) -> Floats:
        """(m,), from 0 to 1: high for a new pose, far in time from what is taken, in a video that has given little."""
        distance = np.sqrt(2 - 2 * self._cosine.clip(max=1))
        return np.asarray(np.where(self._posed, distance / (distance + _HALF_NEW), _UNSEEN_POSE) / (1 + self._crowding))

    def take(self, frames: Sequence[int]) -> None:
        found = self._reel.proposed
        for frame in frames:
            insort(self._taken, frame)
            self.crowd(frame)
        people = np.array([row for frame in frames for row in found.rows(frame)], np.intp)
        for first in range(0, len(people), _AT_ONCE):
            some = people[first : first + _AT_ONCE]
            cosines = self._poses @ _unit_poses(found.people.joints[some]).T
            best = cosines.argmax(axis=1)
            cosine = cosines[np.arange(len(best)), best]
            closer = self._posed & (cosine > self._cosine)
            self._cosine[closer], self._most_alike[closer] = cosine[closer], found.frames[some[best[closer]]]

    def crowd(self, frame: int) -> None:
        """Make the candidates of this frame's video less new, and most of all those near it."""
        video = slice(*np.searchsorted(self._videos, self._reel.videos[frame] + np.array([0, 1])))
        apart = abs(self._seconds[video] - self._reel.seconds[frame])
        self._crowding[video] += _PER_VIDEO + np.exp(-apart / _ALIKE_SECONDS)

    def repeats(self, candidate: int) -> bool:
        """Whether it is a near-duplicate of the taken frame before it, after it, or with the most similar pose."""
        frame = int(self._frames[candidate])
        place = bisect(self._taken, frame)
        recordings, around = self._reel.recordings, self._taken[max(place - 1, 0) : place + 1]
        others = {other for other in around if recordings[other] == recordings[frame]}
        others |= {int(self._most_alike[candidate])} - {NOBODY}
        return any(self._same_scene(frame, other, posed=self._posed[candidate]) for other in others) or any(
            self._pictures.alike(frame, other) for other in others
        )

    def _same_scene(self, frame: int, other: int, *, posed: bool) -> bool:
        reel, found = self._reel, self._reel.proposed
        if reel.videos[frame] != reel.videos[other]:
            return False
        if abs(reel.seconds[frame] - reel.seconds[other]) < _SAME_MOMENT_SECONDS:
            return True
        if not posed or found.counts[frame] != found.counts[other]:
            return False
        own, theirs = (found.people[found.rows(one)] for one in (frame, other))
        shift = own.joints[own.boxes[:, 0].argsort()] - theirs.joints[theirs.boxes[:, 0].argsort()]
        return bool((signs.difference(shift, own.areas[own.boxes[:, 0].argsort()]) < _SAME_POSE).all())


def _unit_poses(joints: Floats) -> NDArray[np.float32]:
    """(p, 24): the body's joints without their place and size."""
    centred = (joints[:, BODY] - joints[:, BODY].mean(axis=1, keepdims=True)).reshape(-1, 2 * BODY.sum())
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + np.spacing(1)), np.float32)
