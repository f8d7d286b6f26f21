"""The project in FiftyOne."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from thermdata.browse.views import VIEWS, View, view_url
from thermdata.progress import Progress, silent
from thermdata.store import Project
from thermdata.words import count

__all__ = ["VIEWS", "Indexed", "View", "browsing", "update_index", "view_url"]


@dataclass(frozen=True)
class Indexed:
    dataset: str
    """The FiftyOne data set's name."""
    frames: int
    updated: int

    def __str__(self) -> str:
        return f"The FiftyOne data set {self.dataset} has {count(self.frames, 'frame')}; {self.updated:,} updated."


def update_index(project: Project, *, progress: Progress = silent) -> Indexed:
    """Bring the project's FiftyOne data set up to date, and keep the tags that were set there."""
    raise NotImplementedError


@contextmanager
def browsing(
    project: Project, *, port: int | None = None, app_url: str = "http://127.0.0.1:8501", progress: Progress = silent
) -> Iterator[str]:
    """Serve the FiftyOne App on loopback, with an index that follows the project. Yields its address."""
    raise NotImplementedError
    yield ""
