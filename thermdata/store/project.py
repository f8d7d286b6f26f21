"""The project folder."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from thermdata.store import leftovers
from thermdata.store.blindness import Blindness
from thermdata.store.colour import OVERLAYS, ColourStreams
from thermdata.store.database import BACKUP_MARK, Database
from thermdata.store.dismissals import Dismissals
from thermdata.store.errors import damaged
from thermdata.store.frames import Frames
from thermdata.store.ingests import Ingests
from thermdata.store.integrity import Integrity
from thermdata.store.jobs import Jobs
from thermdata.store.labels import Labels
from thermdata.store.learning import Learning
from thermdata.store.members import Members
from thermdata.store.models import Models
from thermdata.store.overlaps import Overlaps
from thermdata.store.pace import Pace
from thermdata.store.proposals import Proposals
from thermdata.store.queues import Queues
from thermdata.store.recordings import Recordings
from thermdata.store.removal import Removal
from thermdata.store.returns import Returns
from thermdata.store.runs import Runs
from thermdata.store.scores import Scores
from thermdata.store.series import SeriesReader
from thermdata.store.tracks import Tracks
from thermdata.support.errors import ThermdataError, remedy

Result = TypeVar("Result")

DATABASE = "project.sqlite"
KEPT_FOLDERS = ("sources", "frames", "runs", "studies", "labelling")
"""With the database, all that can't be made again."""
_OWN_FILES = (BACKUP_MARK, f"sources/{'[0-9a-f]' * 64}*", f"frames/??/{'[0-9a-f]' * 32}.*")
_UNTIDY = "locks/untidy"
"""Exists while footage files are written or deleted, and so after a kill."""
_COUNT_RUNS = "SELECT count(*) FROM runs"
_LAST_REMOVAL = "last change before a removal"


