"""Learning that the app starts by itself, whenever it is due and the cores aren't needed for more urgent work."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress

from thermdata.store import Job, JobState, Project
from thermdata.store.learning import Round
from thermdata.support.errors import ThermdataError
from thermdata.workflows.background import jobs
from thermdata.workflows.learning.status import is_learning_due, set_automatic_learning

_LOOK_EVERY_SECONDS = 3
_COME_FIRST = (
    "learn",
    "ingest",
    "import",
    "tone",
    "pair",
    "sample",
    "propose",
    "train",
    "resume",
    "round",
    "study",
    "folds",
)
_BEGUN = "learning job"
"""The setting that says how the project stood when the last learning job began, until its end has been dealt with."""


def keep_learning(shown: Callable[[], Project], stop: threading.Event) -> None:
    """Start a round whenever one is due in the project that the app shows, until `stop` is set."""
    while not stop.wait(_LOOK_EVERY_SECONDS):
        with suppress(ThermdataError, OSError):  # Such as a full disk or a damaged database, which the pages report.
            start_if_due(shown())


def start_if_due(project: Project) -> Job | None:
    if not is_learning_due(project) or jobs.is_running(project, *_COME_FIRST) or _is_held(project):
        return None
    last, begun = _last_job(project), project.setting(_BEGUN)
    # After a failure, a cancel or a kill, wait for something new. Only the app's own end leaves no message.
    if begun and last and last.state is not JobState.DONE and (last.state is JobState.CANCELLED or last.message):
        project.learning.add_attempt(Round(**json.loads(begun)))
        project.set(_BEGUN, "")
        return start_if_due(project)
    project.set(_BEGUN, json.dumps(vars(project.learning.new_round())))
    return jobs.start(project, "learn")


def switch(project: Project, on: bool) -> None:
    """Turning it off also stops a round that is under way. The labelling model stays."""
    set_automatic_learning(project, on)
    if not on and (job := _last_job(project)) and job.state is JobState.RUNNING:
        project.set(_BEGUN, "")  # So that it begins again when it is turned on.
        jobs.cancel(project, job)


def _last_job(project: Project) -> Job | None:
    return next((job for job in jobs.latest(project) if job.kind == "learn"), None)


def _is_held(project: Project) -> bool:
    """Whether a command in a terminal is learning, or adding footage."""
    try:
        with project.alone("learning", ""), project.alone("footage", ""):
            return False
    except ThermdataError:
        return True
