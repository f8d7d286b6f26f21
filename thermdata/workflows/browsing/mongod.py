"""One MongoDB server that all of a user's thermdata processes share, running only while one of them needs it.

Each holds a lease, which is a file lock and so ends with its process. A worker outlives each lease, and stops the
server if that was the last, so that nothing depends on how the holder ends.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from thermdata.browse.install import mongod_program
from thermdata.jobs import Ending, Worker, is_alive, output_of, spawn, stop
from thermdata.support.errors import ThermdataError
from thermdata.support.home import home
from thermdata.support.ports import LOOPBACK, free_port, is_listening
from thermdata.support.progress import Progress

_PATIENCE_SECONDS = 120


@contextmanager
def running_mongod(progress: Progress) -> Iterator[str]:
    """Start the server unless it is running, and yield its URI."""
    program, server = mongod_program(progress), _Server(home("index"))
    lease = server.folder / f"{secrets.token_hex(8)}.lease"
    held = FileLock(lease)
    with server.lock:
        held.acquire()
    watchdog = Worker("The database's watchdog", ending=Ending.OUTLIVE).run_once(_stop_after, lease)
    try:
        with server.lock:
            port = server.port() or server.start(program, progress)
        yield f"mongodb://{LOOPBACK}:{port}"
    finally:
        held.release()
        wait([watchdog])


def _stop_after(lease: Path) -> None:
    with FileLock(lease):
        pass
    _Server(lease.parent).stop_if_unused()


class _Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = FileLock(folder / "server.lock")
        self._record = folder / "server.json"

    def port(self) -> int | None:
        """The server's port, if it is running."""
        return json.loads(self._record.read_bytes())["port"] if self._process() else None

    def start(self, program: Path, progress: Progress) -> int:
        progress("Starting the index's database", 0, 0)
        # MongoDB refuses the files of other releases.
        version = output_of([str(program), "--version"])
        data, log = self.folder / f"data-{hashlib.sha256(version).hexdigest()[:8]}", self.folder / "mongod.log"
        data.mkdir(exist_ok=True)
        port = free_port()
        command = [str(program), f"--dbpath={data}", f"--bind_ip={LOOPBACK}", f"--port={port}", "--quiet"]
        command += ["--wiredTigerCacheSizeGB=1", "--setParameter=diagnosticDataCollectionEnabled=false"]
        process = spawn(command if psutil.WINDOWS else [*command, "--nounixsocket"], log)
        self._record.write_text(json.dumps({"pid": process.pid, "port": port}))
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while is_alive(process) and time.monotonic() < deadline:
            if is_listening(port):
                return port
            time.sleep(0.02)
        stop(process, 0)
        raise ThermdataError(
            f"The index's database didn't start; {log} says why. Delete {self.folder}, which is built again from your "
            "projects, or set FIFTYONE_DATABASE_URI to a MongoDB server of your own."
        )

    def stop_if_unused(self) -> None:
        with self.lock, suppress(Timeout):
            for lease in self.folder.glob("*.lease"):
                with FileLock(lease, timeout=0):
                    pass
                lease.unlink(missing_ok=True)
            if process := self._process():
                stop(process, _PATIENCE_SECONDS)

    def _process(self) -> psutil.Process | None:
        # A process id can pass to another program, so the command line must be ours too.
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(json.loads(self._record.read_bytes())["pid"])
            if any(word.startswith(f"--dbpath={self.folder}") for word in process.cmdline()):
                return process
        return None
