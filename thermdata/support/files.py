"""Hashing files, and writing them so that a kill leaves none half written."""

import hashlib
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` when the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # A failed write doesn't say where.
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def link_or_copy(source: Path, target: Path) -> None:
    """Hard-link a file, or else copy it. The source must never be changed in place."""
    with replacing(target) as partial:
        try:
            partial.hardlink_to(source.resolve())
        except OSError:  # Another disk, or one without hard links.
            shutil.copyfile(source, partial)
