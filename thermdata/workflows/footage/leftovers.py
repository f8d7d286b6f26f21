"""Clearing up after an ingest that was cancelled, killed or abandoned."""

import os
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import psutil

from thermdata.curate.splits import assign_splits
from thermdata.jobs import find_process
from thermdata.store import Job, JobState, Project
from thermdata.store.ingests import UnfinishedIngest
from thermdata.support.errors import ThermdataError
from thermdata.workflows.footage.copies import find_twins

BUSY = "Footage is being added, changed or backed up. Try again when that has finished."

_SECONDS_TO_START = 600
"""How long the process that has saved an upload may take to start the job that reads it."""


def new_upload_folder(project: Project) -> Path:
    """A folder for the files of one job, which is given its name as the argument `uploads`."""
    (project.folder / "uploads").mkdir(exist_ok=True)
    return Path(mkdtemp(dir=project.folder / "uploads", prefix=f"{os.getpid()}-"))


def without_upload_folders(project: Project, message: str) -> str:
    """A message that names each uploaded file as its sender knows it."""
    uploads = re.escape(str(project.folder / "uploads"))
    message = re.sub(rf"{uploads}[/\\]\w+-\w+[/\\]Upload( \d+)?[/\\]", "", message)
    return re.sub(rf"{uploads}[/\\]\w+-\w+", "the upload", message)


def unused_uploads(project: Project, *, even_resumable: bool, keeping: Sequence[Path] = ()) -> list[Path]:
    """The upload folders that no job reads or is about to. One that a job could go on with counts only if asked."""
    jobs, latest = project.jobs.with_uploads(), {job.id for job in project.jobs.latest()}

    def is_needed(folder: Path) -> bool:
        if any(path.is_relative_to(folder) for path in keeping):
            return True
        if not (job := jobs.get(folder.name)):
            saver = folder.name.partition("-")[0]
            recent = time.time() - folder.stat().st_mtime < _SECONDS_TO_START
            return recent and saver.isdecimal() and psutil.pid_exists(int(saver))
        running = find_process(job.pid, job.pid_created) is not None
        return running or (not even_resumable and job.id in latest and _can_go_on(project, job, folder))

    unused = []
    for folder in project.folder.glob("uploads/*/"):
        with suppress(FileNotFoundError):  # Its job has just ended.
            unused += [folder] * (not folder.name.startswith("scratch-") and not is_needed(folder))
    return unused


def clear_uploads(project: Project, *, even_resumable: bool = False, keeping: Sequence[Path] = ()) -> None:
    for folder in unused_uploads(project, even_resumable=even_resumable, keeping=keeping):
        shutil.rmtree(folder, ignore_errors=True)


def clear_up(project: Project) -> None:
    """Remove what a kill has left, unless footage is being changed. It costs next to nothing if there was none."""
    with suppress(ThermdataError, OSError):
        clear_uploads(project)
        if project.is_untidy and not project.is_locked("footage"):
            with project.writing_footage(BUSY):
                place_unplaced(project)


def give_up(project: Project, unfinished: UnfinishedIngest) -> None:
    """Keep what an ingest has added, and forget the rest with its uploads."""
    with project.writing_footage(BUSY):
        place_unplaced(project)
        project.ingests.forget(unfinished.id)
        project.recordings.settle(recording.id for recording in project.recordings.all())
        for path in map(Path, unfinished.arguments["paths"]):
            if path.parent == project.folder / "uploads":
                shutil.rmtree(path, ignore_errors=True)


def place_unplaced(project: Project) -> None:
    """Give their splits to frames that came in just before a kill. Hold the lock "footage"."""
    if any(row.split is None for row in project.frames.tally()):
        find_twins(project)
        assign_splits(project)


def _can_go_on(project: Project, job: Job, folder: Path) -> bool:
    """A cancelled ingest's uploads aren't wanted any more, and one that never began is offered nowhere."""
    if job.kind != "ingest":
        return True
    return job.state is not JobState.CANCELLED and any(
        str(folder) in one.arguments["paths"] for one in project.ingests.all()
    )
