"""The model worker's work: poses for clicks first, then carry-over, then thorough proposals for the next frames."""

import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from thermdata.media import load_image
from thermdata.pose import Predictions
from thermdata.propose import TTAPredictor, Yolo
from thermdata.store import Frame, Method, Project, State
from thermdata.support.errors import ThermdataError
from thermdata.workflows.proposing.carry import CARRIED_FRAMES, carry_over
from thermdata.workflows.proposing.models import default_weights, find_model, weights_of
from thermdata.workflows.proposing.propose import propose_stretch

_STRETCH = 4
"""Frames that get thorough proposals together. More would be tracked better, and keep the first waiting longer."""
_RETRY_SECONDS = 30

_MODEL = threading.RLock()
"""One thread at a time may use a model: two at once kill torch on Apple's GPU."""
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

    def find_person(self, frame_id: int, where: list[float]) -> Future[tuple[Predictions, int]]:
        return self._clicking.submit(self._find_person, self._project.frames[frame_id], where)

    def carry_from(self, frame_id: int) -> Future[None]:
        """The future is done once the next frame is improved, which is all that an editor waits for."""
        new: Future[None] = Future()
        if (ready := self._to_carry.setdefault(frame_id, new)) is new:
            self._carrying.submit(_attempt, self._carry, frame_id)
        return ready

    def prefetch(self, editor: str, frame_ids: list[int]) -> None:
        self._to_prefetch[editor] = frame_ids
        self._prefetching.submit(_attempt, self._prefetch, editor)

    def _find_person(self, frame: Frame, where: list[float]) -> tuple[Predictions, int]:
        image = load_image(self._project.frames.path(frame.image))
        with _CLICK:
            predictor, model_id = self._models.of(frame) or self._models.default()
            return predictor.at_point(image, where) if len(where) == 2 else predictor.in_box(image, where), model_id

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
        self._models.of(open_frame)  # So that a click finds it loaded.
        first = next(filter(self._is_plain, others), None)
        if first and (loaded := self._models.of(first)):
            predictor, model_id = loaded
            beside = self._project.frames.beside
            same = takewhile(lambda one: self._is_plain(one, model_id), beside(first, _STRETCH - 1))
            propose_stretch(self._project, predictor, model_id, [first, *same], Method.THOROUGH, only_plain=True)
            if labelled := next((one for one in beside(first, -CARRIED_FRAMES) if one.head_id), None):
                self.carry_from(labelled.id)  # The new proposals have replaced what was carried over.
            self._to_prefetch.setdefault(editor, wanted)
            self._prefetching.submit(_attempt, self._prefetch, editor)

    def _is_plain(self, frame: Frame, model_id: int | None = None) -> bool:
        """Whether it waits for a label with no more than a fast proposal."""
        if frame.state is not State.UNLABELLED or frame.blind or not frame.proposal_id:
            return False
        proposal = self._project.proposals[frame.proposal_id]
        return proposal.method is not Method.THOROUGH and model_id in (None, proposal.model_id)


class _Models:
    """Loads models, and keeps the last two. Each is given as its predictor and its id."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._loaded: dict[int, TTAPredictor] = {}
        self._missing_until: dict[int, float] = {}

    def of(self, frame: Frame) -> tuple[TTAPredictor, int] | None:
        """The model of the frame's proposal, if its weights are at hand."""
        if not frame.proposal_id:
            return None
        model = self._project.models[self._project.proposals[frame.proposal_id].model_id]
        if predictor := self._loaded.get(model.id):
            return predictor, model.id
        if time.monotonic() > self._missing_until.get(model.id, 0):
            if path := weights_of(self._project, model):
                return self._load(model.id, path)
            self._missing_until[model.id] = time.monotonic() + _RETRY_SECONDS
        return None

    def default(self) -> tuple[TTAPredictor, int]:
        model, path = find_model(self._project, default_weights(self._project))
        return self._load(model.id, path)

    def _load(self, model_id: int, path: Path) -> tuple[TTAPredictor, int]:
        with _CLICK, _MODEL:
            if model_id not in self._loaded:
                predictor = TTAPredictor(_LockedModel(path))
                predictor.warm_up()
                self._loaded = dict([*list(self._loaded.items())[-1:], (model_id, predictor)])
            return self._loaded[model_id], model_id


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
