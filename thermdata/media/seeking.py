"""Reading the frames of a video that are nearest to given times."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from math import inf
from pathlib import Path
from typing import Generic, TypeVar

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from thermdata.media.reader import VERSION, Decoded
from thermdata.media.readers import reader_for
from thermdata.media.readers.video import VideoReader, frames_in, opened, time_of

NEAR_SECONDS = 0.11
"""A frame further than this from a time doesn't show that moment."""
_WORTH_SEEKING = 4
"""Seconds. Decoding on through a shorter gap costs less than starting again from a keyframe."""
_SEEK_LEADS = 0, 2, 20

_Frame = TypeVar("_Frame")


def frames_at(path: Path, times: Iterable[float], version: int = VERSION) -> Iterator[Decoded | None]:
    """Yield the frame that is nearest to each of these ascending times, or None where there is none near.

    A frame that is nearest to several times is the same object each time. Its `index` means nothing.
    `version` is as for `reader_for`.
    """
    if not isinstance(reader := reader_for(path, version), VideoReader):
        timed = ((one.timestamp, one) for one in reader.decode(1) if one.timestamp is not None)
        yield from map(_Cursor(timed).nearest, times)
        return
    with opened(path) as (container, stream):
        reformatter, cursor, last, shown, decoded = VideoReformatter(), None, -inf, None, None
        for time in times:
            if cursor is None or time - last > _WORTH_SEEKING:
                cursor = _Cursor(_frames_from(container, stream, time - NEAR_SECONDS))
            last, frame = time, cursor.nearest(time)
            if frame is not shown:
                shown = frame
                decoded = None if frame is None else reader.decoded(frame, reformatter, stream, 0)
            yield decoded


class _Cursor(Generic[_Frame]):
    """Moves forward through frames that come with their times."""

    def __init__(self, frames: Iterator[tuple[float, _Frame]]) -> None:
        self._frames = frames
        self._before: tuple[float, _Frame | None] = -inf, None
        self._after: tuple[float, _Frame | None] = -inf, None

    def nearest(self, time: float) -> _Frame | None:
        while self._after[0] < time:
            self._before, self._after = self._after, next(self._frames, None) or (inf, None)
        own, frame = min(self._before, self._after, key=lambda one: abs(one[0] - time))
        return frame if abs(own - time) <= NEAR_SECONDS else None


def _frames_from(
    container: InputContainer, stream: av.VideoStream, seconds: float
) -> Iterator[tuple[float, av.VideoFrame]]:
    """The frames from a keyframe before this time. Formats without an index land only near the time asked for."""
    for start in (*(max(seconds - lead, 0) for lead in _SEEK_LEADS), 0):
        with suppress(av.FFmpegError):
            container.seek((stream.start_time or 0) + int(start / (stream.time_base or 1)), stream=stream)
        frames = (frame for frame in frames_in(container, stream) if frame is not None)
        timed = ((time, frame) for frame in frames if (time := time_of(frame, stream)) is not None)
        if (first := next(timed, None)) and (first[0] <= seconds or not start):
            return chain([first], timed)
    return iter(())
