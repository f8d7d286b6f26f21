"""What the readers of temperature matrices share: telling a picture from other numbers, and making it a frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from thermdata.media.reader import Decoded

LEAST_SIDE = 8
_LONGEST = 3
"""How many times its other side a picture's side is at most."""

SENSORS = {32: 24, 80: 60, 160: 120, 256: 192, 320: 240, 382: 288, 384: 288, 464: 348, 640: 480, 1024: 768}
"""The usual height for each usual width. Some sensors are 5:4 instead."""


def is_picture_sized(height: int, width: int) -> bool:
    return min(height, width) >= LEAST_SIDE and max(height, width) <= _LONGEST * min(height, width)


def is_sensor_sized(height: int, width: int) -> bool:
    short, long = sorted((height, width))
    return long in SENSORS and short in (SENSORS[long], long * 0.8)


def frame_of(values: NDArray[Any]) -> Decoded:
    with np.errstate(over="ignore"):
        floats = np.ascontiguousarray(values, np.float32)
    return Decoded(floats, remark="Some values are missing, and are shown black." * bool(np.isnan(floats).any()))
