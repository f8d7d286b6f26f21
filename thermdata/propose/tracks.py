"""Tracking people through a recording. It gives identities, and never moves, adds or drops anybody.

Between two kept frames a walker can leave their own box, so people are matched by distance, size and appearance, not by
overlap.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from thermdata.media.changes import grey
from thermdata.pose import NO_TRACK, Floats, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import centres, extents
from thermdata.propose.views import Pixels, size_of

LONGEST_GAP = 25
"""The kept frames for which somebody may be out of sight and still be the same person."""

_STEP, _DRIFT = np.array([0.3, 0.15]), 0.3
"""How far from where they were expected somebody is, in body lengths across and down; and its growth while unseen."""
_SIZE, _LOOKS = 0.3, 0.15
"""How much the logarithm of a person's size, and their grey levels, differ from one sighting to the next."""
_SAME_PERSON = 0.1
_GAIN = 0.5
"""How far a track's velocity, size and looks move towards each new sighting's."""
_COASTING = 0.8
"""The share of their velocity that somebody keeps through each frame in which they are unseen."""
_PATCH = 3, 8


@dataclass
class _Track:
    number: int
    centre: Floats
    size: float
    looks: Floats
    velocity: Floats
    waited: int = 0


class Tracker:
    def __init__(self, new_track: Callable[[], int]) -> None:
        self._new_track = new_track
        self._tracks: list[_Track] = []

    def update(self, people: Predictions, image: Pixels, camera: Floats | None) -> Predictions:
        """The next frame's people, with tracks. Anyone who has a track keeps it.

        `camera` is the (2, 3) motion since the last frame, or None if this one doesn't go on from it.
        """
        known = {} if camera is None else {one.number: _onward(one, camera) for one in self._tracks}
        seen = [_sighting(*person, image) for person in zip(people.tracks.tolist(), people.boxes, strict=True)]
        free, nameless = [known[n] for n in known if n not in people.tracks], [s for s in seen if s.number == NO_TRACK]
        alike = np.reshape([_likeness(old, new) for old in free for new in nameless], (len(free), len(nameless)))
        for row, column in zip(*assign(alike, _SAME_PERSON), strict=True):
            nameless[column].number = free[row].number
        for new in seen:
            if new.number == NO_TRACK:
                new.number = self._new_track()
            elif old := known.pop(new.number, None):
                new.velocity = old.velocity + _GAIN * (new.centre - old.centre) / old.waited
                new.size = old.size + _GAIN * (new.size - old.size)
                new.looks = old.looks + _GAIN * (new.looks - old.looks)
        self._tracks = seen + [track for track in known.values() if track.waited <= LONGEST_GAP]
        return replace(people, tracks=np.array([track.number for track in seen], np.int64))


def _onward(track: _Track, camera: Floats) -> _Track:
    centre = camera @ np.append(track.centre, 1) + track.velocity * _COASTING**track.waited
    return replace(track, centre=centre, waited=track.waited + 1)


def _likeness(old: _Track, new: _Track) -> float:
    """The square root of a Gaussian likelihood, as `assign` sums squares."""
    spread = 1 + _DRIFT * (old.waited - 1)
    distance = np.square((new.centre - old.centre) / (_STEP * spread * old.size)).sum()
    unlike = (np.log(new.size / old.size) / _SIZE) ** 2 + np.square((new.looks - old.looks) / _LOOKS).mean()
    return float(np.sqrt(np.exp(-(distance + unlike) / 2) / spread))


def _sighting(number: int, box: Floats, image: Pixels) -> _Track:
    left, top, right, bottom = box.clip(0, np.tile(size_of(image) - 1, 2)).astype(int)
    looks = cv2.resize(grey(image[top : bottom + 1, left : right + 1]), _PATCH, interpolation=cv2.INTER_AREA) / 255
    return _Track(number, centres(box), max(extents(box).max(), 1), looks, np.zeros(2))
