"""The base class of the readers of camera files, what they return, and how they refuse a file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, inf
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from thermdata.media.fingerprints import Floats, cells_of
from thermdata.support.errors import ThermdataError
from thermdata.support.names import readable

MAX_PIXELS = 80_000_000

VERSION = 2
"""Of how files are read. A recording's tone stores it, so that its frames can always be drawn again as they were."""

SAME_TIME = 1e-5

READERS: list[type["Reader"]] = []
"""In the order in which they are asked for a file: the newest first, so a subclass before its base."""

_Result = TypeVar("_Result")

Kind = Literal["video", "stack", "stills"]

Watcher = Callable[[int, float | None, Floats], None]
"""Takes a frame's number, its time and the cells of its fingerprint."""


@dataclass(frozen=True, eq=False)
class Decoded:
    pixels: NDArray[Any]
    """(h, w) grey or (h, w, 3) RGB, upright, at the depth of the source."""
    index: int = 0
    timestamp: float | None = None
    lossy: bool = False
    """Whether it is a frame of lossy video, which can be stored as a JPEG."""
    original: tuple[bytes, str] | None = None
    """The file's bytes and suffix, if every viewer shows them as `pixels`."""
    remark: str = ""
    """A sentence for the user on what had to be guessed, or was left out, in reading it."""


@dataclass
class Reader(ABC):
    """Reads one camera file. A subclass registers itself, and needs only `suffixes` and `decode`."""

    path: Path
    version: int = VERSION
    suffixes: ClassVar[tuple[str, ...]]
    is_video: ClassVar[bool] = False
    is_radiometric: ClassVar[bool] = False
    """Whether its raw values are known to rise with the temperature."""
    since: ClassVar[int] = 1
    """The first `VERSION` in which it is asked."""

    def __init_subclass__(cls) -> None:
        READERS.insert(0, cls)

    def accepts(self) -> bool:
        """Whether the file's content is for this reader. If not, the next reader with its suffix is asked."""
        return True

    @abstractmethod
    def decode(self, every: int) -> Iterator[Decoded]:
        """Yield frames 0, `every`, 2 × `every`, ... For a damaged file, yield what can be read, then raise."""

    def scan(self, every: int, watch: Watcher | None = None, start: float = 0, stop: float = inf) -> Iterator[Decoded]:
        """As `decode`, from `start` up to `stop` seconds. `watch` sees every frame of that stretch, kept or not."""
        step = 1 if watch else every
        for frame in self.decode_from(self.locate(start), None, step) if start > 0 else self.decode(step):
            seconds = (frame.index if frame.timestamp is None else frame.timestamp) + SAME_TIME
            if seconds >= stop:
                return
            if watch and seconds >= start:
                watch(frame.index, frame.timestamp, cells_of(frame.pixels))
            if frame.index % every == 0 and seconds >= start:
                yield frame

    def locate(self, seconds: float) -> int:
        """The number of a frame at this time or before it. Without a clock, a frame counts as a second."""
        return 0 if self.is_video else ceil(seconds - SAME_TIME)

    def seconds(self) -> float:
        """The length according to the header; 0 if it doesn't say."""
        return 0 if self.is_video else self.count_frames()

    def decode_from(self, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
        """As `decode`, starting at the frame with this number and time."""
        return (frame for frame in self.decode(every) if frame.index >= index)

    def samples(self, count: int) -> Iterator[Decoded]:
        """Yield about `count` frames from all through the file."""
        return self.decode(max(self.count_frames() // count, 1))

    def count_frames(self) -> int:
        """The number of frames according to the header; 0 if it doesn't say."""
        return 0 if self.is_video else 1

    def kind(self) -> Kind:
        return "video" if self.is_video else "stack" if self.count_frames() > 1 else "stills"

    def is_deep(self) -> bool:
        """Whether values have more than 8 bits."""
        return bool(next(self.decode(1)).pixels.dtype != np.uint8)

    def camera(self) -> str:
        """What the header tells of a still's camera and scale. Stills that differ in it don't share a tone."""
        return camera_name(None, self.size(), "counts") if self.is_deep() else ""

    def stated_palette(self) -> str | None:
        """The palette that the file says its picture is in."""
        return None

    def size(self) -> tuple[int, int]:
        """Width and height, after any rotation."""
        height, width = next(self.decode(1)).pixels.shape[:2]
        return width, height

    def head(self, size: int) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)


MANY_FILES = 2**15
"""The size of a cache that is to last through a folder of stills, which an ingest goes over several times."""


def once_per_file(files: int) -> Callable[[Callable[[Path], _Result]], Callable[[Path], _Result]]:
    """Cache what a function finds out about each of the last few files, for as long as the file is unchanged."""

    def decorate(function: Callable[[Path], _Result]) -> Callable[[Path], _Result]:
        cached = lru_cache(files)(lambda path, *_: function(path))

        def look_up(path: Path) -> _Result:
            try:
                status = path.stat()
            except OSError as error:
                raise unreadable(path, str(error.strerror)) from error
            return cached(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

        return look_up

    return decorate


def camera_name(model: object, sides: Iterable[int], values: str) -> str:
    """Such as "M30T 640×512 counts", whichever way up the camera was held."""
    name = model.strip("\0 ") if isinstance(model, str) else ""
    return f"{name} {'×'.join(map(str, sorted(sides, reverse=True)))} {values}".strip()


def unreadable(
    path: Path, reason: str, remedy: str = "Copy it from the camera again, or leave it out."
) -> ThermdataError:
    return ThermdataError(readable(f"{path} can't be read: {reason}. {remedy}"))


def too_large(path: Path) -> ThermdataError:
    return unreadable(path, f"it has more than {MAX_PIXELS // 10**6} million pixels", "Scale it down, or leave it out.")
