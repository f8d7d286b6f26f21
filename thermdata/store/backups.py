"""Putting a copy of the database into a backup, with no loss of what the backup holds."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count as numbers
from pathlib import Path

from thermdata.store.database import NOT_IN_BACKUPS, WRITER, Database, connect, explaining
from thermdata.store.errors import DamagedError
from thermdata.store.migrations import current_format
from thermdata.support import syncing
from thermdata.support.errors import ThermdataError
from thermdata.support.files import partial_for, replacing
from thermdata.support.words import count

REMOVED = "removed recording "
"""With a recording's id, the name of the setting that says that it was removed on purpose."""

_KEPT = f"'{REMOVED}' || recording_id NOT IN (SELECT name FROM new.settings)"
# These queries hold for every format.
_LACKING = {
    "saved label": f"""
        SELECT count(*) FROM revisions r JOIN frames f ON f.id = r.frame_id
        WHERE key NOT IN (SELECT key FROM new.revisions) AND (:removed OR {_KEPT})
    """,
    "source file": f"""
        SELECT count(*) FROM sources WHERE sha256 NOT IN (SELECT sha256 FROM new.sources) AND (:removed OR {_KEPT})
        AND id IN (SELECT source_id FROM frames)
    """,
    "run": "SELECT count(*) FROM runs WHERE (name, created) NOT IN (SELECT name, created FROM new.runs)",
}
_AHEAD = f"""
    SELECT max(old.value + 0 > coalesce(ours.value + 0, 0)) FROM settings old LEFT JOIN new.settings ours USING (name)
    WHERE name GLOB '{WRITER}*'
"""


class Snapshot:
    """The database as of one moment, on its way to `target`."""

    def __init__(self, file: Path, target: Path) -> None:
        self._file = file
        self._target = target

    def commit(self) -> str | None:
        """Put it into place, once the files that it names are. Returns what to say of a database that was set aside."""
        syncing.flush()
        if not self._target.exists():
            return self._move_in(None)
        try:
            with self._earlier() as earlier, closing(connect(self._file)) as new:
                note = self._reason_to_keep(earlier)  # Again, as somebody may have worked in it meanwhile.
                if note:
                    with replacing(aside := self._aside()) as partial, closing(connect(partial)) as copy:
                        earlier.backup(copy)
                    syncing.flush()
                    note = f"{note} To go back, put {aside.name} in the place of {self._target.name} in a copy of it."
                earlier.execute("DETACH new")
                new.backup(earlier)  # One transaction, which is safe while others have the backup open.
                return note
        except DamagedError:
            return self._move_in(self._aside())

    def refuse_loss(self) -> None:
        """Raise an error if the backup holds work that the project never had."""
        try:
            if self._target.exists():
                with self._earlier() as earlier:
                    self._reason_to_keep(earlier)
        except DamagedError:
            pass  # It will be set aside, so nothing is lost.

    @contextmanager
    def _earlier(self) -> Iterator[sqlite3.Connection]:
        if not self._target.stat().st_size:
            raise DamagedError
        with explaining(self._target), closing(connect(self._target)) as earlier:
            earlier.execute("ATTACH ? AS new", [str(self._file)])
            yield earlier

    def _reason_to_keep(self, earlier: sqlite3.Connection) -> str | None:
        [version] = earlier.execute("PRAGMA user_version").fetchone()
        if version > current_format():
            raise ThermdataError(f"{self._target.parent} is from a newer thermdata. Upgrade, or name another folder.")
        if not version:
            raise DamagedError
        [ahead] = earlier.execute(_AHEAD).fetchone()  # None in format 1, which didn't count its changes.
        lacking = _lacking(earlier, removed=False)
        if ahead or (ahead is None and lacking):
            raise ThermdataError(
                f"{self._target.parent} holds work that this project lacks{f' ({lacking})' * bool(lacking)}, which "
                "would be lost. Somebody has worked in it, or backed up another copy of the project to it. Name "
                "another folder."
            )
        if removed := _lacking(earlier, removed=True):
            return f"The backup also keeps what was removed from the project: {removed}."
        return f"The backup was in format {version}." if version < current_format() else None

    def _move_in(self, aside: Path | None) -> str | None:
        for ending in ("-wal", "-shm", ""):  # Another database's log would be played into this one.
            if (old := Path(f"{self._target}{ending}")).exists():
                old.rename(f"{aside or self._aside()}{ending}")
        syncing.sync(self._file, flush_drive=True)
        self._file.replace(self._target)
        syncing.sync(self._target.parent, flush_drive=True)
        return f"The backup's database was damaged, and is kept as {aside.name}." if aside else None

    def _aside(self) -> Path:
        names = (self._target.with_suffix(f".earlier-{number}.sqlite") for number in numbers(1))
        return next(name for name in names if not any(name.parent.glob(f"{name.name}*")))


@contextmanager
def snapshot(database: Database, target: Path) -> Iterator[Snapshot]:
    file = partial_for(target)
    try:
        database.copy_to(file)
        with explaining(target), closing(connect(file)) as copy:
            for table in NOT_IN_BACKUPS:
                copy.execute(f"DELETE FROM {table}")
            copy.execute("PRAGMA journal_mode = WAL").fetchall()
        (taken := Snapshot(file, target)).refuse_loss()
        yield taken
    finally:
        for ending in ("", "-journal", "-wal", "-shm"):
            Path(f"{file}{ending}").unlink(missing_ok=True)


def _lacking(earlier: sqlite3.Connection, *, removed: bool) -> str:
    counts = {noun: earlier.execute(query, {"removed": removed}).fetchone()[0] for noun, query in _LACKING.items()}
    return ", ".join(count(number, noun) for noun, number in counts.items() if number)
