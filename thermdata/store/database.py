"""The project's SQLite file: connections, transactions and the schema's version."""

import os
import re
import secrets
import shutil
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from thermdata.store.errors import DamagedError, explained, read_only
from thermdata.store.migrations import current_format, migrate
from thermdata.support import syncing
from thermdata.support.errors import ThermdataError, remedy

Parameters = Sequence[Any] | Mapping[str, Any]

BACKUP_MARK = ".thermdata-backup"
"""The file that makes a folder a backup. It names the project."""
NOT_IN_BACKUPS = ("jobs", "leases", "stretches", "members")
"""A backup can't know how a job ended, or that a link was revoked since."""
WRITER = "changes by "
"""Each `Database` that changes something counts its transactions in a setting of its own, whose name begins so.

Together they are a version vector: one copy of a project has all the work of another if none of its counts is lower.
"""
_WAL_INDEX_BYTES = 32 * 1024
"""The least that a working one has. A full disk leaves a shorter one."""
_NO_WORK = re.compile(rf"\s*(INSERT|REPLACE|UPDATE|DELETE)( OR \w+)?( INTO| FROM)? ({'|'.join(NOT_IN_BACKUPS)})\b")


class Database:
    """Safe to share between threads; processes each open their own.

    One that is read-only, or on a full disk, is read through a private copy, which can be migrated.
    """

    def __init__(self, path: Path) -> None:
        self.path = self._file = path
        self.unwritable: OSError | None = None
        """Why nothing can be changed, if so."""
        self._writer = WRITER + secrets.token_hex(8)
        self._local = threading.local()
        # SQLite's own wait for a busy database sleeps in steps of up to 100 ms; threads queue here instead.
        self._writing = threading.RLock()
        try:
            if not all(os.access(one, os.W_OK) for one in (path.parent, path) if one.exists()):
                raise read_only(path)
            self._bring_up_to_date()
        except DamagedError:
            raise
        except OSError as error:
            self.unwritable = error
            if not self._open_private_copy():
                raise

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        try:
            rows = self._connection().cursor(_Rows)
            rows.path = self.path
            rows.execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise explained(error, self.path) from None
        if rows.rowcount > 0 and _NO_WORK.match(sql):
            self._local.no_work += rows.rowcount
        return rows

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return None if row is None else row[0]

    def write(self, sql: str, parameters: Parameters = ()) -> int:
        """Run one statement that changes something; return the id of the row, if it inserts one."""
        with self.transaction(names_files=not _NO_WORK.match(sql)):
            return self.execute(sql, parameters).lastrowid or 0

    def insert(self, table: str, **values: Any) -> int:
        return self.write(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join(':' + name for name in values)})", values
        )

    @contextmanager
    def transaction(self, *, names_files: bool = True) -> Iterator[None]:
        """All or nothing, and on disk when the outermost block ends, after the files written before that."""
        if self.unwritable:
            raise self.unwritable
        with explaining(self.path):
            connection = self._connection()
            if connection.in_transaction:
                yield
                return
            if names_files:
                syncing.flush()  # Before the lock is taken too, so that other writers needn't wait for it.
            with self._writing, connection:
                connection.execute("BEGIN IMMEDIATE")
                before = connection.total_changes - self._local.no_work
                yield
                if connection.total_changes - self._local.no_work != before:
                    count = "INSERT INTO settings VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1"
                    connection.execute(count, [self._writer])
                    syncing.flush()

    def copy_to(self, path: Path) -> None:
        """As of one moment. Saves go on meanwhile."""
        try:
            self._connection().execute("VACUUM INTO ?", [str(path)])
        except sqlite3.DatabaseError as error:
            ours = explained(error, self.path)
            raise (ours if isinstance(ours, DamagedError) else explained(error, path)) from None

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            opened = connect(self._file)
            opened.row_factory = sqlite3.Row
            opened.execute("PRAGMA foreign_keys = ON")
            self._local.connection, self._local.no_work = opened, 0
        connection: sqlite3.Connection = self._local.connection
        return connection

    def _format(self) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > current_format():
            raise ThermdataError(
                f"{self.path.parent} is in format {version}, from a newer thermdata; this one reads up to format "
                f"{current_format()}. Upgrade thermdata to open it."
            )
        return version

    def _bring_up_to_date(self) -> None:
        if self._format() == current_format():
            return
        try:
            with FileLock(self._file.with_suffix(".lock")), explaining(self.path):
                self._migrate(self._format())
        except sqlite3.DatabaseError as error:
            raise ThermdataError(f"{self.path} can't be opened as a thermdata project: {error}.") from error

    def _migrate(self, found: int) -> None:
        if found == current_format():
            return
        if not found and self.value("SELECT 1 FROM sqlite_master"):
            advice = remedy(command="Name another folder with --project.", app="Start the app on another folder.")
            raise ThermdataError(f"{self.path} is another program's database. {advice}")
        with closing(connect(self._file)) as connection, connection:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            if found and not self.unwritable:
                with closing(connect(self._file.with_suffix(f".format-{found}.backup"))) as backup:
                    connection.backup(backup)
            connection.execute("BEGIN IMMEDIATE")
            migrate(connection, found)
            for table in NOT_IN_BACKUPS if self.path.with_name(BACKUP_MARK).exists() else ():
                connection.execute(f"DELETE FROM {table}")

    def _open_private_copy(self) -> bool:
        """False if there is no room for one either."""
        try:
            folder = tempfile.mkdtemp(prefix="thermdata-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            self._file, self._local = Path(folder, self.path.name), threading.local()
            if not self._copy_while_in_use():
                shutil.copyfile(self.path, self._file)
                if (log := Path(f"{self.path}-wal")).exists():
                    shutil.copyfile(log, f"{self._file}-wal")
            self._bring_up_to_date()
        except (DamagedError, PermissionError):
            raise
        except OSError:
            return False
        return True

    def _copy_while_in_use(self) -> bool:
        """Whoever has it open keeps a WAL index beside it, through which a reader gets a consistent state."""
        index = Path(f"{self.path}-shm")
        if not index.exists() or index.stat().st_size < _WAL_INDEX_BYTES:
            return False
        with (
            explaining(self.path),
            closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", timeout=60, uri=True)) as original,
            closing(connect(self._file)) as copy,
        ):
            original.backup(copy)
        return True


def connect(path: Path) -> sqlite3.Connection:
    """A connection whose commits outlast a power cut. Only macOS has, and needs, `fullfsync`."""
    connection = sqlite3.connect(path, timeout=60, isolation_level=None)
    try:
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")
    except sqlite3.DatabaseError:
        connection.close()
        raise
    return connection


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise explained(error, path) from None


class _Rows(sqlite3.Cursor):
    """A damaged page may show only when a later row is read."""

    path: Path

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        with explaining(self.path):
            while rows := self.fetchmany(500):
                yield from rows

    def fetchone(self) -> Any:
        try:
            return super().fetchone()
        except sqlite3.DatabaseError as error:  # Not `explaining`, which would cost as much as the query.
            raise explained(error, self.path) from None

    def fetchall(self) -> list[Any]:
        with explaining(self.path):
            return super().fetchall()
