"""Where trials run, and handing them out."""

import os
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Protocol

import psutil

from thermdata.propose.proposer import cuda_devices
from thermdata.train.study.trial import OUTCOME, End, Trial

_TRIES = 3
_POLL_SECONDS = 0.2


class LostError(Exception):
    """A worker is gone. Its place gets a new one."""


class Place(Protocol):
    def ready(self) -> bool: ...
    def start(self, trial: Trial) -> None: ...
    def poll(self, trial: Trial) -> bool:
        """Bring the trial's folder up to date, and say whether it has ended."""


class Process:
    """A worker on this machine. It stays between trials, as importing torch takes seconds."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._process: subprocess.Popen[bytes] | None = None

    def ready(self) -> bool:
        return True

    def start(self, trial: Trial) -> None:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "thermdata.train.study.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env={**os.environ, **self._environment},
                bufsize=0,
                start_new_session=True,  # Ctrl+C is for the driver.
            )
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `poll` will tell.
            self._process.stdin.write(trial.to_json().encode() + b"\n")

    def poll(self, trial: Trial) -> bool:
        alive = self._process is not None and self._process.poll() is None
        if not trial.end and not alive:
            raise LostError
        return trial.end is not None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()


@contextmanager
def local_places(parallel: int) -> Iterator[Sequence[Place]]:
    """`parallel` on each CUDA GPU, or on the CPU. They share out the cores."""
    environments: list[dict[str, str]] = [{}]
    if gpus := cuda_devices():
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus)))).split(",")
        environments = [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in visible[:gpus]]
    if (workers := len(environments) * parallel) > 1:
        threads = max((psutil.cpu_count(logical=False) or 1) // workers, 1)
        environments = [environment | {"OMP_NUM_THREADS": str(threads)} for environment in environments]
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Process(environment))) for environment in environments * parallel]


def run_trials(trials: Iterable[Trial], places: Sequence[Place], watch: Callable[[Sequence[Trial]], None]) -> None:
    """Until each has ended. `watch` is told often which are running. A lost worker's trial goes on elsewhere."""
    waiting = deque(trial for trial in dict.fromkeys(trials) if not trial.settled)
    for trial in waiting:
        (trial.folder / OUTCOME).unlink(missing_ok=True)
    running: dict[Place, Trial] = {}
    losses: Counter[Trial] = Counter()
    while waiting or running:
        for place in places:
            try:
                if place in running and place.poll(running[place]):
                    del running[place]
                if place not in running and waiting and place.ready():
                    running[place] = waiting.popleft()
                    place.start(running[place])
            except LostError:
                lost = running.pop(place)
                losses[lost] += 1
                if losses[lost] < _TRIES:
                    waiting.appendleft(lost)
                else:
                    lost.record(End.FAILED, f"Its worker was lost {_TRIES} times, perhaps for lack of memory.")
        watch(list(running.values()))
        time.sleep(_POLL_SECONDS)
