"""What to label next."""

from dataclasses import dataclass

from thermdata.progress import Progress, silent
from thermdata.store import Project


@dataclass(frozen=True)
class Measured:
    frames: int


@dataclass(frozen=True)
class SelectedFrame:
    frame: int
    source: str
    frame_index: int
    reason: str


@dataclass(frozen=True)
class Selected:
    queue: str
    """The queue's id."""
    name: str
    frames: list[SelectedFrame]
    notes: list[str]


def measure_uncertainty(project: Project, *, progress: Progress = silent) -> Measured:
    """Run the flipped pass on each unlabelled frame whose proposal lacks it."""
    raise NotImplementedError


def select(project: Project, count: int, *, seed: int | None = None, progress: Progress = silent) -> Selected:
    """Queue the frames most worth labelling next."""
    raise NotImplementedError
