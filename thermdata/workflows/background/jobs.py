"""Workflows in the background: each in a process of its own, which ends when the process that started it does."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

import psutil

from thermdata.store import Job, JobState, Project
from thermdata.support.errors import ThermdataError

_GRACE_SECONDS = 10


def start(project: Project, kind: str, **arguments: Any) -> Job:
    """Start one of `job_process.WORKFLOWS` with these arguments, which must be JSON. One of a kind runs at a time."""
    with project.transaction():
        if any(job.kind == kind and job.state is JobState.RUNNING for job in latest(project)):
            raise ThermdataError("A job of this kind is running. Wait for it, or cancel it.")
        job_id = project.jobs.add(kind, arguments)
        with project.jobs.log(job_id).open("wb") as log:
            module = ["-P", "-m", "thermdata.workflows.background.job_process"]
            process = psutil.Popen(
                [sys.executable, *module, str(project.folder), str(job_id), str(os.getpid())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        project.jobs.set_process(job_id, process.pid, process.create_time())
    threading.Thread(target=_watch, args=(project, job_id, process), daemon=True).start()
    return project.jobs[job_id]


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


def cancel(project: Project, job: Job) -> None:
    """Stop a job. What it has stored stays, and starting it again goes on from there."""
    project.jobs.end(job.id, JobState.CANCELLED)
    if process := _process(project, job):
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            if psutil.wait_procs([process], _GRACE_SECONDS)[1]:
                process.kill()


def yield_to_the_editor(niceness: int = 15) -> None:
    """Lower this process's priority, for when cores are short."""
    with suppress(psutil.AccessDenied):  # It is lower already.
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", niceness))


def _process(project: Project, job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(job.pid)
        same = abs(process.create_time() - (job.pid_created or 0)) < 2  # The clock may have been adjusted since.
        # A copy of a project has the original's jobs on record.
        if (
            same
            and process.status() != psutil.STATUS_ZOMBIE
            and str(project.folder) in (process.cmdline() or [str(project.folder)])
        ):
            return process
    return None


def _watch(project: Project, job_id: int, process: psutil.Popen) -> None:
    process.wait()
    reason = f"The job's process was stopped from outside, perhaps for lack of memory. See {project.jobs.log(job_id)}."
    with suppress(OSError):
        project.jobs.end(job_id, JobState.INTERRUPTED, reason)
