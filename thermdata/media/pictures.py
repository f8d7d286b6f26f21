"""Videos and stills alike, as the 8-bit images that a project stores."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.errors import ThermdataError
from thermdata.media import stills, video
from thermdata.media.decoded import Decoded
from thermdata.media.footage import is_video
from thermdata.media.tone import Tone

JPEG_QUALITY = 95

_TONE_SAMPLES = 64
_JPEG_SETTINGS = (
    *(cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


@dataclass(frozen=True)
class Picture:
    """An upright 8-bit image, encoded so that browsers, OpenCV and Pillow all show the same pixels."""

    index: int
    """The frame's number in its video; 0 for a still."""
    timestamp: float | None
    """Seconds from the start of the video."""
    width: int
    height: int
    data: bytes = field(repr=False)
    suffix: str
    """Either .jpg or .png."""


def choose_tone(files: Sequence[Path]) -> Tone:
    """One tone mapping for a recording's files. It passes over those that `read_pictures` will refuse."""
    deep = []
    for path in files:
        with suppress(ThermdataError):
            if _reader(path).is_deep(path):
                deep.append(path)
    return Tone.fitting(_samples(deep))


def read_pictures(path: Path, *, tone: Tone, every: int = 5) -> Iterator[Picture]:
    """Frames 0, `every`, 2 × `every`, ... of a video, or a still's one picture.

    A damaged file raises ThermdataError after yielding what could be read.
    """
    _check_every(every)
    for decoded in _reader(path).decode(path, every):
        height, width = decoded.pixels.shape[:2]
        data, suffix = decoded.original or _encode(tone.apply(decoded.pixels), ".jpg" if decoded.lossy else ".png")
        yield Picture(decoded.index, decoded.timestamp, width, height, data, suffix)


def count_pictures(path: Path, every: int) -> int:
    """About how many pictures `read_pictures` yields; 0 if the header doesn't say."""
    _check_every(every)
    try:
        return ceil(_reader(path).count_frames(path) / every)
    except ThermdataError:
        return 0


def image_size(path: Path) -> tuple[int, int]:
    """Width and height as shown, so after any rotation."""
    return _reader(path).size(path)


def load_image(path: Path) -> NDArray[np.uint8]:
    """A stored picture's pixels: (h, w) grey or (h, w, 3) RGB."""
    return Tone().apply(stills.read_with_opencv(path))


class _Reader(Protocol):
    def decode(self, path: Path, every: int) -> Iterator[Decoded]: ...
    def count_frames(self, path: Path) -> int: ...
    def is_deep(self, path: Path) -> bool: ...
    def size(self, path: Path) -> tuple[int, int]: ...


def _reader(path: Path) -> _Reader:
    return video if is_video(path) else stills


def _samples(files: Sequence[Path]) -> Iterator[NDArray[Any]]:
    for path in files[:: max(1, len(files) // _TONE_SAMPLES)]:
        with suppress(ThermdataError):
            every = max(1, count_pictures(path, 1) // _TONE_SAMPLES)
            yield from (decoded.pixels for decoded in _reader(path).decode(path, every))


def _encode(pixels: NDArray[np.uint8], suffix: str) -> tuple[bytes, str]:
    in_opencv_order = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    _, data = cv2.imencode(suffix, in_opencv_order, _JPEG_SETTINGS if suffix == ".jpg" else ())
    return data.tobytes(), suffix


def _check_every(every: int) -> None:
    if every < 1:
        raise ThermdataError(f"Can't keep every {every} frames. Give 1 for all frames, or more for fewer.")
