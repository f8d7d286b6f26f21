"""A simulated clip: people in a room, frame by frame, with their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats, People
from thermdata.pose.skeleton import ABSENT, OCCLUDED, VISIBLE
from thermdata.simulate import anatomy
from thermdata.simulate.camera import FPS, HEIGHT, WIDTH, Camera, Floats32
from thermdata.simulate.figure import Figure, draw
from thermdata.simulate.motion import ACTIVITIES, Lane, Motion
from thermdata.simulate.outfit import dress
from thermdata.simulate.room import Room
from thermdata.support.errors import ThermdataError
from thermdata.support.files import replacing

MOST_PEOPLE = 4

_FEWEST_PIXELS = 30
"""A smaller glimpse of somebody is lost in the blur, and counts as hidden."""


@dataclass(frozen=True, eq=False)
class SimulatedFrame:
    image: NDArray[np.uint8]
    """(512, 640), white-hot."""
    people: People
    """Everyone of whom more than a speck is in view. A box holds the hidden parts too, up to the frame's edge."""
    activities: tuple[str, ...]
    """What each is doing. Getting down and up again counts as sitting, crouching or lying."""
    facing: Floats
    """(n,): degrees between the chest's direction and the direction to the camera; 0 is front, 180 back."""
    tilt: Floats
    """(n,): degrees of the torso from vertical, in the room."""


class Clip:
    """A simulated clip. The same arguments give the same frames, in any order.

    There are one or two people unless `people` says otherwise. They do only `activities`, if given.
    """

    def __init__(
        self, seed: int, seconds: float = 12, people: int | None = None, activities: Sequence[str] | None = None
    ) -> None:
        activities = ACTIVITIES if activities is None else activities
        if not activities or not set(activities) <= set(ACTIVITIES):
            raise ThermdataError(f"Can't simulate {activities!r}. List one or more of: {', '.join(ACTIVITIES)}.")
        if people is not None and not 0 <= people <= MOST_PEOPLE:
            raise ThermdataError(f"The simulated room can't hold {people} people. Ask for 0 to {MOST_PEOPLE}.")
        if seed < 0 or seconds < 1 / FPS:
            raise ThermdataError(f"A simulated clip needs a seed of 0 or more and at least {1 / FPS} seconds.")
        self._seed, self._length = seed, round(seconds * FPS)
        random = np.random.default_rng(seed)
        self._camera = Camera(random)
        count = 1 + seed % 2 if people is None else people
        lanes = [Lane(3.3, 5.6)] if count < 2 else [Lane(3.3 + 1.5 * row, 4 + 1.5 * row) for row in range(count)]
        self._sizes = random.uniform(0.92, 1.06, count)
        self._outfits = [dress(random) for _ in range(count)]
        self._motions = [
            Motion(own, self._length, lanes[track], activities, first=2 * seed + track)
            for track, own in enumerate(random.spawn(count))
        ]
        chairs = [(motion.chair, motion.chair_heading) for motion in self._motions if motion.chair is not None]
        self._room = Room(random, self._camera, lanes[-1].far, chairs)

    def __len__(self) -> int:
        return self._length

    def frame(self, index: int) -> SimulatedFrame:
        index = range(len(self))[index]
        heat, nearness = self._room.heat.copy(), self._room.nearness.copy()
        drawn = []
        for track, motion in enumerate(self._motions):
            bones = anatomy.place(motion.angles[index], motion.spots[index], motion.headings[index], self._sizes[track])
            if figure := draw(self._outfits[track], bones, self._camera):
                drawn.append((track, bones, figure))
                self._reflect(figure, bones, heat)
        for _, _, figure in drawn:
            np.copyto(heat[figure.window], figure.heat, where=figure.nearness > nearness[figure.window])
            np.maximum(nearness[figure.window], figure.nearness, out=nearness[figure.window])

        seen = [(track, bones, own) for track, bones, own in drawn if _in_view(own, nearness)]
        joints = [self._camera.project(anatomy.joints(bones)) for _, bones, _ in seen]
        torsos = np.reshape([bones[anatomy.TORSO] for _, bones, _ in seen], (-1, 3, 4))
        return SimulatedFrame(
            image=self._camera.expose(heat, np.random.default_rng([self._seed, index, 1])),
            people=People.of(
                [_box(figure) for _, _, figure in seen],
                [own[:, :2] for own in joints],
                [_visibility(own, figure, nearness) for own, (_, _, figure) in zip(joints, seen, strict=True)],
                tracks=[track for track, _, _ in seen],
            ),
            activities=tuple(self._motions[track].activities[index] for track, _, _ in seen),
            facing=_degrees_between(torsos[:, :, 2], self._camera.position - torsos[:, :, 3]),
            tilt=_degrees_between(torsos[:, :, 1], np.array([[0.0, 1, 0]])),
        )

    def write(self, path: Path) -> None:
        """Save every frame as H.264 in an MP4 file."""
        with replacing(path) as partial, av.open(str(partial), "w", format="mp4") as container:
            stream = container.add_stream("libx264", FPS, options={"crf": "18", "preset": "ultrafast"})
            stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
            for index in range(len(self)):
                # OpenCV converts several times faster than FFmpeg's scaler.
                planes = cv2.cvtColor(cv2.cvtColor(self.frame(index).image, cv2.COLOR_GRAY2RGB), cv2.COLOR_RGB2YUV_I420)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), "yuv420p")))
            container.mux(stream.encode())

    def _reflect(self, figure: Figure, bones: Floats, heat: Floats32) -> None:
        """Add a blurred mirror image that fades away from where the person meets the floor."""
        rows, columns = figure.window
        below = self._camera.project(bones[:, :, 3] * (1, 0, 1))[:, 1].mean()
        mirror = int(np.clip(below, rows.start + 1, rows.stop))
        length = min(mirror - rows.start, HEIGHT - mirror, 110)
        if length:
            image = cv2.blur(figure.heat[: mirror - rows.start][::-1][:length], (7, 13))
            window = np.s_[mirror : mirror + length, columns]
            heat[window] += image * self._room.gloss[window] * np.linspace(1, 0, 110, dtype=np.float32)[:length, None]


