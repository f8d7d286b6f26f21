"""One MongoDB server that all of a user's thermdata processes share, running only while one of them needs it.

Each holds a lease, which is a file lock and so ends with its process. Run as a module, this file waits for one lease
to end and stops the server if that was the last, so that nothing depends on how the holder ends.
"""

import hashlib
import json
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from thermdata.browse.install import mongod_program
from thermdata.support.errors import ThermdataError
from thermdata.support.home import home
from thermdata.support.progress import Progress

_PATIENCE_SECONDS = 120


@contextmanager
def running_mongod(progress: Progress) -> Iterator[str]:
    """Yield the server's URI."""
    program, server = mongod_program(progress), _Server(home("index"))
    lease = server.folder / f"{secrets.token_hex(8)}.lease"
    held = FileLock(lease)
    with server.lock:
        held.acquire()
    watcher = _detached([sys.executable, "-P", "-m", __name__, str(lease)])
    try:
        with server.lock:
            port = server.port() or server.start(program, progress)
        yield f"mongodb://127.0.0.1:{port}"
    finally:
        held.release()
        watcher.wait()


class _Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = FileLock(folder / "server.lock")
        self._record = folder / "server.json"

    def port(self) -> int | None:
        """None unless it is running."""
        return json.loads(self._record.read_bytes())["port"] if self._process() else None

    def start(self, program: Path, progress: Progress) -> int:
        progress("Starting the index's database", 0, 0)
        # MongoDB refuses the files of other releases.
        version = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
        data, log = self.folder / f"data-{hashlib.sha256(version).hexdigest()[:8]}", self.folder / "mongod.log"
        data.mkdir(exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port: int = probe.getsockname()[1]
        command = [str(program), f"--dbpath={data}", "--bind_ip=127.0.0.1", f"--port={port}", "--quiet"]
        command += ["--wiredTigerCacheSizeGB=1", "--setParameter=diagnosticDataCollectionEnabled=false"]
        with log.open("wb") as output:
            process = _detached(command if psutil.WINDOWS else [*command, "--nounixsocket"], output.fileno())
        threading.Thread(target=process.wait, daemon=True).start()  # Leaves no zombie.
        self._record.write_text(json.dumps({"pid": process.pid, "port": port}))
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                return port
            time.sleep(0.02)
        process.kill()
        raise ThermdataError(
            f"The index's database didn't start; {log} says why. Delete {self.folder}, which is built again from your "
            "projects, or set FIFTYONE_DATABASE_URI to a MongoDB server of your own."
        )

    def stop_if_unused(self) -> None:
        with self.lock, suppress(Timeout, psutil.NoSuchProcess):
            for lease in self.folder.glob("*.lease"):
                with FileLock(lease, timeout=0):
                    pass
                lease.unlink(missing_ok=True)
            if process := self._process():
                process.terminate()
                deadline = time.monotonic() + _PATIENCE_SECONDS
                while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    if time.monotonic() > deadline:
                        process.kill()
                    time.sleep(0.02)

    def _process(self) -> psutil.Process | None:
        # A process id can pass to another program, so the command line must be ours too.
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(json.loads(self._record.read_bytes())["pid"])
            if any(word.startswith(f"--dbpath={self.folder}") for word in process.cmdline()):
                return process
        return None


def _detached(command: list[str], output: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    """Out of reach of this terminal's Ctrl-C."""
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)


if __name__ == "__main__":
    with FileLock(sys.argv[1]):
        pass
    _Server(Path(sys.argv[1]).parent).stop_if_unused()
