"""Copies of a registered colour video as a camera beside the thermal one would have filmed it."""

from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np

from thermdata.propose.colour.alignment import mapped, shifting, warped
from thermdata.propose.colour.choosing import zoomed
from thermdata.propose.views import rgb, rotation, size_of
from thermdata.simulate import Clip


@dataclass(frozen=True)
class Camera:
    """How a colour camera differs from the thermal one. Lengths are in thermal pixels."""

    size: tuple[int, int] = (640, 480)
    fps: float = 30
    offset: float = 0
    """The time in its video at which the thermal one begins."""
    zoom: float = 1
    """Above 1, it sees less of the scene's width."""
    turn: float = 0
    shift: tuple[float, float] = (0, 0)
    tilt: float = 0
    stretch: float = 1
    parallax: float = 0
    """How far what moves is displaced sideways from the background: this at the bottom, and half of it at the top."""
    rate: float = 1

    def mapping(self, thermal_size):
        """From its pixels to the thermal ones, for the background."""
        lens = np.eye(3)
        lens[:2, :2] = np.diag([1, self.stretch]) @ rotation(self.turn) * self.zoom * self.size[0] / thermal_size[0]
        lens[2, 0] = self.tilt / thermal_size[0]
        onto = shifting(np.divide(self.size, 2)) @ lens @ shifting(-np.divide(thermal_size, 2) - self.shift)
        return np.linalg.inv(onto)

    def sees(self, points, thermal_size, *, moving=False):
        """Where it has these thermal points."""
        sideways = self._disparity(points[..., 1:], thermal_size[1]) * (moving, 0)
        return mapped(points + sideways, np.linalg.inv(self.mapping(thermal_size)))

    def film(self, pictures, fps, path):
        """Write its video of these registered RGB pictures. Before they begin, it shows them running backwards."""
        size, onto = size_of(pictures[0]), np.linalg.inv(self.mapping(size_of(pictures[0])))
        background = np.median(pictures[:: len(pictures) // 15], axis=0).astype(np.uint8) if self.parallax else None
        times = (
            np.arange(int((len(pictures) / fps * self.rate + self.offset) * self.fps)) / self.fps - self.offset
        ) / self.rate
        shown = (pictures[min(abs(round(time * fps)), len(pictures) - 1)] for time in times)
        layered = (self._with_parallax(one, background, size) if self.parallax else one for one in shown)
        return write_colour(path, (warped(one, onto, np.array(self.size), fill=90) for one in layered), self.fps)

    def _disparity(self, heights, height):
        return self.parallax * (1 + heights / height) / 2

    def _with_parallax(self, picture, background, size):
        differs = cv2.blur(cv2.cvtColor(cv2.absdiff(picture, background), cv2.COLOR_RGB2GRAY), (5, 5)) > 10
        moving = cv2.dilate(differs.astype(np.uint8), np.ones((5, 5)))
        shear = np.array([[1, self.parallax / 2 / size[1], self.parallax / 2], [0, 1, 0], [0, 0, 1]])
        return cv2.copyTo(warped(picture, shear, size), warped(moving, shear, size), background.copy())


def read_colour(path):
    """A video's RGB pictures and its frame rate."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(stream)], float(stream.average_rate)


def write_colour(path, pictures, fps):
    with av.open(path, "w") as container:
        options = {"crf": "23", "preset": "ultrafast", "g": "60"}
        stream = container.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=options)
        for picture in pictures:
            if not stream.codec_context.is_open:
                stream.height, stream.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


def simulated_twins(seed, seconds=3, start=0):
    """The thermal and the registered colour pictures of a simulated clip, at half size and 12.5 frames a second.

    Their brightness is unrelated. As with real footage, a model that knows the simulator sees far better in colour.
    """
    clip = Clip(seed, start + seconds, people=1, activities=["walk"])
    frames = [clip.frame(index) for index in range(round(25 * start), len(clip), 2)]
    pictures = [cv2.resize(frame.image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for frame in frames]
    folded = (128 + 100 * np.cos(np.arange(256) / 50)).astype(np.uint8)
    tinted = [(picture[..., None] * (1, 0.9, 0.7) + (0, 0, 60)).astype(np.uint8) for picture in pictures]
    return [rgb(folded[picture]) for picture in pictures], tinted, [zoomed(frame.people, 0.5) for frame in frames]
