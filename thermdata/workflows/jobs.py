"""Workflows in the background: each in a process of its own, which ends when the process that started it does."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

import psutil

from thermdata.errors import ThermdataError
from thermdata.store import Job, JobState, Project

_GRACE_SECONDS = 10


def start(project: Project, kind: str, **arguments: Any) -> Job:
    """Start one of `job_process.WORKFLOWS` with these arguments, which must be JSON. One of a kind runs at a time."""
    with project.transaction():
        if any(job.kind == kind and job.state is JobState.RUNNING for job in latest(project)):
            raise ThermdataError("A job of this kind is running. Wait for it, or cancel it.")
        job_id = project.jobs.add(kind, arguments)
        with project.jobs.log(job_id).open("wb") as log:
            module = ["-P", "-m", "thermdata.workflows.job_process"]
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
    for job in project.jobs.latest():
        if job.state is JobState.RUNNING and _process(job) is None:
            project.jobs.end(job.id, JobState.INTERRUPTED)
    return project.jobs.latest()


def cancel(project: Project, job: Job) -> None:
    """Stop a job. What it has stored stays, and starting it again goes on from there."""
    project.jobs.end(job.id, JobState.CANCELLED)
    if process := _process(job):
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            if psutil.wait_procs([process], _GRACE_SECONDS)[1]:
                process.kill()


def _process(job: Job) -> psutil.Process | None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(job.pid)
        if abs(process.create_time() - (job.pid_created or 0)) < 2:  # The clock may have been adjusted since.
            return process
    return None


def _watch(project: Project, job_id: int, process: psutil.Popen) -> None:
    process.wait()
    reason = f"The job's process was stopped from outside, perhaps for lack of memory. See {project.jobs.log(job_id)}."
    project.jobs.end(job_id, JobState.INTERRUPTED, reason)
