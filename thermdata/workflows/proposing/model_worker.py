"""The app's side of the model worker, which keeps the model in a process of its own so that saves never wait."""

from concurrent.futures import Future
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from thermdata.jobs import Worker
from thermdata.pose import People, Predictions
from thermdata.store import Project
from thermdata.support.errors import ThermdataError

_PATIENCE_SECONDS = 18
_WORKERS: dict[Path, "ModelWorker"] = {}


def model_worker(project: Project) -> "ModelWorker":
    return _WORKERS.setdefault(project.folder, ModelWorker(project.folder))


class ModelWorker:
    """Calls the methods of a `ModelService` in the worker."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._worker = folder, Worker("The model", niceness=5)
        self._carrying: WeakValueDictionary[int, Future[None]] = WeakValueDictionary()  # Each goes once it is done.

    def find_person(self, frame_id: int, where: list[float], known: People) -> tuple[Predictions, int]:
        """Find the person in a box, or the one at a point who isn't `known`. Also returns the model's id."""
        found: Future[tuple[Predictions, int]] = self._call("find_person", frame_id, where, known)
        try:
            return found.result(_PATIENCE_SECONDS)
        except TimeoutError:
            raise ThermdataError("The model is still being prepared. Try again in a moment.") from None

    def carry_from(self, frame_id: int) -> None:
        """Begin to carry this frame's label over."""
        self._carrying[frame_id] = self._call("carry_from", frame_id)

    def carried(self, frame_id: int) -> Future[None] | None:
        """What to wait for, if anything, until the next frame has this one's last save."""
        return self._carrying.get(frame_id)

    def prefetch(self, editor: str, frame_ids: list[int]) -> None:
        """Give better proposals to the frames after an editor's open one, instead of those it last asked for."""
        self._call("prefetch", editor, frame_ids)

    def _call(self, method: str, *arguments: Any) -> Future[Any]:
        return self._worker.submit("thermdata.workflows.proposing.model_service:call", self._folder, method, *arguments)
