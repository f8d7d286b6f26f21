"""The project's SQLite file: connections, transactions and the schema's version."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from thermdata.store.migrations import current_format, migrate
from thermdata.support.errors import ThermdataError

Parameters = Sequence[Any] | Mapping[str, Any]


class Database:
    """Safe to share between threads; processes each open their own."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._local = threading.local()
        # SQLite's own wait for a busy database sleeps in steps of up to 100 ms; threads queue here instead.
        self._writing = threading.RLock()
        try:
            if self._format() != current_format():
                self._migrate()
        except sqlite3.DatabaseError as error:
            raise ThermdataError(f"{path} can't be opened as a thermdata project: {error}.") from error

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        return self._connection().execute(sql, parameters)

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return None if row is None else row[0]

    def write(self, sql: str, parameters: Parameters = ()) -> int:
        """Run one statement that changes something; return the id of the row, if it inserts one."""
        with self.transaction():
            return self.execute(sql, parameters).lastrowid or 0

    def insert(self, table: str, **values: Any) -> int:
        return self.write(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join(':' + name for name in values)})", values
        )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on disk when the outermost block ends."""
        connection = self._connection()
        if connection.in_transaction:
            yield
            return
        try:
            with self._writing, connection:
                connection.execute("BEGIN IMMEDIATE")
                yield
        except sqlite3.OperationalError as error:
            raise OSError(f"{self._path} couldn't be written: {error}. Nothing was changed.") from error

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = sqlite3.connect(self._path, timeout=60, isolation_level=None)
            self._local.connection.row_factory = sqlite3.Row
            self._local.connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL;")
        connection: sqlite3.Connection = self._local.connection
        return connection

    def _format(self) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > current_format():
            raise ThermdataError(
                f"{self._path.parent} is in format {version}, from a newer thermdata; this one reads up to format "
                f"{current_format()}. Upgrade thermdata to open it."
            )
        return version

    def _migrate(self) -> None:
        with FileLock(self._path.with_suffix(".lock")):
            if (found := self._format()) == current_format():
                return
            with closing(sqlite3.connect(self._path, timeout=60, isolation_level=None)) as connection, connection:
                connection.execute("PRAGMA journal_mode = WAL").fetchall()
                if found:
                    with closing(sqlite3.connect(self._path.with_suffix(f".format-{found}.backup"))) as backup:
                        connection.backup(backup)
                connection.execute("BEGIN IMMEDIATE")
                migrate(connection, found)
