"""Video in the common containers, through FFmpeg."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain, dropwhile, islice
from math import inf
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from thermdata.media import planes
from thermdata.media.reader import MAX_PIXELS, Decoded, Reader, Watcher, too_large, unreadable

# FFmpeg goes by content, and would follow a playlist named clip.mp4 to other files.
_CONTAINERS = "mov,avi,matroska,asf,flv,mpeg,mpegts,mpegvideo,m4v,h264,hevc,mjpeg,jpeg_pipe,ogg,mxf,dv,nut,yuv4mpegpipe"
_LOSSLESS_H264 = "High 4:4:4 Predictive"

_SEEK_LEADS = (0, 2, 20)
"""Seconds before a frame to seek to, in turn: formats without an index land only near the time asked for."""
_SAME_TIME = 1e-5

_SAMPLED_EVERY = 5

_MISSING_SECONDS = 0.5
"""How much sooner than its header says a sound file may end."""


class VideoReader(Reader):
    suffixes = (
        *(".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".wmv", ".asf", ".flv"),
        *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg"),
        *(".ogv", ".mxf", ".dv", ".vob", ".nut", ".y4m"),
    )
    is_video = True

    def decode(self, every: int) -> Iterator[Decoded]:
        return self.scan(every, None)

    def scan(self, every: int, watch: Watcher | None) -> Iterator[Decoded]:
        with _opened(self.path) as (container, stream):
            lossy = stream.codec_context.codec.lossy and stream.profile != _LOSSLESS_H264
            reformatter = VideoReformatter()
            lost, index, turn = [], -1, None
            for index, frame in enumerate(_frames(container, stream)):
                if frame is None:
                    lost.append(index)
                    continue
                if watch:
                    turn = turn or planes.turn_of(frame)
                    watch(index, _time(frame, stream), planes.upright_cells(frame, reformatter, turn))
                if index % every == 0:
                    yield Decoded(planes.upright_pixels(frame, reformatter), index, _time(frame, stream), lossy)
        if index < 0:
            raise unreadable(self.path, "it has no frames")
        if lost:
            raise unreadable(self.path, f"it is cut short or damaged at frame {lost[0]}")

    def decode_from(self, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
        """Seek to the frame where the format allows, and skip damaged frames."""
        for lead in _SEEK_LEADS:
            if timestamp is None or lead > timestamp:
                break
            with _opened(self.path) as (container, stream), suppress(av.FFmpegError):
                container.seek(
                    (stream.start_time or 0) + int((timestamp - lead) / (stream.time_base or 1)), stream=stream
                )
                frames = dropwhile(
                    lambda f: _seconds_after(f, stream, timestamp) < -_SAME_TIME, _frames(container, stream)
                )
                if abs(_seconds_after(first := next(frames, None), stream, timestamp)) < _SAME_TIME:
                    yield from _decoded(enumerate(chain([first], frames), index), stream, every)
                    return
        with _opened(self.path) as (container, stream):
            yield from _decoded(islice(enumerate(_frames(container, stream)), index, None), stream, every)

    def samples(self, count: int) -> Iterator[Decoded]:
        """Seek to keyframes where the format allows."""
        with _opened(self.path) as (container, stream):
            reformatter, times = VideoReformatter(), set()
            with suppress(av.FFmpegError):
                for step in range(count if container.duration else 0):
                    container.seek((container.start_time or 0) + (container.duration or 0) * step // (count - 1))
                    if (frame := next(container.decode(stream), None)) and frame.pts not in times:
                        times.add(frame.pts)
                        yield Decoded(planes.upright_pixels(frame, reformatter))
        if len(times) < count // 4:  # It has few keyframes, or no index.
            yield from islice(self.decode(min(max(self.count_frames() // count, 1), _SAMPLED_EVERY)), count)

    def count_frames(self) -> int:
        with _opened(self.path) as (container, stream):
            return stream.frames or round((container.duration or 0) / av.time_base * (stream.guessed_rate or 0))

    def is_deep(self) -> bool:
        with _opened(self.path) as (_, stream):
            return stream.format is not None and stream.format.components[0].bits > 8


def _seconds_after(frame: av.VideoFrame | None, stream: av.VideoStream, timestamp: float) -> float:
    time = None if frame is None else _time(frame, stream)
    return -inf if time is None else time - timestamp


def _time(frame: av.VideoFrame, stream: av.VideoStream) -> float | None:
    return None if frame.pts is None else frame.time - _seconds(stream.start_time or 0, stream.time_base)


def _seconds(ticks: int, time_base: Fraction | None) -> float:
    """Without multiplying fractions, which is slow enough to notice on every frame."""
    return ticks * time_base.numerator / time_base.denominator if time_base else 0.0


def _decoded(
    frames: Iterable[tuple[int, av.VideoFrame | None]], stream: av.VideoStream, every: int
) -> Iterator[Decoded]:
    reformatter = VideoReformatter()
    for index, frame in frames:
        if frame is not None and index % every == 0:
            yield Decoded(planes.upright_pixels(frame, reformatter), index, _time(frame, stream))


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
            end = max(end, _seconds(ticks + (packet.duration or 0), packet.time_base))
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
