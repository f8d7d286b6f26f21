"""The resident model worker, as the app sees it. It runs in a process of its own, so saves never wait for it."""

import json
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from thermdata.pose import Predictions
from thermdata.store import Project
from thermdata.support.errors import ThermdataError

_PATIENCE_SECONDS = 18
_ASSISTANTS: dict[Path, "Assistant"] = {}


class Assistant:
    """It starts on first use and again after a crash, and ends with this process."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()
        self._tickets = count()
        self._carrying: dict[int, Future[dict[str, Any]]] = {}
        self._waiting: dict[int, Future[dict[str, Any]]] = {}

    def carry_from(self, frame_id: int) -> None:
        """Begin to carry this frame's label over."""
        with self._lock:
            self._carrying = {one: asked for one, asked in self._carrying.items() if not asked.done()}
            self._carrying[frame_id] = self._ask(carry=frame_id)

    def carried(self, frame_id: int) -> Future[dict[str, Any]] | None:
        """It is done once the next frame has the last save's improvements."""
        return self._carrying.get(frame_id)

    def look_ahead(self, editor: str, frame_ids: list[int]) -> None:
        """Give the frames that an editor will show next thorough proposals, in place of what it last asked for."""
        self._ask(editor=editor, ahead=frame_ids)

    def find_person(self, frame_id: int, place: list[float]) -> Predictions:
        """In a box, or at a point."""
        try:
            answer = self._ask(frame=frame_id, place=place).result(_PATIENCE_SECONDS)
        except TimeoutError:
            raise ThermdataError("The model is still being prepared. Try again in a moment.") from None
        if "error" in answer:
            raise ThermdataError(answer["error"])
        return Predictions.of(**answer)

    def _ask(self, **request: Any) -> Future[dict[str, Any]]:
        answer: Future[dict[str, Any]] = Future()
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                command = [
                    sys.executable,
                    "-P",
                    "-m",
                    "thermdata.workflows.proposing.assistant_process",
                    str(self._folder),
                ]
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                self._waiting = {}
                threading.Thread(target=_listen, args=(self._process, self._waiting), daemon=True).start()
            ticket = next(self._tickets)
            self._waiting[ticket] = answer
            assert self._process.stdin
            with suppress(BrokenPipeError):
                self._process.stdin.write(json.dumps(request | {"ticket": ticket}).encode() + b"\n")
                self._process.stdin.flush()
        return answer


def assistant(project: Project) -> Assistant:
    return _ASSISTANTS.setdefault(project.folder, Assistant(project.folder))


def _listen(process: subprocess.Popen[bytes], waiting: dict[int, Future[dict[str, Any]]]) -> None:
    for line in process.stdout or ():
        answer = json.loads(line)
        waiting.pop(answer.pop("ticket")).set_result(answer)
    while waiting:
        waiting.popitem()[1].set_result({"error": "The model's process stopped. Try again."})
