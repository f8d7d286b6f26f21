"""A read-only workflow in a process of its own, so that its time and memory aren't the app's."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.workflows.background.jobs import yield_to_the_editor

Result = TypeVar("Result")


def aside(workflow: Callable[..., Result], project: Project, **arguments: Any) -> Future[Result]:
    future: Future[Result] = Future()

    def wait() -> None:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as run:
            assert run.stdin
            assert run.stdout
            run.stdin.write(pickle.dumps((workflow, project.folder, arguments)))
            run.stdin.flush()
            answer = run.stdout.read()
        stopped = ThermdataError("Working this out was stopped, perhaps for lack of memory. See the app's output.")
        result: Any = stopped if run.returncode else pickle.loads(answer)
        if isinstance(result, ThermdataError):
            future.set_exception(result)
        else:
            future.set_result(result)

    threading.Thread(target=wait, daemon=True).start()
    return future


def _end_with_the_app() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    yield_to_the_editor()
    function, folder, given = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_app, daemon=True).start()
    try:
        outcome = function(Project.open(folder), **given)
    except ThermdataError as error:
        outcome = error
    sys.stdout.buffer.write(pickle.dumps(outcome))
    sys.stdout.flush()
    os._exit(0)
