"""Starts and stops programs."""

import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import psutil

GRACE_SECONDS = 10


def spawn(
    command: list[str], log: Path | None, environment: Mapping[str, str] | None = None, handle: int | None = None
) -> psutil.Process:
    """Start a program in a process group of its own, so that Ctrl+C reaches only its starter.

    It inherits `handle`. Its output goes to `log`; without one, only its stderr is shown.
    """
    options: dict[str, Any]
    if sys.platform == "win32":
        inherited = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle] if handle else []})
        options = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP, "startupinfo": inherited}
    else:
        options = {"process_group": 0, "pass_fds": [handle] if handle else []}
    with log.open("wb") if log else nullcontext() as output:
        nothing = subprocess.DEVNULL
        started = subprocess.Popen(
            command, stdin=nothing, stdout=output or nothing, stderr=output, env=environment, **options
        )
    process = psutil.Process(started.pid)
    threading.Thread(target=started.wait, daemon=True).start()  # Leaves no zombie.
    return process


def find_process(pid: int | None, created: float | None) -> psutil.Process | None:
    """The process that was recorded with this id and start time, if it still runs. Ids are given out again."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        same = abs(process.create_time() - (created or 0)) < 2  # The clock may have been adjusted since.
        if same and is_alive(process):
            return process
    return None


def output_of(command: list[str]) -> bytes:
    """Run a quick program, and return what it printed."""
    return subprocess.run(command, capture_output=True, check=False).stdout


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stop(process: psutil.Process, grace: float = GRACE_SECONDS) -> None:
    """Terminate a process and wait for its end. It is killed after `grace` seconds."""
    deadline = time.monotonic() + grace
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        while is_alive(process):
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.01)
