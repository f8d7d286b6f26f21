"""What the video and still readers hand over, and how they refuse a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from thermdata.support.errors import ThermdataError

MAX_PIXELS = 80_000_000


@dataclass(frozen=True, eq=False)
class Decoded:
    pixels: NDArray[Any]
    """(h, w) grey or (h, w, 3) RGB, upright, at the depth of the source."""
    index: int = 0
    timestamp: float | None = None
    lossy: bool = False
    """Whether it is a frame of lossy video, which a good JPEG does no harm."""
    original: tuple[bytes, str] | None = None
    """The file's bytes and suffix, if every viewer shows them as `pixels`."""


def unreadable(
    path: Path, reason: str, remedy: str = "Copy it from the camera again, or leave it out."
) -> ThermdataError:
    return ThermdataError(f"{path} can't be read: {reason}. {remedy}")


def too_large(path: Path) -> ThermdataError:
    return unreadable(path, f"it has more than {MAX_PIXELS // 10**6} million pixels", "Scale it down, or leave it out.")
