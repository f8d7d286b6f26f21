"""The project in FiftyOne, and what is done to frames chosen there."""

import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

from thermdata.browse.views import VIEWS, Choice
from thermdata.pose.validity import mended
from thermdata.store import Action, Edit, Mode, Project, State
from thermdata.support.ports import LOOPBACK, free_port, is_listening
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.workflows.labelling.annotate import open_frame

if TYPE_CHECKING:
    from thermdata.browse.index import Index

__all__ = ["VIEWS", "Choice", "Indexed", "browsing", "set_excluded", "update_index"]

_FOLLOW_EVERY_SECONDS = 0.5


@dataclass(frozen=True)
class Indexed:
    dataset: str
    """The FiftyOne data set's name."""
    frames: int
    updated: int

    def __str__(self) -> str:
        return f"The FiftyOne data set {self.dataset} has {count(self.frames, 'frame')}, {self.updated:,} just updated."


def update_index(project: Project, *, progress: Progress = silent) -> Indexed:
    """Bring the project's FiftyOne data set up to date, and keep the tags that were set there."""
    from thermdata.workflows.browsing.database import connected

    with connected(project, progress) as database:
        index = database.index(project)
        updated = index.catch_up(progress)
    return Indexed(index.name, len(project.frames), updated)


@contextmanager
def browsing(
    project: Project, *, port: int | None = None, app_url: str = "http://127.0.0.1:8501", progress: Progress = silent
) -> Iterator[str]:
    """Serve the FiftyOne App on loopback, with an index that follows the project. Yields its address.

    `app_url` is where thermdata's own app is: frames open in its editor, and it alone may embed FiftyOne.
    """
    from thermdata.workflows.browsing.database import connected

    free_port(port)  # A port that is taken is reported before the slow steps.
    with connected(project, progress) as database:
        index = database.index(project)
        index.catch_up(progress)
        progress("Starting FiftyOne", 0, 0)
        port = free_port(port)
        arguments = str(project.folder), index.name, port, app_url.rstrip("/")
        with _following(index), database.in_fiftyone("thermdata.browse.app:serve", *arguments) as serving:
            while not is_listening(port):
                if wait([serving], 0.05).done:
                    serving.result()  # It ends only by failing.
            yield f"http://{LOOPBACK}:{port}/datasets/{index.name}"


def keep_browsing(project: Project, *, app_url: str, progress: Progress) -> None:
    """Browse as a background job, which reports the address as its activity and runs until it is cancelled."""
    with browsing(project, app_url=app_url, progress=progress) as url:
        progress(url, 0, 0)
        threading.Event().wait()


def set_excluded(project: Project, frame_ids: Sequence[int], excluded: bool, *, author: str) -> int:
    """Take frames out of training, scoring and exports, or put them back. Returns how many that changed."""
    action = Action.EXCLUDE if excluded else Action.INCLUDE
    with project.transaction():
        frames = [project.frames[frame_id] for frame_id in dict.fromkeys(frame_ids)]
        frames = [frame for frame in frames if (frame.state is State.EXCLUDED) != excluded]
        for frame in frames:
            if frame.head_id:
                project.labels.save_unchanged(project.labels[frame.head_id], action, author)
                continue
            view = open_frame(project, frame.id, annotator=author, blind=project.blindness.hides(frame.id))
            people, kept = mended(view.people, frame.width, frame.height)
            edit = Edit(
                frame_id=frame.id,
                people=people,
                action=action,
                author=author,
                base=None,
                mode=Mode.BLIND if view.blind else Mode.EDITOR,
                proposal_id=view.proposal.id if view.proposal else None,
                provenance=list(compress(view.provenance, kept)),
            )
            project.labels.save(edit)
    return len(frames)


@contextmanager
def _following(index: "Index") -> Iterator[None]:
    def follow() -> None:
        failing = False
        while not ended.wait(5 if failing else _FOLLOW_EVERY_SECONDS):
            try:
                index.catch_up(thoroughly=failing)
                failing = False
            except Exception as error:
                if not failing:
                    logging.getLogger(__name__).warning("FiftyOne has fallen behind the project: %s", error)
                failing = True

    ended = threading.Event()
    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        ended.set()
        follower.join()
        index.catch_up()
