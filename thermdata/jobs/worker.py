"""Calls functions in a child process, whose side is in `__main__.py`.

Process pools don't fit: multiprocessing's run the starter's script again, and none ends when its starter is killed.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from enum import StrEnum
from itertools import count
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import psutil

from thermdata.jobs.processes import spawn, stop
from thermdata.support.errors import ThermdataError


class WorkerLostError(ThermdataError):
    """The worker's process ended before it answered."""


class Ending(StrEnum):
    """What a worker does when its starter ends, however that ends."""

    AT_ONCE = "at-once"
    """It runs no cleanup."""
    UNWIND = "unwind"
    """Its call gets a SystemExit, and a few seconds to clean up. Windows ends it at once."""
    OUTLIVE = "outlive"
    """It finishes the calls that it has."""


class Worker:
    """A Python process that runs calls in order. It starts on first use, and again after a crash.

    `name` begins its error messages. `environment` replaces this process's, and `niceness` lowers its priority.
    """

    process: psutil.Process

    def __init__(
        self,
        name: str,
        *,
        ending: Ending = Ending.AT_ONCE,
        niceness: int = 0,
        log: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._name, self._log, self._environment = name, log, environment
        self._details = str(log or "thermdata's output")
        self._settings = [ending, str(niceness), name, self._details]
        self._lock, self._tickets = threading.Lock(), count()
        self._pending: dict[int, Future[Any]] = {}
        self._connection: Any = None

    def submit(self, function: Callable[..., Any] | str, /, *arguments: Any, **keywords: Any) -> Future[Any]:
        """Call a function, or one named as "module:function", which only the worker then imports.

        A function that returns a Future frees the worker for the next call, and answers when that is done.
        Every failure arrives as a ThermdataError.
        """
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()
        call = pickle.dumps((function, arguments, keywords))
        with self._lock:
            if self._connection is None:
                self._start()
            self._pending[ticket := next(self._tickets)] = future
            with suppress(OSError):  # It has ended, which `_listen` reports.
                self._connection.send((ticket, call))
        return future

    def run_once(self, function: Callable[..., Any] | str, /, *arguments: Any, **keywords: Any) -> Future[Any]:
        """Submit a call, and close the worker when it has answered."""
        future = self.submit(function, *arguments, **keywords)
        future.add_done_callback(lambda _: self.close())
        return future

    def close(self) -> None:
        """Stop the process, which cancels the calls that it has."""
        if self._connection is not None:
            stop(self.process)

    def _start(self) -> None:
        # A pipe of its own: anybody may print to stdout, and on Windows a read of stdin blocks loading SciPy or torch.
        ours, theirs = Pipe()
        with theirs:
            if sys.platform == "win32":
                os.set_handle_inheritable(theirs.fileno(), True)
            command = [sys.executable, "-P", "-m", "thermdata.jobs", str(theirs.fileno()), *self._settings]
            self.process = spawn(command, self._log, self._environment, theirs.fileno())
        self._connection = ours
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    ticket, result, error = self._connection.recv()
                    future = self._pending.pop(ticket)
                    if error is None:
                        future.set_result(result)
                    else:
                        future.set_exception(ThermdataError(error))
        finally:
            with self._lock:
                self._connection.close()
                self._connection, lost, self._pending = None, self._pending, {}
            reason = f"{self._name} was stopped from outside, perhaps for lack of memory. See {self._details}."
            for future in lost.values():
                future.set_exception(WorkerLostError(reason))