def _in_view(figure: Figure, nearness: Floats32) -> bool:
    return bool(np.count_nonzero(figure.nearness == nearness[figure.window]) >= _FEWEST_PIXELS)


def _box(figure: Figure) -> tuple[int, int, int, int]:
    left, top, width, height = cv2.boundingRect((figure.nearness > 0).view(np.uint8))
    left, top = left + figure.window[1].start, top + figure.window[0].start
    return left, top, left + width, top + height


def _visibility(joints: Floats, figure: Figure, nearness: Floats32) -> NDArray[np.int64]:
    """(17,), for (17, 3) projected joints: visible if what the camera sees there is the flesh round the joint."""
    inside = ((joints[:, :2] >= 0) & (joints[:, :2] < (WIDTH, HEIGHT))).all(axis=1)
    pixels = joints[:, 1::-1].astype(int).T
    shown = nearness[tuple(pixels.clip(0, [[HEIGHT - 1], [WIDTH - 1]]))]
    in_window = pixels - [[span.start] for span in figure.window]
    own = figure.nearness[tuple(in_window.clip(0, np.array(figure.nearness.shape)[:, None] - 1))]
    hidden = (shown > np.maximum(own, 1 / joints[:, 2])) | (1 / shown < joints[:, 2] - anatomy.COVER)
    return np.where(inside, np.where(hidden, OCCLUDED, VISIBLE), ABSENT)


def _degrees_between(first: Floats, second: Floats) -> Floats:
    across = np.linalg.norm(np.cross(first, second), axis=1)
    return np.asarray(np.degrees(np.arctan2(across, (first * second).sum(axis=1))))
