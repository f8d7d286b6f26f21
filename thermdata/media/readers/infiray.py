"""Recordings and snapshots of InfiRay's P2 Pro, Topdon's TC001 and their kin, with one half of each frame kept."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL.ImageFile import ImageFile

from thermdata.media import planes, stacked
from thermdata.media.fingerprints import Floats, cells_of
from thermdata.media.reader import Decoded, once_per_file
from thermdata.media.readers import stills, tiff, video
from thermdata.media.stacked import Halves

_SNAPSHOT_WIDTHS = (*stacked.WIDTHS, 512, 768)
"""Most photos have the shape of a stacked frame on its side, and aren't worth decoding twice."""
_WAKING = 200
"""The frames for which a camera may send blanks after it is switched on."""
_BLANK = 8
_WHOLE_BYTES = ("yuyv422", "uyvy422", "yvyu422", "yuv422p", "yuvj422p", "gray16le", "gray16be")
"""The pixel formats that keep both bytes of each pixel."""


@dataclass(frozen=True)
class _Layout:
    halves: Halves
    has_raw: bool


class StackedVideoReader(video.VideoReader):
    since = 2

    def accepts(self) -> bool:
        return _layout_of(self.path) is not None

    def decoded(
        self, frame: av.VideoFrame, reformatter: VideoReformatter, stream: av.VideoStream, index: int
    ) -> Decoded:
        pixels = planes.turned(self._half(frame, reformatter), planes.turn_of(frame))
        has_raw = self._layout.has_raw
        remark = stacked.RAW_USED if has_raw else stacked.PICTURE_USED
        return Decoded(pixels, index, video.time_of(frame, stream), video.is_lossy(stream), remark=remark)

    def cells(self, frame: av.VideoFrame, reformatter: VideoReformatter, turn: planes.Turn) -> Floats:
        return cells_of(planes.turned(self._half(frame, reformatter), turn))

    def is_deep(self) -> bool:
        return self._layout.has_raw

    @cached_property
    def _layout(self) -> _Layout:
        layout = _layout_of(self.path)
        assert layout
        return layout

    def _half(self, frame: av.VideoFrame, reformatter: VideoReformatter) -> NDArray[np.float32] | NDArray[np.uint8]:
        if self._layout.has_raw:
            return stacked.celsius(_words(frame)[self._layout.halves.raw])
        return stacked.without_tint(_pixels(reformatter.reformat(frame, format="rgb24"))[self._layout.halves.picture])


class StackedStillReader(stills.StillReader):
    since = 2

    def accepts(self) -> bool:
        size = stills.header_of(self.path).size
        if min(size) not in _SNAPSHOT_WIDTHS or not stacked.may_be_stacked(*size) or self.count_frames() > 1:
            return False
        with stills.opened(self.path) as image:
            return _half(image) is not None

    def picture(self, image: ImageFile) -> Decoded:
        half = _half(image)
        assert half
        return replace(half, pixels=stills.upright(half.pixels, stills.orientation_of(image)))

    def size(self) -> tuple[int, int]:
        height, width = next(self.decode(1)).pixels.shape[:2]
        return width, height


class StackedTiffReader(tiff.RawTiffReader):
    since = 2

    def accepts(self) -> bool:
        return super().accepts() and self._halves is not None

    def decode_from(self, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
        assert self._halves
        for page in super().decode_from(index, timestamp, every):
            yield replace(page, pixels=stacked.celsius(page.pixels[self._halves.raw]), remark=stacked.RAW_USED)

    @cached_property
    def _halves(self) -> Halves | None:
        with self._tiff() as file:
            first = file.pages.first
            if first.dtype != np.uint16 or not stacked.may_be_stacked(*first.shape):
                return None
        return stacked.halves_of_words(next(super().decode_from(0, None)).pixels)


def _half(image: ImageFile) -> Decoded | None:
    pixels = stills.pixels_of(image)
    if pixels.dtype == np.uint16 and (halves := stacked.halves_of_words(pixels)):
        return Decoded(stacked.celsius(pixels[halves.raw]), remark=stacked.RAW_USED)
    if pixels.dtype == np.uint8 and (halves := stacked.halves_of_picture(pixels)):
        return Decoded(stacked.without_tint(pixels[halves.picture]), remark=stacked.PICTURE_USED)
    return None


@once_per_file(64)
def _layout_of(path: Path) -> _Layout | None:
    with video.opened(path) as (container, stream):
        if not stacked.may_be_stacked(stream.width, stream.height):
            return None
        for frame in filter(None, islice(video.frames_in(container, stream), 0, _WAKING, _WAKING // 8)):
            is_whole = frame.format.name in _WHOLE_BYTES and not video.is_lossy(stream)
            if is_whole and (halves := stacked.halves_of_words(_words(frame))):
                # Turning or enlarging a frame blends the high bytes of neighbours.
                return _Layout(halves, frame.width in stacked.WIDTHS and frame.width < frame.height)
            halves = None
            if not frame.format.is_rgb:
                halves = stacked.find_halves(*_pixels(frame.reformat(format="yuv444p"))[1:])
            # What OpenCV or a screen recorder saves has been RGB, whatever it is stored as.
            if halves := halves or stacked.halves_of_picture(_pixels(frame.reformat(format="rgb24"))):
                return _Layout(halves, False)
            if np.ptp(_pixels(frame.reformat(format="gray"))[-frame.height // 3 :]) > _BLANK:
                break
    return None


def _pixels(frame: av.VideoFrame) -> NDArray[np.uint8]:
    return np.asarray(frame.to_ndarray(), np.uint8)


def _words(frame: av.VideoFrame) -> NDArray[np.uint16]:
    """Each pixel's two bytes as the camera sent them. A conversion by FFmpeg might change their range."""
    name, rows = frame.format.name, [planes.bytes_of(plane) for plane in frame.planes]
    if len(rows) == 3:
        high = np.dstack([chroma[:, : (frame.width + 1) // 2] for chroma in rows[1:]]).reshape(frame.height, -1)
        return np.asarray(high[:, : frame.width].astype(np.uint16) << 8 | rows[0][:, : frame.width], np.uint16)
    words = np.ascontiguousarray(rows[0][:, : 2 * frame.width]).view(
        ">u2" if name in ("uyvy422", "gray16be") else "<u2"
    )
    return words.astype(np.uint16)
