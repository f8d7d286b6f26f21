"""The process that runs one background job."""

import os
import pkgutil
import shutil
import signal
import sys
import threading
import time
import traceback

import psutil

from thermdata.store import JobState, Project
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress
from thermdata.workflows.background.jobs import yield_to_the_editor

WORKFLOWS = {
    "ingest": "footage.ingest:ingest",
    "tone": "footage.tone:set_tone",
    "propose": "proposing.propose:propose_people",
    "score": "scoring.score:score",
    "folds": "training.folds:score_out_of_fold",
    "uncertainty": "scoring.select:measure_uncertainty",
    "select": "scoring.select:select",
    "browse": "background.job_process:keep_browsing",
    "train": "training.train:retrain",
    "resume": "training.train:resume",
    "round": "training.round:active_round",
    "study": "training.study:study",
    "estimate": "training.study:estimate_study",
    "compare": "scoring.compare:compare",
    "adopt": "scoring.compare:adopt",
    "export model": "proposing.models:export_model",
    "import": "exchange.importing:import_labels",
    "export": "exchange.export:export_labels",
    "backup": "upkeep.backup:backup",
    "check": "upkeep.check:check",
    "sample": "sample:propose_for_sample",
}

_REPORT_EVERY_SECONDS = 0.3


def run(project: Project, job_id: int) -> None:
    job = project.jobs[job_id]
    # `uploads` names a folder that exists only for this job. It stays after an interruption, for the next try.
    uploads = job.arguments.pop("uploads", None)
    try:
        workflow = pkgutil.resolve_name(f"thermdata.workflows.{WORKFLOWS[job.kind]}")
        result = workflow(project, **job.arguments, progress=_reporter(project, job_id))
        state = JobState.FAILED if getattr(result, "problems", None) else JobState.DONE
        project.jobs.end(job_id, state, str(result))
    except (ThermdataError, OSError) as error:
        project.jobs.end(job_id, JobState.FAILED, str(error))
    except Exception as error:
        traceback.print_exc()
        reason = f"thermdata hit an error that it didn't expect: {error!r}. Details are in {project.jobs.log(job_id)}."
        project.jobs.end(job_id, JobState.FAILED, reason)
    except (KeyboardInterrupt, SystemExit):
        project.jobs.end(job_id, JobState.INTERRUPTED)
        return
    if uploads:
        shutil.rmtree(project.folder / "uploads" / os.path.basename(uploads), ignore_errors=True)  # noqa: PTH119


def keep_browsing(project: Project, *, app_url: str, progress: Progress) -> None:
    from thermdata.workflows.browsing.index import browsing

    with browsing(project, app_url=app_url, progress=progress) as url:
        progress(url, 0, 0)
        threading.Event().wait()


def _reporter(project: Project, job_id: int) -> Progress:
    last_activity, last_time = "", 0.0

    def report(activity: str, done: int, total: int) -> None:
        nonlocal last_activity, last_time
        if activity != last_activity or time.monotonic() - last_time > _REPORT_EVERY_SECONDS:
            project.jobs.report(job_id, activity, done, total)
            last_activity, last_time = activity, time.monotonic()

    return report


def _end_with(parent: int) -> None:
    try:
        starter = psutil.Process(parent)
        while starter.is_running() and starter.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        psutil.Process().terminate()


def main(folder: str, job_id: str, parent: str) -> None:
    yield_to_the_editor()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_end_with, args=(int(parent),), daemon=True).start()
    project = Project.open(folder)
    with project.transaction():
        pass  # Waits until the starter has committed the job's row.
    run(project, int(job_id))


if __name__ == "__main__":
    main(*sys.argv[1:])
