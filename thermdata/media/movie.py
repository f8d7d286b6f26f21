"""Writing a video that browsers play: H.264 in an MP4 whose index comes first."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

_TICK = Fraction(1, 90_000)
_ENCODING = {"preset": "superfast", "crf": "21", "tune": "zerolatency"}


@contextmanager
def writing_movie(
    path: Path, size: tuple[int, int], rate: float, comment: str
) -> Iterator[Callable[[NDArray[np.uint8], float], None]]:
    """Yield a function that adds an RGB picture of this size, whose sides are even, at a time in seconds."""
    with av.open(str(path.absolute()), "w", "mp4", {"movflags": "+faststart"}) as container:
        container.metadata["comment"] = comment
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), _ENCODING)
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        stream.codec_context.time_base, stream.codec_context.thread_count = _TICK, 1
        last = -1

        def add(pixels: NDArray[np.uint8], time: float) -> None:
            nonlocal last
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = last = max(round(time / _TICK), last + 1)  # A camera's clock can stand still or jump back.
            frame.time_base = _TICK
            container.mux(stream.encode(frame))

        yield add
        container.mux(stream.encode())


def comment_of(path: Path) -> str | None:
    with suppress(OSError, av.FFmpegError), av.open(str(path.absolute()), format="mp4") as container:
        return container.metadata.get("comment")
    return None
