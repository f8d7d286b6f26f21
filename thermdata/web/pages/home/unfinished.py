"""Work that was stopped, or that a later change has made out of date."""

from collections.abc import Iterator
from dataclasses import dataclass

from thermdata.store import Job, JobState, Project
from thermdata.support.words import count, some
from thermdata.web.pages.home.guide import skipped
from thermdata.workflows.background import jobs

_WORK = {
    ("tone",): ("ingest", "Changing a recording's tone"),
    ("pair",): ("ingest", "Pairing a colour video"),
    ("propose", "sample"): ("propose", "Proposing"),
    ("score",): ("score", "Scoring"),
    ("train", "resume", "round"): ("train", "Training"),
    ("study",): ("train", "The study"),
    ("predict",): ("predict", "Predicting"),
    ("import",): ("exchange", "Importing labels"),
    ("import model",): ("exchange", "Importing predictions"),
}
"""Kinds of job of which a later one takes over from an earlier, with their page and name."""
_ENDS = {JobState.CANCELLED: "was cancelled", JobState.INTERRUPTED: "was interrupted", JobState.FAILED: "failed"}


@dataclass(frozen=True)
class Unfinished:
    text: str
    page: str
    action: str
    job: Job | None = None
    """The job that the action starts again. Without one, the action leads to the page."""
    key: str = ""
    """By which it is remembered as left. Without one, it can't be left."""


def unfinished(project: Project) -> list[Unfinished]:
    left = skipped(project)
    return [one for one in (*_ingests(project), *_stopped(project), *_outdated(project)) if one.key not in left]


def _ingests(project: Project) -> Iterator[Unfinished]:
    if stopped := project.ingests.unfinished():
        names = [name for one in stopped for name in one.waiting]
        waiting = f" Still to be added: {some(names, 3)}." if names else ""
        yield Unfinished(f"Adding footage stopped before the end.{waiting}", "ingest", "Finish the ingest")


def _stopped(project: Project) -> Iterator[Unfinished]:
    latest = jobs.latest(project)
    for kinds, (page, name) in _WORK.items():
        job = next((job for job in latest if job.kind in kinds), None)
        # One that was refused at once said so on its page, and left nothing half done.
        if job is None or job.state not in _ENDS or (job.state is JobState.FAILED and not job.done):
            continue
        text = f"{name} {_ENDS[job.state]}{f' at {job.done:,} of {job.total:,}' if job.total else ''}."
        if job.state is JobState.FAILED:
            yield Unfinished(text, page, "See why", key=f"job {job.id}")
        else:
            yield Unfinished(text, page, "Go on from there", job, f"job {job.id}")


def _outdated(project: Project) -> Iterator[Unfinished]:
    _, outdated = project.queues.lacking_proposals()
    if outdated and not jobs.is_running(project, "propose"):
        text = f"The tone or the colour video has changed since people were proposed in {count(outdated, 'frame')}."
        yield Unfinished(text, "propose", "Renew the proposals")
