"""SQLite's failures, in words that name the cause and the remedy."""

import sqlite3
from pathlib import Path

from thermdata.support.errors import ThermdataError


class StorageError(ThermdataError, OSError):
    """The database can't be read or written. What was asked of it may be sound, and worth trying again."""


class DamagedError(StorageError):
    """The database's file is lost, cut short or corrupt."""


def damaged(path: Path, how: str) -> DamagedError:
    return DamagedError(f"The database {path} is damaged: {how}. Keep this folder as it is, and restore a backup.")


def read_only(path: Path) -> StorageError:
    return StorageError(f"{path.parent} is read-only. To work in it, copy it or change its permissions.")


def explained(error: sqlite3.DatabaseError, path: Path) -> Exception:
    """The error to raise in this one's place. A fault in a query or a broken constraint stays as it is."""
    code = getattr(error, "sqlite_errorcode", 0)
    if code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "Could not decode to UTF-8" in str(error):
        return damaged(path, str(error).partition(" with text ")[0])
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE):
        return StorageError(f"The disk that holds {path.parent} is full. Make room, and try again; nothing was lost.")
    if code & 0xFF == sqlite3.SQLITE_READONLY:
        return read_only(path)
    if code & 0xFF in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return StorageError(f"{path} can't be used: {error}. Check that its disk is there, works and isn't full.")
    if code & 0xFF == sqlite3.SQLITE_BUSY:
        return StorageError(f"{path} couldn't be written, as another process keeps it locked. Try again later.")
    return error
