"""The model worker's work: poses for clicks first, then carry-over, then better proposals for the next frames."""

import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, cast

from thermdata.pose import People, Predictions
from thermdata.propose import Yolo
from thermdata.store import Frame, Model, Project
from thermdata.support.errors import ThermdataError
from thermdata.workflows.proposing.carry import CARRIED_FRAMES, carry_over
from thermdata.workflows.proposing.improving import best_model, improvement
from thermdata.workflows.proposing.models import find_proposer, weights_of
from thermdata.workflows.proposing.proposer import Proposer

_STRETCH = 4
"""Frames that get new proposals together. More would keep the first waiting longer."""
_RETRY_SECONDS = 30

_MODEL = threading.RLock()
"""One thread at a time uses a model, so that a click gets every core."""
_CLICK = threading.RLock()
"""Held by a click from the moment that it waits for the model, which keeps prefetching from taking it again."""


def call(folder: Path, method: str, *arguments: Any) -> Any:
    return getattr(_service(folder), method)(*arguments)


class ModelService:
    """Each kind of work has a thread, so that none holds up a more urgent kind."""

    def __init__(self, project: Project) -> None:
        self._project, self._models = project, _Models(project)
        self._clicking, self._carrying, self._prefetching = (ThreadPoolExecutor(1) for _ in range(3))
        self._to_carry: dict[int, Future[None]] = {}
        self._to_prefetch: dict[str, list[int]] = {}

    def find_person(
        self, frame_id: int, where: list[float], known: People | None = None
    ) -> Future[tuple[Predictions, int]]:
        return self._clicking.submit(self._find_person, self._project.frames[frame_id], where, known)

    def carry_from(self, frame_id: int) -> Future[None]:
        """The future is done once the next frame is improved, which is all that an editor waits for."""
        new: Future[None] = Future()
        if (ready := self._to_carry.setdefault(frame_id, new)) is new:
            self._carrying.submit(_attempt, self._carry, frame_id)
        return ready

    def prefetch(self, editor: str, frame_ids: list[int]) -> None:
        self._to_prefetch[editor] = frame_ids
        self._prefetching.submit(_attempt, self._prefetch, editor)

    def _find_person(self, frame: Frame, where: list[float], known: People | None) -> tuple[Predictions, int]:
        with _CLICK:
            proposer = self._models.of(best := best_model(self._project, frame)) or self._models.default(best)
            return proposer.find_person(frame, where, known), proposer.model_id

    def _carry(self, frame_id: int) -> None:
        ready = self._to_carry.pop(frame_id)
        try:
            for _ in carry_over(self._project, frame_id):
                if not ready.done():
                    ready.set_result(None)
                if frame_id in self._to_carry:  # A newer save makes the rest stale.
                    break
        finally:
            if not ready.done():
                ready.set_result(None)

    def _prefetch(self, editor: str) -> None:
        wait(list(self._to_carry.values()))
        if not (wanted := self._to_prefetch.pop(editor, None)):
            return
        open_frame, *others = map(self._project.frames.__getitem__, wanted)
        project = self._project
        if proposer := self._models.of(best_model(project, open_frame)):  # So that a click finds it loaded.
            proposer.warm_up(open_frame)
        first, better = next(((one, how) for one in others if (how := improvement(project, one))), (open_frame, None))
        if better and (proposer := self._models.of(better.model)):
            beside = project.frames.beside
            same = takewhile(lambda one: improvement(project, one) == better, beside(first, _STRETCH - 1))
            proposer.propose([first, *same], better.method, better.options, only_unchanged=True)
            if labelled := next((one for one in beside(first, -CARRIED_FRAMES) if one.head_id), None):
                self.carry_from(labelled.id)  # The new proposals have replaced what was carried over.
            self._to_prefetch.setdefault(editor, wanted)
            self._prefetching.submit(_attempt, self._prefetch, editor)


class _Models:
    """Loads models, and keeps the last two."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._loaded: dict[int, Proposer] = {}
        self._missing_until: dict[int, float] = {}

    def of(self, model: Model | None) -> Proposer | None:
        """The model, if its weights are at hand."""
        if model is None:
            return None
        if proposer := self._loaded.get(model.id):
            return proposer
        if time.monotonic() > self._missing_until.get(model.id, 0):
            if path := weights_of(self._project, model):
                return self._load(model.id, path)
            self._missing_until[model.id] = time.monotonic() + _RETRY_SECONDS
        return None

    def default(self, instead_of: Model | None) -> Proposer:
        try:
            model, path = find_proposer(self._project, None)
        except ThermdataError as error:
            if instead_of and instead_of.imported:
                why = f"{instead_of.name}'s predictions were imported, so a click needs another model."
                raise ThermdataError(f"{why} {error}") from error
            raise
        return self._load(model.id, cast(Path, path))

    def _load(self, model_id: int, path: Path) -> Proposer:
        with _CLICK, _MODEL:
            if model_id not in self._loaded:
                proposer = Proposer(self._project, model_id, path, _LockedModel)
                proposer.tta.threads = 1  # Or a click would wait behind several calls.
                proposer.tta.warm_up()
                self._loaded = dict([*list(self._loaded.items())[-1:], (model_id, proposer)])
            return self._loaded[model_id]


class _LockedModel(Yolo):
    def predict(self, *arguments: Any, **keywords: Any) -> Iterator[Predictions]:
        with _CLICK:
            pass  # Lets a click that waits go first.
        with _MODEL:
            return iter(list(super().predict(*arguments, **keywords)))


@cache
def _service(folder: Path) -> ModelService:
    return ModelService(Project.open(folder))


def _attempt(work: Callable[..., None], *arguments: Any) -> None:
    try:
        with suppress(ThermdataError, OSError):  # Such as a missing image. Labelling goes on without help.
            work(*arguments)
    except Exception:
        traceback.print_exc()
