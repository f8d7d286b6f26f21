"""Stored projects, and the harm that comes to files."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

HARMS = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "overwritten in part": lambda path: overwrite(path, path.stat().st_size // 2, 64),
    "deleted": Path.unlink,
}


def stored(version, folder):
    """A copy of the project that a release wrote in this format."""
    return shutil.copytree(Path(__file__).parents[1] / f"tests/store/format-{version}", folder)


def overwrite(path, start, length):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * length)


def query(file, sql):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(sql).fetchall()


def corrupt(file, table):
    """Ruin the last page of a table, in a database that nobody has open."""
    [(size,)] = query(file, "PRAGMA page_size")
    [(page,)] = query(file, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    data = file.read_bytes()
    while data[start := (page - 1) * size] in (2, 5):  # An interior page, which names its last child.
        page = int.from_bytes(data[start + 8 : start + 12])
    overwrite(file, start, size)


def contents(folder):
    """The bytes of every file, but for locks and SQLite's own."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.parent.name != "locks")
    return {path.relative_to(folder): path.read_bytes() for path in files if not path.name.endswith(("-wal", "-shm"))}
