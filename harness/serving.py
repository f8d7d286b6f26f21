"""The real app in a process of its own."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import httpx

from thermdata import Project, ThermdataError
from thermdata.support.ports import free_port
from thermdata.workflows.learning.status import set_automatic_learning


class Server:
    """`with Server(folder) as server:` serves on loopback. It can be killed and started again on the same port."""

    def __init__(self, folder, *options, command=("app",), env=None, port=None, learning=False):
        with suppress(ThermdataError, OSError):  # A test may serve a damaged project.
            set_automatic_learning(Project.create(folder), learning)
        self.folder, self.port = folder, port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._arguments = [sys.executable, "-m", "thermdata", *command, "--port", str(self.port), "--no-open", *options]
        self._env = env or {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    def start(self):
        self.process = subprocess.Popen(
            [*self._arguments, "--project", str(self.folder)], env=os.environ | self._env, stdin=subprocess.DEVNULL
        )
        wait_until_serving(self.url, self.process)

    def kill(self):
        self.process.kill()
        self.process.wait()


def wait_until_serving(url, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"{url}/_stcore/health", timeout=30, trust_env=False)
            return
        except httpx.TransportError:
            time.sleep(0.05)
    process.kill()
    raise RuntimeError("the app did not start")


def eventually(condition, seconds=120):
    """Wait for a value that is true, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
