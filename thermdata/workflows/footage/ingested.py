"""What an ingest was asked to do, and what came of it."""

from dataclasses import dataclass, field
from math import inf, isfinite

from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.names import readable
from thermdata.support.progress import Progress
from thermdata.support.words import count

VIDEO_EVERY = 5


@dataclass(frozen=True)
class Request:
    every: int | None
    start: float
    stop: float
    group: str | None
    palette: str | None
    progress: Progress

    def __post_init__(self) -> None:
        if self.every is not None and self.every < 1:
            raise ThermdataError(f"Can't keep every {self.every} frames. Give 1 for all frames, or more for fewer.")
        if not (isfinite(self.start) and 0 <= self.start < self.stop):
            first, last = remedy(command="--from --to", app="“From” “To”").split()
            raise ThermdataError(f"There is no stretch {self.stretch}. Give seconds, with {first} before {last}.")

    @property
    def is_stretch(self) -> bool:
        return self.start > 0 or self.stop < inf

    @property
    def stretch(self) -> str:
        return f"from {self.start:g} s " + ("on" if self.stop == inf else f"to {self.stop:g} s")

    def every_for(self, kind: str) -> int:
        return self.every or (VIDEO_EVERY if kind == "video" else 1)


@dataclass
class Ingested:
    files: int = 0
    """The files that gave frames."""
    frames: int = 0
    known: int = 0
    """Files that the project had already, and that gave no more frames."""
    restored: int = 0
    """Files whose copy in the project was lost or damaged."""
    repeats: int = 0
    """The frames that are calibration freezes or near-duplicates."""
    problems: list[str] = field(default_factory=list)
    """Files that couldn't be read, or only in part, each with the reason."""
    warnings: list[str] = field(default_factory=list)
    """Frames that were added but look wrong."""
    notes: list[str] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        """Whether there were only problems."""
        return bool(self.problems) and not (self.files or self.known)

    def __str__(self) -> str:
        added = f"Added {count(self.frames, 'frame')} from {count(self.files, 'file')}."
        known = f" The project already had {count(self.known, 'file')}." if self.known else ""
        known += f" Restored {count(self.restored, 'lost or damaged source file')}." if self.restored else ""
        repeats = f" Kept out of the queues as freezes or near-duplicates: {self.repeats:,}." if self.repeats else ""
        summary = (added if self.files else "Added nothing.") + known + repeats
        troubles = [f"{TROUBLE}{one}" for one in (*self.problems, *self.warnings)]
        return readable("\n".join([summary, *troubles, *self.notes]))


TROUBLE = "Warning: "
"""How each problem's and warning's line begins."""
