"""Formatting counts, figures, durations and frames' names for messages."""

from typing import Protocol


class InSource(Protocol):
    """A frame's place in the file that it came from."""

    @property
    def source(self) -> str: ...
    @property
    def index(self) -> int: ...
    @property
    def timestamp(self) -> float | None: ...


def frame_name(frame: InSource) -> str:
    """A still's file name, or a video's or stack's with the frame's number in it, as in the editor."""
    return frame.source if frame.timestamp is None and not frame.index else f"{frame.source}, frame {frame.index}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def figure(value: float | None, spec: str = ".3f") -> str:
    return "–" if value is None else format(value, spec)


def size(number: float) -> str:
    """A number of bytes, in the decimal units that disks are sold in."""
    unit = sum(number >= 999.5 * 1000**power for power in range(4))
    scaled = number / 1000**unit
    return f"{scaled:.{int(unit > 0 and scaled < 9.95)}f} {('bytes', 'kB', 'MB', 'GB', 'TB')[unit]}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} h"


def some(names: list[str], limit: int = 3) -> str:
    """The first few names, and how many follow."""
    separator = "; " if any(", " in name for name in names[:limit]) else ", "
    return separator.join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")
