"""A study's workers on this machine, and handing trials out to workers."""

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Protocol

import psutil

from thermdata.jobs import Worker, WorkerLostError
from thermdata.propose.yolo.model import cuda_devices
from thermdata.train.study.trial import OUTCOME, End, Trial

_TRIES = 3
_POLL_SECONDS = 0.2


class TrialWorker(Protocol):
    """Runs one trial at a time. After a WorkerLostError it can be used again."""

    def ready(self) -> bool: ...
    def start(self, trial: Trial) -> None: ...
    def poll(self, trial: Trial) -> bool:
        """Bring the trial's folder up to date, and say whether it has ended."""


class LocalWorker(Worker):
    """A worker on this machine. It stays between trials, as importing torch takes seconds."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        super().__init__("A study's worker", environment={**os.environ, **variables})

    def ready(self) -> bool:
        return True

    def start(self, trial: Trial) -> None:
        self._run = self.submit("thermdata.train.study.run:run_trial", trial)

    def poll(self, trial: Trial) -> bool:
        return self._run.done() and self._run.result() is None


@contextmanager
def local_workers(parallel: int) -> Iterator[Sequence[TrialWorker]]:
    """Make `parallel` workers for each CUDA GPU, or for the CPU. They share out the cores."""
    environments: list[dict[str, str]] = [{}]
    if gpus := cuda_devices():
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus)))).split(",")
        environments = [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in visible[:gpus]]
    if (workers := len(environments) * parallel) > 1:
        threads = max((psutil.cpu_count(logical=False) or 1) // workers, 1)
        environments = [environment | {"OMP_NUM_THREADS": str(threads)} for environment in environments]
    with ExitStack() as stack:
        yield [stack.enter_context(closing(LocalWorker(environment))) for environment in environments * parallel]


def run_trials(
    trials: Iterable[Trial], workers: Sequence[TrialWorker], watch: Callable[[Sequence[Trial]], None]
) -> None:
    """Run the trials to their ends, telling `watch` often which are running. A lost worker's trial is resumed."""
    waiting = deque(trial for trial in dict.fromkeys(trials) if not trial.settled)
    for trial in waiting:
        (trial.folder / OUTCOME).unlink(missing_ok=True)
    running: dict[TrialWorker, Trial] = {}
    losses: Counter[Trial] = Counter()
    while waiting or running:
        for worker in workers:
            try:
                if worker in running and worker.poll(running[worker]):
                    del running[worker]
                if worker not in running and waiting and worker.ready():
                    running[worker] = waiting.popleft()
                    worker.start(running[worker])
            except WorkerLostError:
                lost = running.pop(worker)
                losses[lost] += 1
                if losses[lost] < _TRIES:
                    waiting.appendleft(lost)
                else:
                    lost.record(End.FAILED, f"Its worker was lost {_TRIES} times, perhaps for lack of memory.")
        watch(list(running.values()))
        time.sleep(_POLL_SECONDS)
