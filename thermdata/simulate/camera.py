"""The lens and the sensor.

The world is in metres: x to the right, y up from the floor, z towards the camera, which stands at x = z = 0.
"Heat" is the grey level that a surface would have through a perfect lens.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from thermdata.pose import Floats

WIDTH, HEIGHT, FPS = 640, 512, 25

Floats32 = NDArray[np.float32]


class Camera:
    def __init__(self, random: np.random.Generator) -> None:
        self.position = np.array([0, random.uniform(1.15, 2.1), 0])
        pitch = np.degrees(np.arctan2(self.position[1] - random.uniform(0.72, 0.85), 4))
        focal = random.uniform(680, 760)
        lens = np.array([[focal, 0, -WIDTH / 2], [0, -focal, -HEIGHT / 2], [0, 0, -1]])
        self.matrix: Floats = lens @ rotation([pitch, random.uniform(-1.5, 1.5), 0])
        """(3, 3): from a point's offset from the camera to its pixel times its depth, and its depth."""
        self._blur = random.uniform(0.9, 1.3)
        self._noise = random.uniform(1.2, 2.4)
        self._stripes = np.tile(random.normal(0, 0.45, WIDTH).astype(np.float32), (HEIGHT, 1))

    def project(self, points: Floats) -> Floats:
        """(n, 3) in the world to (n, 3): x and y in pixels, and depth."""
        projected: Floats = (points - self.position) @ self.matrix.T
        projected[:, :2] /= projected[:, 2:]
        return projected

    def expose(self, heat: Floats32, random: np.random.Generator) -> NDArray[np.uint8]:
        """Add the lens's blur, the sensor's fixed column pattern and its noise."""
        image = float32(cv2.GaussianBlur(heat, (5, 5), self._blur))
        image += self._stripes
        noise = _white_noise()[random.integers(HEIGHT * WIDTH) :][: HEIGHT * WIDTH].reshape(HEIGHT, WIDTH)
        return np.asarray(cv2.addWeighted(image, 1, noise, self._noise, 0, dtype=cv2.CV_8U), np.uint8)


def rotation(degrees: ArrayLike) -> Floats:
    """(..., 3) angles about x, z and y to (..., 3, 3) matrices, which turn about y first and about x last."""
    radians = np.moveaxis(np.radians(degrees), -1, 0)
    (cx, cz, cy), (sx, sz, sy) = np.cos(radians), np.sin(radians)
    rows = [
        [cz * cy, -sz, cz * sy],
        [cx * sz * cy + sx * sy, cx * cz, cx * sz * sy - sx * cy],
        [sx * sz * cy - cx * sy, sx * cz, sx * sz * sy + cx * cy],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def float32(values: ArrayLike) -> Floats32:
    return np.asarray(values, np.float32)


@cache
def _white_noise() -> Floats32:
    """Two frames of noise. Slicing a frame from it is much quicker than sampling one."""
    return np.random.default_rng(0).standard_normal(2 * HEIGHT * WIDTH, np.float32)
