"""Video in the common containers, through FFmpeg."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain, count, dropwhile, islice, repeat
from math import inf
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from thermdata.media import planes
from thermdata.media.fingerprints import Floats
from thermdata.media.reader import MAX_PIXELS, SAME_TIME, Decoded, Reader, Watcher, too_large, unreadable

# FFmpeg goes by content, and would follow a playlist named clip.mp4 to other files.
_CONTAINERS = "mov,avi,matroska,asf,flv,mpeg,mpegts,mpegvideo,m4v,h264,hevc,mjpeg,jpeg_pipe,ogg,mxf,dv,nut,yuv4mpegpipe"
_LOSSLESS_H264 = "High 4:4:4 Predictive"

_SEEK_LEADS = (0, 2, 20)
"""Seconds before a frame to seek to, in turn: formats without an index land only near the time asked for."""
_COMPARED_FRAMES = 32
_HIDDEN_FRAMES = ("vp8",)
"""Codecs with packets that are never shown."""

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
        return self.scan(every)

    def scan(self, every: int, watch: Watcher | None = None, start: float = 0, stop: float = inf) -> Iterator[Decoded]:
        reformatter, lost, index, turn = VideoReformatter(), [], -1, None
        for index, frame, stream in self._numbered(*self._first_at(start)):
            if frame is None:
                lost.append(index)
                continue
            time = time_of(frame, stream)
            seconds = (index / (stream.guessed_rate or 1) if time is None else time) + SAME_TIME
            if seconds >= stop:
                break
            if start > 0 and seconds < start:
                lost.clear()
                continue
            if watch:
                turn = turn or planes.turn_of(frame)
                watch(index, time, self.cells(frame, reformatter, turn))
            if index % every == 0:
                yield self.decoded(frame, reformatter, stream, index)
        if index < 0:
            raise unreadable(self.path, "it has no frames")
        if lost:
            raise unreadable(self.path, f"it is cut short or damaged at frame {lost[0]}")

    def decode_from(self, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
        """Seek to the frame where the format allows, and skip damaged frames."""
        reformatter = VideoReformatter()
        for number, frame, stream in self._numbered(index, timestamp):
            if frame is not None and number % every == 0:
                yield self.decoded(frame, reformatter, stream, number)

    def decoded(
        self, frame: av.VideoFrame, reformatter: VideoReformatter, stream: av.VideoStream, index: int
    ) -> Decoded:
        return Decoded(planes.upright_pixels(frame, reformatter), index, time_of(frame, stream), is_lossy(stream))

    def cells(self, frame: av.VideoFrame, reformatter: VideoReformatter, turn: planes.Turn) -> Floats:
        return planes.upright_cells(frame, reformatter, turn)

    def seconds(self) -> float:
        with opened(self.path) as (container, _):
            return (container.duration or 0) / av.time_base

    def samples(self, count: int) -> Iterator[Decoded]:
        """Seek to keyframes where the format allows."""
        with opened(self.path) as (container, stream):
            reformatter, times = VideoReformatter(), set()
            with suppress(av.FFmpegError):
                for step in range(count if container.duration else 0):
                    container.seek((container.start_time or 0) + (container.duration or 0) * step // (count - 1))
                    if (frame := next(container.decode(stream), None)) and frame.pts not in times:
                        times.add(frame.pts)
                        yield self.decoded(frame, reformatter, stream, 0)
        if len(times) < count // 4:  # It has few keyframes, or no index.
            yield from islice(self.decode(min(max(self.count_frames() // count, 1), _SAMPLED_EVERY)), count)

    def count_frames(self) -> int:
        with opened(self.path) as (container, stream):
            return stream.frames or round((container.duration or 0) / av.time_base * (stream.guessed_rate or 0))

    def is_deep(self) -> bool:
        with opened(self.path) as (_, stream):
            return stream.format is not None and stream.format.components[0].bits > 8

    def _numbered(
        self, index: int, timestamp: float | None
    ) -> Iterator[tuple[int, av.VideoFrame | None, av.VideoStream]]:
        """The frames from the one with this number and time on, with None for each that is lost."""
        for lead in _SEEK_LEADS:
            if timestamp is None or lead > timestamp:
                break
            with opened(self.path) as (container, stream):
                if not lead and container.format.name == "mpeg":  # Its first frames after a seek get wrong times.
                    continue
                frames = dropwhile(
                    lambda f: _seconds_after(f, stream, timestamp) < -SAME_TIME, frames_in(container, stream)
                )
                try:
                    ticks = round((timestamp - lead) / (stream.time_base or 1))
                    container.seek((stream.start_time or 0) + ticks, stream=stream)
                    first = next(frames, None)
                except av.FFmpegError:
                    continue
                if abs(_seconds_after(first, stream, timestamp)) < SAME_TIME:
                    yield from zip(count(index), chain([first], frames), repeat(stream))
                    return
        with opened(self.path) as (container, stream):
            yield from islice(zip(count(), frames_in(container, stream), repeat(stream)), index, None)

    def _first_at(self, seconds: float) -> tuple[int, float | None]:
        """The number and time of the last frame before this time, found by counting packets without decoding them.

        It is frame 0 wherever packets might not be frames one to one, since only decoding gives the numbers then.
        """
        if seconds <= 0:
            return 0, None
        with opened(self.path) as (container, stream):
            shown = [frame and frame.pts for frame in islice(frames_in(container, stream), _COMPARED_FRAMES)]
        with opened(self.path) as (container, stream):
            end = (stream.start_time or 0) + (seconds - SAME_TIME) / (stream.time_base or 1)
            ticks = np.sort(_packet_ticks(container, stream, end))
            before = int(np.searchsorted(ticks, end)) - 1
            if before < len(shown) or ticks[: len(shown)].tolist() != shown or not np.diff(ticks).all():
                return 0, None
            return before, _seconds(int(ticks[before]) - (stream.start_time or 0), stream.time_base)


def is_lossy(stream: av.VideoStream) -> bool:
    return stream.codec_context.codec.lossy and stream.profile != _LOSSLESS_H264


def _packet_ticks(container: InputContainer, stream: av.VideoStream, end: float) -> Sequence[int]:
    """The times of the frames up to `end` and a little beyond; none if a packet is damaged or time runs backwards."""
    ticks, decoded_at = array("q"), -inf
    if stream.codec_context.name in _HIDDEN_FRAMES:
        return []
    for packet in container.demux(stream):
        if packet.size and not packet.is_discard:
            if packet.pts is None or packet.is_corrupt or (packet.dts is not None and packet.dts < decoded_at):
                return []
            ticks.append(packet.pts)
            decoded_at = decoded_at if packet.dts is None else packet.dts
            if decoded_at > end:
                break
    return ticks


def _seconds_after(frame: av.VideoFrame | None, stream: av.VideoStream, timestamp: float) -> float:
    time = None if frame is None else time_of(frame, stream)
    return -inf if time is None else time - timestamp


def time_of(frame: av.VideoFrame, stream: av.VideoStream) -> float | None:
    return None if frame.pts is None else frame.time - _seconds(stream.start_time or 0, stream.time_base)


def _seconds(ticks: int, time_base: Fraction | None) -> float:
    """Without multiplying fractions, which is slow enough to notice on every frame."""
    return ticks * time_base.numerator / time_base.denominator if time_base else 0.0


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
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


def frames_in(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame | None]:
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
