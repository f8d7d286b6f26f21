"""Turning any camera file into the 8-bit images that a project stores."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from math import ceil, gcd, inf
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.media.palettes import BLACK_HOT, MIXED, WHITE_HOT
from thermdata.media.prefetch import prefetch
from thermdata.media.reader import VERSION, Decoded, Reader, Watcher, unreadable
from thermdata.media.readers import reader_for
from thermdata.media.readers.stills import read_with_opencv
from thermdata.media.repeats import Repeats
from thermdata.media.report import Report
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


def choose_tone(
    files: Sequence[Path], *, palette: str | None = None, masks: Sequence[Mask] = (), version: int = VERSION
) -> Tone:
    """Fit one tone to a recording's files, skipping those that can't be read. What they state goes before a guess."""
    deep, shallow, stills = list[Reader](), list[Reader](), len(files) > 1
    for path in files[:: max(1, len(files) // _HEADERS_READ)]:
        with suppress(ThermdataError):
            reader = reader_for(path, version)
            (deep if reader.is_deep() else shallow).append(reader)
            stills = stills or reader.kind() == "stills"
    stated = {reader.stated_palette() for reader in shallow}
    named = palette or (stated.pop() if len(stated) == 1 else None)
    depths = set()

    def pictures() -> Iterator[NDArray[Any]]:
        for pixels in chain(_samples(deep, _WINDOW_SAMPLES), _samples(shallow, _PALETTE_SAMPLES)):
            depths.add(pixels.itemsize)
            yield pixels

    tone = replace(Tone.fitting(pictures(), palette=named, stills=stills, masks=masks), version=version)
    if palette not in (None, WHITE_HOT) and deep and 1 not in depths and all(one.is_radiometric for one in deep):
        return replace(tone, palette=WHITE_HOT, curve="", basis="overruled")
    return replace(tone, basis="stated") if named and not palette else tone


def suits(tone: Tone, files: Sequence[Path]) -> bool:
    """Whether new stills can join a recording with this tone: they are read the same way, and on its scale."""
    shallow = []
    for path in files[:: max(1, len(files) // _WINDOW_SAMPLES)]:
        with suppress(ThermdataError):
            pixels = read_source(path, 0, None)
            is_read_alike = tone.version == VERSION or np.array_equal(pixels, read_source(path, 0, None, tone.version))
            if not is_read_alike or not tone.fits(pixels):
                return False
            shallow += [path] * (pixels.dtype == np.uint8)
    if not shallow or tone.palette == MIXED:
        return True
    theirs = choose_tone(shallow)
    if theirs.basis == "stated":
        return theirs.palette == tone.palette
    # What somebody has put right for the recording holds for its new stills too.
    return (
        tone.basis == "chosen"
        or theirs.palette == tone.palette
        or bool(theirs.curve and tone.curve)
        or ((theirs.palette, theirs.basis, tone.palette) == (WHITE_HOT, "guessed", BLACK_HOT))
    )


def read_frames(
    path: Path,
    *,
    tone: Tone,
    every: int = 1,
    start: float = 0,
    stop: float = inf,
    watch: Watcher | None = None,
    report: Report | None = None,
) -> Iterator[Decoded]:
    """Yield frames 0, `every`, 2 × `every`, ... of a file in 8 bits, from `start` up to `stop` seconds.

    It seeks, and a frame has the number that it has in a full read. `watch` sees every frame of the stretch, and
    `report` gathers what the user should hear. A damaged file raises ThermdataError after yielding what could be read.
    """
    _check_every(every)
    reader = reader_for(path, tone.version)
    frames = reader.scan(every, watch, start, stop)
    if report and (start > 0 or stop < inf) and not reader.is_video:
        report.remark(path, "It has no clock, so the stretch was taken to be in pages, counted from 0.")
    for decoded in prefetch(frames) if reader.is_video else frames:
        yield _toned(decoded, tone, path, report)


def read_pictures(
    path: Path,
    *,
    tone: Tone,
    every: int = 5,
    start: float = 0,
    stop: float = inf,
    repeats: Repeats | None = None,
    watch: Watcher | None = None,
    report: Report | None = None,
) -> Iterator[Picture]:
    """As `read_frames`, encoded for the project. Each frame is passed to `repeats`."""
    for frame in read_frames(path, tone=tone, every=every, start=start, stop=stop, watch=watch, report=report):
        if repeats:
            repeats.see(frame.pixels)
        yield encoded(frame)


def read_again(
    path: Path, indices: Collection[int], timestamp: float | None, *, tone: Tone, report: Report | None = None
) -> Iterator[Decoded]:
    """Yield the frames with these numbers in 8 bits, but for damaged ones. `timestamp` is that of the first."""
    reader, first, last = reader_for(path, tone.version), min(indices), max(indices)
    frames = reader.decode_from(first, timestamp if first else None, gcd(*indices) or 1)
    for decoded in prefetch(frames) if reader.is_video else frames:
        if decoded.index in indices:
            yield _toned(decoded, tone, path, report)
        if decoded.index >= last:
            return


def encoded(frame: Decoded) -> Picture:
    data, suffix = frame.original or _encode(frame.pixels, ".jpg" if frame.lossy else ".png")
    return Picture(frame.index, frame.timestamp, frame.pixels.shape[1], len(frame.pixels), data, suffix)


def read_source(path: Path, index: int, timestamp: float | None, version: int = VERSION) -> NDArray[Any]:
    """One frame as the file has it, before any tone mapping. For a project's source, pass its tone's version."""
    reader = reader_for(path, version)
    first = 0 if reader.kind() == "stills" else index  # An imported still has the number that it had in its video.
    for decoded in reader.decode_from(first, timestamp):
        return decoded.pixels
    raise unreadable(path, f"it has no frame {index}")


def count_pictures(path: Path, every: int, start: float = 0, stop: float = inf) -> int:
    """About how many pictures `read_pictures` yields; 0 if the header doesn't say."""
    _check_every(every)
    try:
        reader = reader_for(path)
        seconds = reader.seconds() if start > 0 or stop < inf else 0
        share = max(min(stop, seconds) - start, 0) / seconds if seconds else 1
        return ceil(reader.count_frames() * share / every)
    except ThermdataError:
        return 0


def image_size(path: Path) -> tuple[int, int]:
    """Width and height as shown, so after any rotation."""
    return reader_for(path).size()


def load_image(path: Path) -> NDArray[np.uint8]:
    """A stored picture's pixels: (h, w) grey or (h, w, 3) RGB."""
    return Tone().apply(read_with_opencv(path))


def _toned(frame: Decoded, tone: Tone, path: Path, report: Report | None) -> Decoded:
    own = tone.for_picture(frame.pixels)
    shown = (
        frame if (pixels := own.apply(frame.pixels)) is frame.pixels else replace(frame, pixels=pixels, original=None)
    )
    if report:
        report.see(path, shown, tone, own)
    return shown


def _samples(readers: Sequence[Reader], count: int) -> Iterator[NDArray[Any]]:
    for reader in readers[:: max(1, len(readers) // count)]:
        with suppress(ThermdataError):
            yield from (decoded.pixels for decoded in reader.samples(count))


def _encode(pixels: NDArray[np.uint8], suffix: str) -> tuple[bytes, str]:
    in_opencv_order = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    _, data = cv2.imencode(suffix, in_opencv_order, _JPEG_SETTINGS if suffix == ".jpg" else ())
    return data.tobytes(), suffix


def _check_every(every: int) -> None:
    if every < 1:
        raise ThermdataError(f"Can't keep every {every} frames. Give 1 for all frames, or more for fewer.")
