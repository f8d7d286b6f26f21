"""Getting written files onto the disk, in background threads, so that the writer waits once for all of them."""

import errno
import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_NEW_FOLDERS = 4
"""How many folders above a file may be new, as in runs/NAME/data/images."""
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EACCES, errno.EBADF, errno.EROFS, errno.ENOENT)
"""Some systems sync no folders or read-only files, and a file may have been removed since."""

_threads = ThreadPoolExecutor(8, "sync")  # A journalling file system commits concurrent syncs together.
_started: list[tuple[Path, Future[None]]] = []
_waiting = threading.Lock()


def sync(path: Path, *, flush_drive: bool = False) -> None:
    """Sync a file or a folder. On macOS that only reaches the drive's cache, unless the drive is flushed too."""
    try:
        descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if sys.platform == "darwin" and flush_drive:
                import fcntl

                with suppress(OSError):  # Network shares can't.
                    fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise OSError(error.errno, error.strerror, str(path)) from error


def start(path: Path) -> None:
    """Begin to sync a file that has its final name."""
    _started.append((path.absolute(), done := _threads.submit(sync, path)))
    if sys.platform == "win32":  # There a file that a thread holds open can't be replaced or removed.
        done.result()


def wait() -> None:
    """Return once every file that this process has started to sync is on disk, under its name."""
    with _waiting:
        batch = _started[:]
        del _started[: len(batch)]
        for _, done in batch:
            done.result()
        parents = {path.parent for path, _ in batch}
        folders = parents.union(*(parent.parents[:_NEW_FOLDERS] for parent in parents))
        for number, folder in enumerate(sorted(folders), 1):
            sync(folder, flush_drive=number == len(folders))
