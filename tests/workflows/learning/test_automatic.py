import pytest

from harness.projects import add_recording
from harness.serving import eventually
from thermdata.store import JobState
from thermdata.workflows.background import jobs
from thermdata.workflows.learning.automatic import start_if_due, switch


@pytest.fixture(autouse=True)
def footage(project, monkeypatch):
    monkeypatch.setenv("THERMDATA_WEIGHTS", "missing.pt")
    add_recording(project, "clip", 3)


def test_a_round_that_failed_or_was_cancelled_waits_for_something_new(project):
    job = start_if_due(project)
    assert (job.kind, start_if_due(project)) == ("learn", None)
    eventually(lambda: project.jobs[job.id].state is JobState.FAILED)
    assert [start_if_due(project) for _ in range(2)] == [None] * 2
    add_recording(project, "more", 3)
    jobs.cancel(project, start_if_due(project))
    assert [start_if_due(project) for _ in range(2)] == [None] * 2


def test_turning_it_off_stops_a_round_and_turning_it_on_begins_again(project):
    with project.lock("footage"):
        assert start_if_due(project) is None
    job = start_if_due(project)
    switch(project, False)
    assert (project.jobs[job.id].state, start_if_due(project)) == (JobState.CANCELLED, None)
    switch(project, True)
    jobs.cancel(project, start_if_due(project))
