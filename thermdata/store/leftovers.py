"""The images, source files and partial copies that the database doesn't name, as interrupted work leaves them."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from fnmatch import fnmatch
from pathlib import Path

from thermdata.store.database import Database
from thermdata.support.files import PARTIAL

_OURS = re.compile(r"([0-9a-f]{32}){1,2}(\.[^.]*)?")
"""A file that is named by its hash. Whatever else somebody has put into these folders is left alone."""
_NAMED = "SELECT image FROM frames NOT INDEXED UNION ALL SELECT file FROM sources"


def leftovers(database: Database, folder: Path) -> list[Path]:
    """Hold the lock "footage": a file is written before the database names it."""
    is_named = _naming(database, folder)
    return [
        Path(place, name)
        for part in ("frames", "sources")
        for place, _, names in os.walk(folder / part)
        for name in names
        if not is_named(name) and (_OURS.fullmatch(name) or fnmatch(name, PARTIAL))
    ]


def delete(files: Iterable[Path]) -> list[int]:
    """Returns the size of each file that went. One that can't go now, as when it is open on Windows, waits."""
    sizes = []
    for file in files:
        with suppress(OSError):
            size = file.stat().st_size
            file.unlink()
            sizes.append(size)
    return sizes


def _naming(database: Database, folder: Path) -> Callable[[str], bool]:
    """A backup keeps the files of removed recordings, for the databases that it has set aside."""
    named = {name for (name,) in database.execute(_NAMED)}
    for earlier in folder.glob("project.earlier-*.sqlite"):
        try:
            with closing(sqlite3.connect(f"{earlier.as_uri()}?immutable=1", uri=True)) as aside:
                named |= {name for (name,) in aside.execute(_NAMED)}
        except sqlite3.DatabaseError:  # It may yet be rescued, and may name any whole file.
            return lambda name: not fnmatch(name, PARTIAL)
    return named.__contains__