class Project:
    """One movable folder that holds footage, proposals, labels and runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        _refuse_lost_database(folder)
        self._database = database = Database(folder / DATABASE)
        self.id: str = database.value("SELECT value FROM settings WHERE name = 'id'")
        self.recordings = Recordings(database, folder / "sources")
        self.frames = Frames(database, folder / "frames")
        self.colour = ColourStreams(database, self.recordings, folder / "sources")
        self.ingests = Ingests(database, lambda: self.is_locked("footage"))
        self.overlaps = Overlaps(database)
        self.models = Models(database)
        self.proposals = Proposals(database)
        self.blindness = Blindness(database)
        self.labels = Labels(database)
        self.series = SeriesReader(database)
        self.tracks = Tracks(database, self.frames, self.labels, self.proposals)
        self.scores = Scores(database)
        self.runs = Runs(database, folder / "runs")
        self.learning = Learning(database, folder / "labelling")
        self.queues = Queues(database)
        self.returns = Returns(database)
        self.dismissals = Dismissals(database)
        self.pace = Pace(database)
        self.members = Members(database)
        self.integrity = Integrity(database)
        self.jobs = Jobs(database, folder / "jobs")

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """Open a project that exists. One that is read-only, or on a full disk, opens for reading."""
        if not cls.exists(folder):
            _refuse_lost_database(Path(folder).expanduser())
            advice = remedy(
                command="Name one with --project, or start one with `thermdata ingest`.",
                app="It may have been moved. Start the app again on its new folder.",
            )
            raise ThermdataError(f"There is no project in {folder}. {advice}")
        return cls(Path(folder).expanduser().resolve())

    @classmethod
    def create(cls, folder: str | os.PathLike[str]) -> Self:
        """Start a project, or open the one that is there, to work in."""
        path = Path(folder).expanduser().resolve()
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ThermdataError(f"{folder} can't be a project folder: {error.strerror}. Name another.") from error
        project = cls(path)
        if project._database.unwritable:
            raise project._database.unwritable
        return project

    @staticmethod
    def exists(folder: str | os.PathLike[str]) -> bool:
        return Path(folder, DATABASE).expanduser().is_file()

    @property
    def is_sample(self) -> bool:
        """Whether this is the sample project, whose footage is simulated."""
        return self.setting("sample") is not None

    def transaction(self) -> AbstractContextManager[None]:
        """Make several changes as one. Annotators' saves wait for it, so keep slow work outside."""
        return self._database.transaction()

    def lock(self, name: str) -> BaseFileLock:
        """For slow work that only one process may do at a time. It ends with the process that holds it."""
        return lock_in(self.folder, name)

    def alone(self, name: str, refusal: str) -> AbstractContextManager[object]:
        """The same lock, for work that takes too long to wait for."""
        try:
            return self.lock(name).acquire(blocking=False)
        except Timeout:
            raise ThermdataError(refusal) from None

    def is_locked(self, name: str) -> bool:
        try:
            with self.lock(name).acquire(blocking=False):
                return False
        except OSError as error:  # Or the project is read-only, and nobody works in it.
            return isinstance(error, Timeout)

    @contextmanager
    def writing_footage(self, refusal: str | None = None) -> Iterator[None]:
        """Hold the lock "footage", and leave no file behind that the database doesn't name, however the block ends.

        After a kill, the next such block clears up. With a `refusal`, it doesn't wait for other work to end.
        """
        untidy, lock = self.folder / _UNTIDY, self.lock("footage")
        try:
            held = lock.acquire(timeout=1 if refusal else -1)  # Others take it for an instant, to see if it is free.
        except Timeout:
            raise ThermdataError(refusal) from None
        with held:
            if untidy.exists():
                self.clear_leftovers()
            untidy.touch()
            try:
                yield
            except BaseException:
                with suppress(OSError, ThermdataError):  # The first error is the one to tell.
                    self.clear_leftovers()
                    untidy.unlink()
                raise
            untidy.unlink(missing_ok=True)

    @property
    def is_untidy(self) -> bool:
        """Whether footage is being written, or that was killed."""
        return (self.folder / _UNTIDY).exists()

    def leftovers(self) -> list[Path]:
        """The files that interrupted work on the footage has left. Hold the lock "footage"."""
        unpacked = [path for path in self.folder.glob("uploads/scratch-*/**/*") if path.is_file()]
        overlays = {path for path in self.folder.glob(f"{OVERLAYS}/*.png") if path.stem.isdecimal()}
        overlays -= {self.colour.overlay(recording.id) for recording in self.recordings.all()}
        return [*leftovers.leftovers(self._database, self.folder), *unpacked, *overlays]

    def clear_leftovers(self) -> list[int]:
        """Delete those files, and return their sizes."""
        sizes = leftovers.delete(self.leftovers())
        self._clear_scratch()
        return sizes

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the project's disk, for the length of the block. Hold the lock "footage"."""
        (self.folder / "uploads").mkdir(exist_ok=True)
        self._clear_scratch()
        with TemporaryDirectory(dir=self.folder / "uploads", prefix="scratch-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def removal(self, recording_id: int) -> Removal:
        return Removal(self._database, self.frames, self.folder / "sources", recording_id)

    def remove_recording(
        self, recording_id: int, *, refusal: str | None = None, confirm: Callable[[], None] = lambda: None
    ) -> None:
        """Delete a recording with its frames, labels and files. Runs keep their snapshots.

        `confirm` is called when no save can come between it and the deletion, and may raise to prevent that.
        """
        removal = self.removal(recording_id)
        with self.writing_footage(refusal):
            files = [*removal.own_files(), self.colour.overlay(recording_id)]
            with self.transaction():
                confirm()
                removal.delete()
            leftovers.delete(files)

    def despite_removals(self, work: Callable[[], Result]) -> Result:
        """Call work that goes on where it stopped, and again if it fails after a recording was removed under it.

        Not if it has begun a training run, since with other labels it would begin a second one.
        """
        while True:
            before, runs = self.setting(_LAST_REMOVAL), self._database.value(_COUNT_RUNS)
            try:
                return work()
            except Exception:
                if self.setting(_LAST_REMOVAL) == before or self._database.value(_COUNT_RUNS) != runs:
                    raise

    def made(self, file: Path) -> bool:
        """Whether this is one of the project's own files, as found under a folder that also holds the project."""
        return any(file.is_relative_to(self.folder / part) for part in (*KEPT_FOLDERS, OVERLAYS, "exports"))

    def setting(self, name: str) -> str | None:
        value: str | None = self._database.value("SELECT value FROM settings WHERE name = ?", [name])
        return value

    def set(self, name: str, value: str) -> None:
        self._database.write("REPLACE INTO settings VALUES (?, ?)", [name, value])

    def _clear_scratch(self) -> None:
        for left_by_a_kill in self.folder.glob("uploads/scratch-*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)


def lock_in(folder: Path, name: str) -> BaseFileLock:
    return FileLock(folder / "locks" / name)


def _refuse_lost_database(folder: Path) -> None:
    """SQLite would take a missing or empty file for a new database, and delete the log beside it."""
    file, log = folder / DATABASE, folder / f"{DATABASE}-wal"
    has_log = log.is_file() and log.stat().st_size > 0  # Looked at first, as another process may be creating both.
    if file.is_file() and file.stat().st_size:
        return
    if not file.exists() and (folder / BACKUP_MARK).exists():
        raise damaged(file, "it is missing, as in a first backup that didn't finish")
    if has_log or any(any(folder.glob(pattern)) for pattern in _OWN_FILES):
        raise damaged(file, f"it is {'empty' if file.exists() else 'missing'}, though the project has files")
