"""Hashing files, and writing them so that neither a kill nor a power cut leaves one half written."""

import hashlib
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from thermdata.support import syncing

PARTIAL = f".{'[0-9a-f]' * 8}.*"
"""A glob for the files that are being written, or that a kill left behind."""

_PAUSES = [0.01 * 2**step for step in range(9)]
"""Five seconds in all."""


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def partial_for(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(4)}.{path.name}")


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` when the block succeeds.

    If `durable`, it is on disk before it replaces another file, and before the next transaction ends.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_for(path)
    try:
        yield partial
        if durable and path.exists():
            syncing.sync(partial, flush_drive=True)
        _replace(partial, path)
        if durable:
            syncing.defer(path)
    except OSError as error:
        if error.errno and not error.filename:  # A failed write doesn't say where.
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while a reader, a virus scanner or an indexer has either file open, which is seldom for long."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    try:
        partial.replace(path)
    except PermissionError as error:
        cause = f"{path} can't be replaced: another program has it open, or it is read-only. Close it, and try again."
        raise PermissionError(cause) from error


def keep(content: bytes | Path, path: Path) -> bool:
    """Make `path` a durable copy of these bytes or this file. Returns whether it was missing or different."""
    if path.is_file() and (
        path.read_bytes() == content if isinstance(content, bytes) else sha256(path) == sha256(content)
    ):
        syncing.defer(path)  # Whoever wrote it may have been killed before it was synced.
        return False
    with replacing(path) as partial:
        if isinstance(content, bytes):
            partial.write_bytes(content)
        else:
            shutil.copyfile(content, partial)
    return True


def link_or_copy(source: Path, target: Path, *, durable: bool = True) -> None:
    """Hard-link a file, or else copy it. The source must never be changed in place."""
    with replacing(target, durable=durable) as partial:
        try:
            partial.hardlink_to(source.resolve())
        except OSError:  # Another disk, or one without hard links.
            shutil.copyfile(source, partial)
