"""Getting written files onto the disk, all at once, as syncing each in turn would take longer than making it."""

import ctypes
import errno
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_MANY = 20
"""From this many files on, Linux syncs their whole file system. That also waits for other programs' writes."""
_THREADS = 16
"""Concurrent syncs share their flushes of the drive."""
_NEW_FOLDERS = 3
"""How many folders above a file's own may have changed, as in runs/NAME/data/images."""
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EACCES, errno.EBADF, errno.EROFS, errno.ENOENT)
"""Some systems sync no folders or read-only files, and a file may have been removed since."""

_pending: list[Path] = []
_flushing = threading.Lock()


def defer(path: Path) -> None:
    """Leave a file, which has its final name, to the next `flush`."""
    _pending.append(path.absolute())


def flush() -> None:
    """Return once every file that this process has deferred is on disk, under its name."""
    with _flushing:
        files = _pending[:]
        del _pending[: len(files)]
        folders = {path.parent for path in files}
        if not files or (len(files) >= _MANY and _sync_file_systems(folders)):
            return
        with ThreadPoolExecutor(_THREADS) as threads:
            list(threads.map(sync, folders.union(files, *(folder.parents[:_NEW_FOLDERS] for folder in folders))))
        if sys.platform == "darwin":
            sync(files[-1].parent, flush_drive=True)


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


def _sync_file_systems(folders: set[Path]) -> bool:
    """False if that can't be done or has failed. Each file's own sync then tells whether the fault concerns it."""
    if sys.platform != "linux":
        return False
    try:
        for folder in {folder.stat().st_dev: folder for folder in folders if folder.exists()}.values():
            failed = ctypes.CDLL(None).syncfs(descriptor := os.open(folder, os.O_RDONLY))
            os.close(descriptor)
            if failed:
                return False
    except OSError:
        return False
    return True
