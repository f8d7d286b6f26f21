"""Turning any camera file into the 8-bit images that a project stores."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.media.prefetch import prefetch
from thermdata.media.reader import Watcher
from thermdata.media.readers import reader_for
from thermdata.media.readers.stills import read_with_opencv
from thermdata.media.repeats import Repeats
from thermdata.media.tone import Mask, Tone
from thermdata.support.errors import ThermdataError

JPEG_QUALITY = 95

_HEADERS_READ = 500
_WINDOW_SAMPLES = 64
_PALETTE_SAMPLES = 6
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
    repeat: str | None = None


def choose_tone(files: Sequence[Path], *, palette: str | None = None, masks: Sequence[Mask] = ()) -> Tone:
    """Fit one tone mapping to a recording's files, skipping those that can't be read."""
    deep = []
    for path in files[:: max(1, len(files) // _HEADERS_READ)]:
        with suppress(ThermdataError):
            if reader_for(path).is_deep():
                deep.append(path)
    shallow = sorted(set(files) - set(deep), key=str)
    pictures = chain(_samples(deep, _WINDOW_SAMPLES), _samples(shallow, _PALETTE_SAMPLES))
    return Tone.fitting(pictures, palette=palette, stills=len(files) > 1, masks=masks)


def read_pictures(
    path: Path, *, tone: Tone, every: int = 5, repeats: Repeats | None = None, watch: Watcher | None = None
) -> Iterator[Picture]:
    """Yield frames 0, `every`, 2 × `every`, ... of a file, tone-mapped and encoded, and pass each to `repeats`.

    `watch` sees every frame. A damaged file raises ThermdataError after yielding what could be read.
    """
    _check_every(every)
    reader = reader_for(path)
    frames = reader.scan(every, watch) if watch else reader.decode(every)
    for decoded in prefetch(frames) if reader.is_video else frames:
        shown, (height, width) = tone.apply(decoded.pixels), decoded.pixels.shape[:2]
        if repeats:
            repeats.see(shown)
        kept = decoded.original if shown is decoded.pixels else None
        data, suffix = kept or _encode(shown, ".jpg" if decoded.lossy else ".png")
        yield Picture(decoded.index, decoded.timestamp, width, height, data, suffix)


def read_source(path: Path, index: int, timestamp: float | None) -> NDArray[Any]:
    """One frame as the file has it, before any tone mapping."""
    reader = reader_for(path)
    first = 0 if reader.kind() == "stills" else index  # An imported still has the number that it had in its video.
    for decoded in reader.decode_from(first, timestamp, 1 if reader.is_video else first or 1):
        return decoded.pixels
    raise ThermdataError(f"{path} has no frame {index}.")


def count_pictures(path: Path, every: int) -> int:
    """About how many pictures `read_pictures` yields; 0 if the header doesn't say."""
    _check_every(every)
    try:
        return ceil(reader_for(path).count_frames() / every)
    except ThermdataError:
        return 0


def image_size(path: Path) -> tuple[int, int]:
    """Width and height as shown, so after any rotation."""
    return reader_for(path).size()


def load_image(path: Path) -> NDArray[np.uint8]:
    """A stored picture's pixels: (h, w) grey or (h, w, 3) RGB."""
    return Tone().apply(read_with_opencv(path))


def _samples(files: Sequence[Path], count: int) -> Iterator[NDArray[Any]]:
    for path in files[:: max(1, len(files) // count)]:
        with suppress(ThermdataError):
            yield from (decoded.pixels for decoded in reader_for(path).samples(count))


def _encode(pixels: NDArray[np.uint8], suffix: str) -> tuple[bytes, str]:
    in_opencv_order = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    _, data = cv2.imencode(suffix, in_opencv_order, _JPEG_SETTINGS if suffix == ".jpg" else ())
    return data.tobytes(), suffix


def _check_every(every: int) -> None:
    if every < 1:
        raise ThermdataError(f"Can't keep every {every} frames. Give 1 for all frames, or more for fewer.")
