"""How far frames differ from those that are labelled, queued or picked already. Frames are rows of one series."""

from bisect import bisect, insort
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from thermdata.curate.selection.thumbnails import Thumbnails
from thermdata.pose import Floats, Rows
from thermdata.pose.oks import keypoint_similarity
from thermdata.pose.skeleton import BODY
from thermdata.store.series import FrameSeries

_SAME_MOMENT_SECONDS = 0.3
_SAME_POSE_OKS = 0.9
_ALIKE_SECONDS = 2
_PER_VIDEO = 0.1
_HALF_NEW = 0.3
"""The distance between two poses of unit size at which one is half new."""
_UNSEEN_POSE = 0.7
_AT_ONCE = 500


class Novelty:
    """For m candidate `frames`, each judged by the pose of its one of `people`, or -1 for none."""

    def __init__(self, series: FrameSeries, frames: Rows, people: Rows, thumbnails: Thumbnails) -> None:
        self._series, self._frames, self._thumbnails = series, frames, thumbnails
        self._posed = people >= 0
        self._poses = np.zeros((len(frames), 2 * BODY.sum()), np.float32)
        self._poses[self._posed] = _unit_poses(series.proposed.people.joints[people[self._posed]])
        self._cosine = np.full(len(frames), -1, np.float32)
        self._most_alike = np.full(len(frames), -1)
        self._penalty = np.zeros(len(frames))
        self._videos, self._seconds = series.videos[frames], series.seconds[frames]
        self._taken: list[int] = []

    def scores(self) -> Floats:
        """(m,), from 0 to 1: high for a new pose, far in time from what is taken, in a video that has given little."""
        distance = np.sqrt(2 - 2 * self._cosine.clip(max=1))
        return np.asarray(np.where(self._posed, distance / (distance + _HALF_NEW), _UNSEEN_POSE) / (1 + self._penalty))

    def take(self, frames: Sequence[int]) -> None:
        """Count these frames as labelled."""
        proposed = self._series.proposed
        for frame in frames:
            insort(self._taken, frame)
            self.penalise(frame)
        people = np.array([row for frame in frames for row in proposed.rows(frame)], np.intp)
        for first in range(0, len(people), _AT_ONCE):
            some = people[first : first + _AT_ONCE]
            cosines = self._poses @ _unit_poses(proposed.people.joints[some]).T
            best = cosines.argmax(axis=1)
            cosine = cosines[np.arange(len(best)), best]
            closer = self._posed & (cosine > self._cosine)
            self._cosine[closer], self._most_alike[closer] = cosine[closer], proposed.frames[some[best[closer]]]

    def penalise(self, frame: int) -> None:
        """Make the candidates of this frame's video less new, and most of all those near it."""
        video = slice(*np.searchsorted(self._videos, self._series.videos[frame] + np.array([0, 1])))
        apart = abs(self._seconds[video] - self._series.seconds[frame])
        self._penalty[video] += _PER_VIDEO + np.exp(-apart / _ALIKE_SECONDS)

    def is_duplicate(self, candidate: int) -> bool:
        """Whether it is a near-duplicate of the taken frame before it, after it, or with the most similar pose."""
        frame = int(self._frames[candidate])
        place = bisect(self._taken, frame)
        recordings, around = self._series.recordings, self._taken[max(place - 1, 0) : place + 1]
        others = {other for other in around if recordings[other] == recordings[frame]}
        others |= {int(self._most_alike[candidate])} - {-1}
        return any(self._same_scene(frame, other, posed=self._posed[candidate]) for other in others) or any(
            self._thumbnails.alike(frame, other) for other in others
        )

    def _same_scene(self, frame: int, other: int, *, posed: bool) -> bool:
        series, proposed = self._series, self._series.proposed
        if series.videos[frame] != series.videos[other]:
            return False
        if abs(series.seconds[frame] - series.seconds[other]) < _SAME_MOMENT_SECONDS:
            return True
        if not posed or proposed.counts[frame] != proposed.counts[other]:
            return False
        own = proposed[frame]
        oks = keypoint_similarity(own.joints[:, None] - proposed[other].joints, own.areas[:, None]).mean(axis=2)
        return bool((oks.max(axis=1) > _SAME_POSE_OKS).all())


def _unit_poses(joints: Floats) -> NDArray[np.float32]:
    """(p, 24): the body's joints without their place and size."""
    centred = (joints[:, BODY] - joints[:, BODY].mean(axis=1, keepdims=True)).reshape(-1, 2 * BODY.sum())
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + np.spacing(1)), np.float32)
