import shutil
import subprocess
import sys

import psutil
import pytest
from PIL import Image

from harness.serving import eventually
from thermdata import Project, ThermdataError, status
from thermdata.store import JobState
from thermdata.workflows.background import jobs


@pytest.fixture
def paths(tmp_path):
    Image.new("L", (64, 48)).save(tmp_path / "still.png")
    return [str(tmp_path / "still.png")]


def ended(project):
    return eventually(lambda: next((job for job in jobs.latest(project) if job.state is not JobState.RUNNING), None))


def test_a_job_reports_its_result_or_a_readable_failure(project, paths):
    jobs.start(project, "ingest", paths=["missing.mp4"])
    assert (ended(project).state, "missing.mp4" in ended(project).message) == (JobState.FAILED, True)
    jobs.start(project, "ingest", paths=paths)
    assert (ended(project).state, ended(project).message.split("\n")[0]) == (
        JobState.DONE,
        "Added 1 frame from 1 file.",
    )


def test_one_of_a_kind_runs_at_a_time_and_can_be_cancelled(project, paths):
    with project.lock("footage"):
        job = jobs.start(project, "ingest", paths=paths)
        with pytest.raises(ThermdataError, match="is running"):
            jobs.start(project, "ingest", paths=paths)
        jobs.cancel(project, job)
        eventually(lambda: not psutil.pid_exists(job.pid))
    assert (ended(project).state, len(project.frames)) == (JobState.CANCELLED, 0)


def test_uploads_outlast_a_crash_and_go_when_the_job_has_ended(project, paths):
    (uploads := project.folder / "uploads/batch").mkdir(parents=True)
    with project.lock("footage"):
        psutil.Process(jobs.start(project, "ingest", paths=paths, uploads="batch").pid).kill()
        assert ended(project).state is JobState.INTERRUPTED
    assert uploads.exists()
    jobs.start(project, "ingest", paths=paths, uploads="batch")
    assert (ended(project).state, uploads.exists()) == (JobState.DONE, False)


def test_a_copy_of_the_project_cannot_cancel_the_originals_job(project, paths, tmp_path):
    with project.lock("footage"):
        job = jobs.start(project, "ingest", paths=paths)
        jobs.cancel(Project.open(shutil.copytree(project.folder, tmp_path / "copy")), job)
    assert ended(project).state is JobState.DONE


def test_a_computation_gives_its_result(project):
    assert jobs.compute(project, status).result(120) == status(project)


def test_a_killed_job_shows_as_interrupted(project, paths):
    with project.lock("footage"):
        psutil.Process(jobs.start(project, "ingest", paths=paths).pid).kill()
        assert ended(project).state is JobState.INTERRUPTED


def test_a_job_ends_with_the_process_that_started_it(project, paths):
    script = (
        "import sys, thermdata; from thermdata.workflows.background import jobs; "
        "jobs.start(thermdata.Project.open(sys.argv[1]), 'ingest', paths=sys.argv[2:])"
    )
    with project.lock("footage"):
        subprocess.run([sys.executable, "-c", script, project.folder, *paths], check=True)
        assert ended(project).state is JobState.INTERRUPTED
