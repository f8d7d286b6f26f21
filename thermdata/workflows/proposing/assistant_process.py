"""The resident model worker: poses on demand at once, then carry-over, then thorough proposals ahead of annotators."""

import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import takewhile
from queue import SimpleQueue
from typing import Any

from thermdata.media import load_image
from thermdata.propose import Examiner, Proposer
from thermdata.store import Frame, Method, Project, State
from thermdata.support.errors import ThermdataError
from thermdata.workflows.background.jobs import yield_to_the_editor
from thermdata.workflows.proposing.carry import AHEAD, carry_over
from thermdata.workflows.proposing.models import default_weights, find_model, weights_of
from thermdata.workflows.proposing.propose import propose_stretch

Answer = Callable[..., None]

_STRETCH = 4
"""Frames that get thorough proposals together. More would be tracked better, and keep the first waiting longer."""
_RETRY_SECONDS = 30


class Models:
    """The examiner of the model in use."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lock = threading.Lock()
        self._examiners: dict[int, Examiner] = {}
        self._missing: dict[int, float] = {}

    def of(self, frame: Frame) -> Examiner | None:
        """That of the frame's proposal, if its weights are at hand."""
        if not frame.proposal_id:
            return None
        model = self._project.models[self._project.proposals[frame.proposal_id].model_id]
        if model.id not in self._examiners and time.monotonic() > self._missing.get(model.id, 0):
            if path := weights_of(self._project, model):
                return self._load(model.id, lambda: Proposer(path))
            self._missing[model.id] = time.monotonic() + _RETRY_SECONDS
        return self._examiners.get(model.id)

    def default(self) -> Examiner:
        model, path = find_model(self._project, default_weights(self._project))
        return self._load(model.id, lambda: Proposer(path))

    def _load(self, model_id: int, proposer: Callable[[], Proposer]) -> Examiner:
        with self._lock:
            if model_id not in self._examiners:
                examiner = Examiner(proposer())
                examiner.warm_up()
                self._examiners = dict([*list(self._examiners.items())[-1:], (model_id, examiner)])
            return self._examiners[model_id]


class Worker:
    def __init__(self, project: Project, answer: Answer) -> None:
        self._project, self._answer, self._models = project, answer, Models(project)
        self._clicks: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._changed = threading.Condition()
        self._to_carry: dict[int, list[int]] = {}
        """The tickets that wait for each frame."""
        self._ahead: dict[str, list[int]] = {}
        for loop in (self._find_person, self._carry, self._look_ahead):
            threading.Thread(target=_for_ever, args=(loop,), daemon=True).start()

    def take(self, request: dict[str, Any]) -> None:
        with self._changed:
            if "place" in request:
                self._clicks.put(request)
            elif "carry" in request:
                self._to_carry.setdefault(request["carry"], []).append(request["ticket"])
            else:
                self._ahead[request["editor"]] = request["ahead"]
                self._answer(request["ticket"])
            self._changed.notify_all()

    def _find_person(self) -> None:
        request = self._clicks.get()
        result: dict[str, Any] = {"error": "The model hit an error that thermdata didn't expect. See the app's output."}
        try:
            frame, place = self._project.frames[request["frame"]], request["place"]
            examiner = self._models.of(frame) or self._models.default()
            image = load_image(self._project.frames.path(frame.image))
            found = examiner.at_point(image, place) if len(place) == 2 else examiner.in_box(image, place)
            result = {name: values.tolist() for name, values in asdict(found).items()}
        except (ThermdataError, OSError) as error:
            result = {"error": str(error)}
        finally:
            self._answer(request["ticket"], **result)

    def _carry(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._to_carry)
            frame_id = next(iter(self._to_carry))
            tickets = self._to_carry.pop(frame_id)
        try:
            for _ in carry_over(self._project, frame_id):
                while tickets:  # The next frame comes first, and is all that an editor waits for.
                    self._answer(tickets.pop())
                if frame_id in self._to_carry:
                    break
        finally:
            for ticket in tickets:
                self._answer(ticket)

    def _look_ahead(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._ahead and not self._to_carry)
            editor = next(iter(self._ahead))
            wanted = self._ahead.pop(editor)
        open_frame, *others = map(self._project.frames.__getitem__, wanted)
        self._models.of(open_frame)  # So that a click finds it ready.
        first = next(filter(self._is_plain, others), None)
        if first and (examiner := self._models.of(first)):
            model_id = self._project.proposals[first.proposal_id or 0].model_id
            same = takewhile(
                lambda one: self._is_plain(one, model_id), self._project.frames.beside(first, _STRETCH - 1)
            )
            propose_stretch(self._project, examiner, model_id, [first, *same], Method.THOROUGH, only_plain=True)
            with self._changed:
                self._ahead.setdefault(editor, wanted)
                for labelled in self._labelled_before(first):
                    self._to_carry.setdefault(labelled.id, [])
                self._changed.notify_all()

    def _is_plain(self, frame: Frame, model_id: int | None = None) -> bool:
        """Whether it waits for a label with no more than a fast proposal."""
        if frame.state is not State.UNLABELLED or frame.blind or not frame.proposal_id:
            return False
        proposal = self._project.proposals[frame.proposal_id]
        return proposal.method is not Method.THOROUGH and model_id in (None, proposal.model_id)

    def _labelled_before(self, frame: Frame) -> Iterator[Frame]:
        """A new proposal replaces what was carried over, so that is done again."""
        yield from [one for one in self._project.frames.beside(frame, -AHEAD) if one.head_id][:1]


def _for_ever(work: Callable[[], None]) -> None:
    while True:
        try:
            with suppress(ThermdataError, OSError):  # Such as a missing image. Labelling goes on without help.
                work()
        except Exception:
            traceback.print_exc()


def main(folder: str) -> None:
    yield_to_the_editor(5)
    # Libraries may print, so answers get a descriptor of their own.
    answers, writing = os.fdopen(os.dup(sys.stdout.fileno()), "w"), threading.Lock()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def answer(ticket: int, **result: Any) -> None:
        with writing:
            print(json.dumps(result | {"ticket": ticket}), file=answers, flush=True)

    worker = Worker(Project.open(folder), answer)
    with suppress(KeyboardInterrupt):
        for line in sys.stdin:
            worker.take(json.loads(line))
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
