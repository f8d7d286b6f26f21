"""Reading a video's frames."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, dropwhile, islice
from math import inf
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from thermdata.media.decoded import MAX_PIXELS, Decoded, too_large, unreadable

# FFmpeg goes by content, and would follow a playlist named clip.mp4 to other files.
_CONTAINERS = "mov,avi,matroska,asf,flv,mpeg,mpegts,mpegvideo,m4v,h264,hevc,mjpeg,jpeg_pipe"
_LOSSLESS_H264 = "High 4:4:4 Predictive"
_PLANAR_YUV = {f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (411, 420, 422, 440, 444)}
_LIMITED_TO_FULL = np.clip(np.rint((np.arange(256) - 16) * 255 / 219), 0, 255).astype(np.uint8)

_CHROMA_NOISE = 4
"""How far from neutral the colour of grey footage strays through compression."""

_SEEK_LEADS = (0, 2, 20)
"""Seconds before a frame to seek to, in turn: formats without an index land only near the time asked for."""
_SAME_TIME = 1e-5

_MISSING_SECONDS = 0.5
"""How much sooner than its header says a sound file may end."""


def decode(path: Path, every: int) -> Iterator[Decoded]:
    """Frames 0, `every`, 2 × `every`, ...; a damaged file raises once the rest of it has been read."""
    with _opened(path) as (container, stream):
        lossy = stream.codec_context.codec.lossy and stream.profile != _LOSSLESS_H264
        start = float((stream.start_time or 0) * (stream.time_base or 0))
        reformatter = VideoReformatter()
        lost, index = [], -1
        for index, frame in enumerate(_frames(container, stream)):
            if frame is None:
                lost.append(index)
            elif index % every == 0:
                pixels = np.rot90(_pixels(frame, reformatter), round(frame.rotation / 90))
                yield Decoded(pixels, index, None if frame.pts is None else frame.time - start, lossy)
    if index < 0:
        raise unreadable(path, "it has no frames")
    if lost:
        raise unreadable(path, f"it is cut short or damaged at frame {lost[0]}")


def decode_from(path: Path, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
    """As `decode`, from the frame that it gave this number and time, and passing over damage."""
    for lead in _SEEK_LEADS:
        if timestamp is None or lead > timestamp:
            break
        with _opened(path) as (container, stream), suppress(av.FFmpegError):
            container.seek((stream.start_time or 0) + int((timestamp - lead) / (stream.time_base or 1)), stream=stream)
            frames = dropwhile(lambda f: _gap(f, stream, timestamp) < -_SAME_TIME, _frames(container, stream))
            if abs(_gap(first := next(frames, None), stream, timestamp)) < _SAME_TIME:
                yield from _decoded(enumerate(chain([first], frames), index), stream, every)
                return
    with _opened(path) as (container, stream):
        yield from _decoded(islice(enumerate(_frames(container, stream)), index, None), stream, every)


def _gap(frame: av.VideoFrame | None, stream: av.VideoStream, timestamp: float) -> float:
    time = None if frame is None else _time(frame, stream)
    return -inf if time is None else time - timestamp


def _time(frame: av.VideoFrame, stream: av.VideoStream) -> float | None:
    return None if frame.pts is None else frame.time - float((stream.start_time or 0) * (stream.time_base or 0))


def _decoded(
    frames: Iterable[tuple[int, av.VideoFrame | None]], stream: av.VideoStream, every: int
) -> Iterator[Decoded]:
    reformatter = VideoReformatter()
    for index, frame in frames:
        if frame is not None and index % every == 0:
            yield Decoded(
                np.rot90(_pixels(frame, reformatter), round(frame.rotation / 90)), index, _time(frame, stream)
            )


def count_frames(path: Path) -> int:
    """By the header, which some formats leave empty."""
    with _opened(path) as (container, stream):
        return stream.frames or round((container.duration or 0) / av.time_base * (stream.guessed_rate or 0))


def is_deep(path: Path) -> bool:
    """Whether values have more than 8 bits."""
    with _opened(path) as (_, stream):
        return stream.format is not None and _is_deep(stream.format)


def size(path: Path) -> tuple[int, int]:
    height, width = next(decode(path, 1)).pixels.shape[:2]  # PyAV tells the rotation only with a frame.
    return width, height


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        with av.open(
            str(path.absolute()), container_options={"format_whitelist": _CONTAINERS}, metadata_errors="replace"
        ) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                raise unreadable(path, "it has no picture in a known encoding", "Convert it to MP4, or leave it out.")
            if stream.width * stream.height > MAX_PIXELS:
                raise too_large(path)
            yield container, stream
    except OSError as error:
        raise unreadable(path, str(error.strerror)) from error
    except av.FFmpegError as error:
        raise unreadable(path, "it is cut short, damaged or not a video") from error


def _frames(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame | None]:
    """Every frame, with None for each that is lost, and for a missing end."""
    end = 0.0
    for packet in container.demux():
        if (ticks := packet.dts if packet.pts is None else packet.pts) is not None:
            end = max(end, float((ticks + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == stream.index:
            try:
                yield from [None] if packet.is_corrupt else stream.decode(packet)
            except av.InvalidDataError:
                yield None
    if end and end < _declared_seconds(container, stream) - _MISSING_SECONDS - 1 / (stream.guessed_rate or 1):
        yield None


def _declared_seconds(container: InputContainer, stream: av.VideoStream) -> float:
    if container.format.name == "avi":  # FFmpeg shortens an AVI's duration to fit what is left of the file.
        return float(stream.frames * (stream.time_base or 0))
    return (container.duration or 0) / av.time_base


def _pixels(frame: av.VideoFrame, reformatter: VideoReformatter) -> NDArray[Any]:
    """(h, w) if the frame is grey, else (h, w, 3) RGB, in full range."""
    name = frame.format.name
    if name in _PLANAR_YUV and _is_neutral(_plane(frame, 1)) and _is_neutral(_plane(frame, 2)):
        full_range = frame.color_range == ColorRange.JPEG or name.startswith("yuvj")
        return _plane(frame, 0).copy() if full_range else cv2.LUT(_plane(frame, 0), _LIMITED_TO_FULL)
    deep = _is_deep(frame.format)
    if deep and name.startswith("gray"):
        return reformatter.reformat(frame, format="grayf32le" if "f" in name else "gray16le").to_ndarray()
    rgb = reformatter.reformat(frame, format="rgb48le" if deep else "rgb24").to_ndarray()
    return rgb[..., 0] if (rgb == rgb[..., :1]).all() else rgb


def _plane(frame: av.VideoFrame, index: int) -> NDArray[np.uint8]:
    plane = frame.planes[index]
    values: NDArray[np.uint8] = np.frombuffer(plane, np.uint8)  # type: ignore[call-overload]
    return values.reshape(-1, plane.line_size)[: plane.height, : plane.width]


def _is_neutral(chroma: NDArray[np.uint8]) -> bool:
    return bool(chroma.min() >= 128 - _CHROMA_NOISE and chroma.max() <= 128 + _CHROMA_NOISE)


def _is_deep(pixel_format: av.VideoFormat) -> bool:
    return pixel_format.components[0].bits > 8
