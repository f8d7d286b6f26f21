"""The project folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from filelock import BaseFileLock, FileLock, Timeout

from thermdata.store.backups import REMOVED
from thermdata.store.blindness import Blindness
from thermdata.store.database import BACKUP_MARK, Database
from thermdata.store.dismissals import Dismissals
from thermdata.store.errors import damaged
from thermdata.store.frames import Frames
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
from thermdata.store.returns import Returns
from thermdata.store.runs import Runs
from thermdata.store.scores import Scores
from thermdata.store.series import SeriesReader
from thermdata.store.tracks import Tracks
from thermdata.support.errors import ThermdataError

DATABASE = "project.sqlite"
KEPT_FOLDERS = ("sources", "frames", "runs", "studies", "labelling")
"""With the database, all that can't be made again."""
_OWN_FILES = (BACKUP_MARK, f"sources/{'[0-9a-f]' * 64}*", f"frames/??/{'[0-9a-f]' * 32}.*")


class Project:
    """One movable folder that holds footage, proposals, labels and runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        _refuse_lost_database(folder)
        self._database = database = Database(folder / DATABASE)
        self.id: str = database.value("SELECT value FROM settings WHERE name = 'id'")
        self.recordings = Recordings(database, folder / "sources")
        self.frames = Frames(database, folder / "frames")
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
            raise ThermdataError(
                f"There is no project in {folder}. Name one with --project, or start one with `thermdata ingest`."
            )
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

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the project's disk, for the length of the block. Hold the lock "footage"."""
        (self.folder / "uploads").mkdir(exist_ok=True)
        for left_by_a_kill in self.folder.glob("uploads/scratch-*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        with TemporaryDirectory(dir=self.folder / "uploads", prefix="scratch-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def remove_recording(self, recording_id: int) -> None:
        """Delete a recording with its frames, labels and files. Runs keep their snapshots."""
        with self.lock("footage"):
            images = [frame.image for frame in self.frames.find(recording_id=recording_id)]
            rows = self._database.execute("SELECT file FROM sources WHERE recording_id = ?", [recording_id]).fetchall()
            with self.transaction():
                self.set(f"{REMOVED}{recording_id}", "")
                self._database.write("DELETE FROM recordings WHERE id = ?", [recording_id])
            self.frames.discard_unused(images)
            self.recordings.discard_unused(file for (file,) in rows)

    def made(self, file: Path) -> bool:
        """Whether this is one of the project's own files, as found under a folder that also holds the project."""
        return any(file.is_relative_to(self.folder / part) for part in (*KEPT_FOLDERS, "exports"))

    def setting(self, name: str) -> str | None:
        value: str | None = self._database.value("SELECT value FROM settings WHERE name = ?", [name])
        return value

    def set(self, name: str, value: str) -> None:
        self._database.write("REPLACE INTO settings VALUES (?, ?)", [name, value])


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
