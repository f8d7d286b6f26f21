"""Runs workflows as background jobs, and keeps their record in the project."""

import pkgutil
import shutil
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import psutil

from thermdata.jobs import Ending, Worker, WorkerLostError, find_process, stop
from thermdata.store import Job, JobState, Project
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress
from thermdata.workflows.footage.leftovers import without_upload_folders

Result = TypeVar("Result")

WORKFLOWS = {
    "ingest": "footage.ingest:ingest",
    "tone": "footage.tone:set_tone",
    "pair": "proposing.pairing:pair",
    "propose": "proposing.propose:propose_people",
    "learn": "learning.learn:learn",
    "score": "scoring.score:score",
    "folds": "training.folds:score_out_of_fold",
    "uncertainty": "scoring.flip:measure_uncertainty",
    "select": "scoring.select:select",
    "browse": "browsing.index:keep_browsing",
    "train": "training.train:retrain",
    "resume": "training.train:resume",
    "round": "training.round:active_round",
    "study": "training.study:study",
    "estimate": "training.study:estimate_study",
    "compare": "scoring.compare:compare",
    "adopt": "scoring.compare:adopt",
    "export model": "proposing.models:export_model",
    "predict": "predicting.predict:predict_in_project",
    "import": "exchange.importing:import_labels",
    "import model": "scoring.import_model:import_predictions",
    "export": "exchange.export:export_labels",
    "backup": "upkeep.backup:backup",
    "check": "upkeep.check:check",
    "sample": "proposing.propose:propose_people",
}

_NICENESS = 15
"""The editor comes first when cores are short."""
_BROWSING_NICENESS = 5
"""Somebody is looking at FiftyOne, so it comes before the other jobs."""
_REPORT_EVERY_SECONDS = 0.3


def start(project: Project, kind: str, **arguments: Any) -> Job:
    """Start one of `WORKFLOWS` with these arguments, which must be JSON. One of a kind runs at a time."""
    with project.transaction():
        if is_running(project, kind):
            raise ThermdataError("A job of this kind is running. Wait for it, or cancel it.")
        job_id = project.jobs.add(kind, arguments)
        niceness = _BROWSING_NICENESS if kind == "browse" else _NICENESS
        worker = Worker("The job", ending=Ending.UNWIND, niceness=niceness, log=project.jobs.log(job_id))
        outcome = worker.submit(_in_project, project.folder, _run, job_id=job_id, kind=kind, arguments=arguments)
        project.jobs.set_process(job_id, worker.process.pid, worker.process.create_time())
    outcome.add_done_callback(partial(_record, project, job_id))
    outcome.add_done_callback(lambda _: worker.close())  # Only now, or `latest` would take it for interrupted.
    return project.jobs[job_id]


def compute(project: Project, workflow: Callable[..., Result], **arguments: Any) -> Future[Result]:
    """Run a read-only workflow in a worker, with no record, so that its time and memory aren't the app's."""
    return Worker("The calculation", niceness=_NICENESS).run_once(_in_project, project.folder, workflow, **arguments)


def latest(project: Project) -> list[Job]:
    """The last job of each kind, newest first."""
    gone = [job.id for job in project.jobs.latest() if job.state is JobState.RUNNING and not _process(project, job)]
    for job_id in gone:
        with suppress(OSError):  # The disk is full, which may be why it ended.
            project.jobs.end(job_id, JobState.INTERRUPTED)
    return [
        replace(job, state=JobState.INTERRUPTED) if job.id in gone and job.state is JobState.RUNNING else job
        for job in project.jobs.latest()
    ]


def is_running(project: Project, *kinds: str) -> bool:
    return any(job.kind in kinds and job.state is JobState.RUNNING for job in latest(project))


def cancel(project: Project, job: Job) -> None:
    """Stop a job. What it has stored stays, and starting it again goes on from there."""
    project.jobs.end(job.id, JobState.CANCELLED)
    if process := _process(project, job):
        stop(process)


def _process(project: Project, job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = find_process(job.pid, job.pid_created)
        # A copy of a project has the original's jobs on record, but their logs are in the original.
        if process and (log := str(project.jobs.log(job.id))) in (process.cmdline() or [log]):
            return process
    return None


def _record(project: Project, job_id: int, outcome: Future[tuple[JobState, str]]) -> None:
    try:
        state, message = outcome.result()
    except ThermdataError as error:
        state, message = JobState.INTERRUPTED if isinstance(error, WorkerLostError) else JobState.FAILED, str(error)
    # `uploads` names a folder that exists only for this job. It stays after an interruption, for the next try.
    # A cancelled ingest has copied what it needs into the project. A failed pairing goes on with points clicked on it.
    job = project.jobs[job_id]
    spent = state is not JobState.INTERRUPTED or (job.kind, job.state) == ("ingest", JobState.CANCELLED)
    if spent and (job.kind, state) != ("pair", JobState.FAILED) and (uploads := job.arguments.get("uploads")):
        shutil.rmtree(project.folder / "uploads" / Path(uploads).name, ignore_errors=True)
    with suppress(OSError):
        project.jobs.end(job_id, state, without_upload_folders(project, message))


def _in_project(folder: Path, workflow: Callable[..., Result], /, **arguments: Any) -> Result:
    return workflow(Project.open(folder), **arguments)


def _run(project: Project, job_id: int, kind: str, arguments: dict[str, Any]) -> tuple[JobState, str]:
    arguments.pop("uploads", None)
    workflow = pkgutil.resolve_name(f"thermdata.workflows.{WORKFLOWS[kind]}")
    result = project.despite_removals(lambda: workflow(project, **arguments, progress=_reporter(project, job_id)))
    failed = getattr(result, "failed", getattr(result, "problems", None))
    return JobState.FAILED if failed else JobState.DONE, str(result)


def _reporter(project: Project, job_id: int) -> Progress:
    last_activity, last_time = "", 0.0

    def report(activity: str, done: int, total: int) -> None:
        nonlocal last_activity, last_time
        if activity != last_activity or time.monotonic() - last_time > _REPORT_EVERY_SECONDS:
            project.jobs.report(job_id, activity, done, total)
            last_activity, last_time = activity, time.monotonic()

    return report
