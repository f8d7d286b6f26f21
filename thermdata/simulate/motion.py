"""What one person does through a clip: key poses, smoothed into frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import cv2
import numpy as np

from thermdata.pose import Floats
from thermdata.simulate import poses
from thermdata.simulate.anatomy import BONE_COUNT
from thermdata.simulate.camera import FPS

ACTIVITIES = ("walk", "stand", "sit", "turn", "crouch", "lie")

_DOUBLE_STEP = 1.25
_SEAT_BEHIND = 0.42


@dataclass(frozen=True)
class Lane:
    """The strip of floor that one person keeps to, so that nobody walks through anyone or anything."""

    near: float
    far: float

    def spot(self, across: float, back: float) -> Floats:
        """x and z; `across` is ±1 a little inside the picture's edges, and `back` runs from 0 to 1."""
        distance = self.near + back * (self.far - self.near)
        return np.array([across * (0.43 * distance - 0.35), -distance])


class Motion:
    def __init__(
        self, random: np.random.Generator, frames: int, lane: Lane, activities: Sequence[str], first: int
    ) -> None:
        """`first` picks the activity to begin with, so that a few clips in a row show them all."""
        self._random, self._lane = random, lane
        self._phase = random.random()
        # The chair is at one end of the lane and faces into it, so that no path crosses it.
        self._chair_side = random.choice([-1, 1]) if "sit" in activities else 0
        self.chair_heading = float(-self._chair_side * random.uniform(25, 135))
        self.chair = lane.spot(0.92 * self._chair_side, random.uniform(0.3, 0.7)) if self._chair_side else None
        self._spot = lane.spot(random.uniform(-0.35, 0.35), random.uniform(0.35, 0.6))
        if self.chair is not None and "walk" not in activities:
            self._spot = self.chair + _SEAT_BEHIND * _forward(self.chair_heading)
        self._heading = random.uniform(-180, 180)
        self._walks = "walk" in activities
        self._times: list[float] = []
        self._keys: list[Floats] = []
        self._names: list[str] = []
        self._perform(activities, first, frames / FPS + 2)

        times = np.arange(frames + FPS) / FPS
        keyed = np.stack([np.interp(times, self._times, column) for column in np.transpose(self._keys)], axis=1)
        smooth = np.asarray(cv2.GaussianBlur(keyed, (1, 21), 3.5, borderType=cv2.BORDER_REPLICATE), np.float64)
        self.spots: Floats = smooth[:, :2]
        """(frames, 2): the pelvis's x and z."""
        self.headings: Floats = smooth[:, 2]
        """(frames,): degrees, with 0 towards the camera's wall and 90 to the right."""
        self.angles: Floats = smooth[:, 4:].reshape(-1, BONE_COUNT, 3) + self._steps(smooth[:, 3])
        """(frames, 13, 3)."""
        self.activities = [self._names[key] for key in np.searchsorted(self._times, times)]

    def _perform(self, activities: Sequence[str], first: int, seconds: float) -> None:
        """Go through the activities in a random order, with a walk before each."""
        acts = {"walk": self._walk, "stand": self._stand, "sit": self._sit}
        acts |= {"turn": self._turn, "crouch": self._crouch, "lie": self._lie}
        others = [name for name in ACTIVITIES[1:] if name in activities] or ["walk"]
        self._alone = len(set(activities)) == 1
        opening = others.pop(first % len(others))
        self._random.shuffle(others)
        for name in cycle([opening, *others]):
            if self._walks and name != "sit":
                self._walk()
            acts[name]()
            if self._times[-1] > seconds:
                return

    def _walk(self) -> None:
        length, across = self._random.uniform(1, 2.4), self._random.uniform(-1, 1, 4)
        across = np.where(across * self._chair_side > 0, 0.35 * across, across)
        # The first walk comes towards the camera, so that a clip opens on a face.
        spots = [self._lane.spot(x, self._random.random() if self._keys else 0) for x in across]
        self._walk_to(min(spots, key=lambda spot: abs(np.linalg.norm(spot - self._spot) - length)))

    def _walk_to(self, spot: Floats) -> None:
        pose, way = poses.upright(self._random, 0.1), spot - self._spot
        self._face(np.degrees(np.arctan2(*way)), "walk")
        if not self._keys:
            self._key("walk", 0, pose, stride=1)
        seconds = float(np.linalg.norm(way)) / self._random.uniform(0.95, 1.25)
        for share in (0.15, 0.85):
            self._spot = self._spot + share * way
            self._key("walk", share * seconds, pose, stride=1)

    def _stand(self) -> None:
        self._face(self._random.normal(0, 60), "stand")
        for _ in range(2):
            self._hold("stand", 0.6, poses.upright(self._random, 0.55), 0.5)

    def _turn(self) -> None:
        pose = poses.upright(self._random, 0.2)
        self._key("turn", 0.3, pose, stride=0.25)
        degrees = self._random.uniform(200, 360)
        self._heading += self._random.choice([-1, 1]) * degrees
        self._key("turn", degrees / 150, pose, stride=0.25)

    def _sit(self) -> None:
        assert self.chair is not None
        if self._walks:
            self._walk_to(self.chair + _SEAT_BEHIND * _forward(self.chair_heading))
        self._face(self.chair_heading)
        for _ in range(2):
            self._hold("sit", 0.8, poses.seated(self._random), 0.4, behind=_SEAT_BEHIND)
        self._rise("sit")

    def _crouch(self) -> None:
        self._hold("crouch", 0.8, poses.crouched(self._random), 0.9, behind=0.15)
        self._rise("crouch")

    def _lie(self) -> None:
        if not (self._alone and self._keys):
            # Lie where there is room: with the head towards the middle of the lane and of the picture.
            middle = self._lane.spot(0, 0.5)
            slant = min(55, 10 + 18 * (self._lane.far - self._lane.near))
            side = np.sign(self._spot[0] - middle[0])
            self._face(side * (90 - np.sign(self._spot[1] - middle[1]) * self._random.uniform(0, slant)))
        between = (
            [] if self._alone else [(poses.crouched(self._random), 0.15), (poses.on_the_floor(self._random), 0.35)]
        )
        for pose, behind in between if self._keys else []:
            self._key("lie", 0.6, pose, behind=behind)
        self._hold("lie", 0.8, poses.lying(self._random), 1.6, behind=0.35)
        for pose, behind in reversed(between):
            self._key("lie", 0.7, pose, behind=behind)
        self._rise("lie")

    def _rise(self, name: str) -> None:
        if not self._alone:
            self._key(name, 0.7, poses.upright(self._random, 0))

    def _face(self, heading: float, name: str | None = None) -> None:
        """Step round the shorter way, as part of the last activity unless another is named."""
        degrees = (heading - self._heading + 180) % 360 - 180
        self._heading += degrees
        if self._keys and abs(degrees) > 1:
            self._key(name or self._names[-1], 0.15 + abs(degrees) / 280, poses.upright(self._random, 0), stride=0.3)

    def _hold(self, name: str, reaching: float, pose: Floats, holding: float, behind: float = 0) -> None:
        self._key(name, reaching, pose, behind=behind)
        self._key(name, holding, pose + self._random.normal(0, 0.7, pose.shape), behind=behind)

    def _key(self, name: str, seconds: float, pose: Floats, *, stride: float = 0, behind: float = 0) -> None:
        """Reach `pose` after `seconds`, with the pelvis `behind` metres behind where the person stands."""
        self._times.append(self._times[-1] + seconds if self._times else 0)
        self._keys.append(np.r_[self._spot - behind * _forward(self._heading), self._heading, stride, pose.ravel()])
        self._names.append(name)

    def _steps(self, stride: Floats) -> Floats:
        """The gait's angles in each frame. Its phase follows the distance and the turning, so feet hardly slide."""
        covered = np.hypot(*np.gradient(self.spots, axis=0).T) + abs(np.gradient(self.headings)) / 180
        phase = 2 * np.pi * (covered.cumsum() / _DOUBLE_STEP + self._phase)
        return stride[:, None, None] * poses.gait(phase)


def _forward(heading: float) -> Floats:
    return np.array([np.sin(np.radians(heading)), np.cos(np.radians(heading))])
