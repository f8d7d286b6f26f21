"""The base class of the readers of camera files, what they return, and how they refuse a file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from thermdata.media.fingerprints import Floats, cells_of
from thermdata.support.errors import ThermdataError

MAX_PIXELS = 80_000_000

READERS: list[type["Reader"]] = []
"""In the order in which they are asked for a file: the newest first, so a subclass before its base."""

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


@dataclass
class Reader(ABC):
    """Reads one camera file. A subclass registers itself, and needs only `suffixes` and `decode`."""

    path: Path
    suffixes: ClassVar[tuple[str, ...]]
    is_video: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        READERS.insert(0, cls)

    def accepts(self) -> bool:
        """Whether the file's content is for this reader. If not, the next reader with its suffix is asked."""
        return True

    @abstractmethod
    def decode(self, every: int) -> Iterator[Decoded]:
        """Yield frames 0, `every`, 2 × `every`, ... For a damaged file, yield what can be read, then raise."""

    def scan(self, every: int, watch: Watcher) -> Iterator[Decoded]:
        """As `decode`, and pass every frame to `watch`, kept or not."""
        for frame in self.decode(1):
            watch(frame.index, frame.timestamp, cells_of(frame.pixels))
            if frame.index % every == 0:
                yield frame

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

    def size(self) -> tuple[int, int]:
        """Width and height, after any rotation."""
        height, width = next(self.decode(1)).pixels.shape[:2]
        return width, height

    def head(self, size: int) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)


def unreadable(
    path: Path, reason: str, remedy: str = "Copy it from the camera again, or leave it out."
) -> ThermdataError:
    return ThermdataError(f"{path} can't be read: {reason}. {remedy}")


def too_large(path: Path) -> ThermdataError:
    return unreadable(path, f"it has more than {MAX_PIXELS // 10**6} million pixels", "Scale it down, or leave it out.")
