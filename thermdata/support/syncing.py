"""Getting written files onto the disk, in background threads, so that the writer waits once for all of them."""

import errno
import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_NEW_FOLDERS = 3
"""How many folders above a file's own may have changed, as in runs/NAME/data/images."""
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EACCES, errno.EBADF, errno.EROFS, errno.ENOENT)
"""Some systems sync no folders or read-only files, and a file may have been removed since."""

_threads = ThreadPoolExecutor(16, "sync")  # Concurrent syncs share their flushes of the drive.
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
    """Begin to sync a file that has its final name, and its folder."""
    _started.append((path.absolute(), done := _threads.submit(_sync_with_folder, path)))
    if sys.platform == "win32":  # There a file that a thread holds open can't be replaced or removed.
        done.result()


def wait() -> None:
    """Return once every file that this process has started to sync is on disk, under its name."""
    with _waiting:
        if batch := _started[:]:
            del _started[: len(batch)]
            above = {folder for own in {path.parent for path, _ in batch} for folder in own.parents[:_NEW_FOLDERS]}
            for done in [*(done for _, done in batch), *(_threads.submit(sync, folder) for folder in above)]:
                done.result()
            if sys.platform == "darwin":
                sync(batch[-1][0].parent, flush_drive=True)


def _sync_with_folder(path: Path) -> None:
    sync(path)
    sync(path.parent)
