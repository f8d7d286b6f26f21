"""What Home offers next, and what it calls unfinished."""

from dataclasses import replace

import pytest

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata import queue_frames, status
from thermdata.store import Action, JobState
from thermdata.store.runs import labels_of
from thermdata.web.pages.home.guide import next_step, skip
from thermdata.web.pages.home.unfinished import unfinished


def upcoming(project):
    return next_step(project, status(project), "first")


def accept(project, frames):
    with project.transaction():
        for frame in frames:
            label(project, frame, standing(100))


def ended(project, kind, state, done=0):
    job = project.jobs.add(kind, {})
    project.jobs.report(job, "", done, 9)
    project.jobs.end(job, state)


def test_a_real_project_is_led_through_two_rounds(project):
    assert upcoming(project).action == "Add footage"
    sizes = {"train": 52, "val": 11, "test": 12}
    train, val, test = (add_recording(project, name, size, split=name, cuts=True) for name, size in sizes.items())
    project.frames.set_splits(test, "test", blind=test[-1:])
    assert upcoming(project).action == "Propose people"
    model = add_proposals(project, train + val + test, predicted(standing(100)))
    accept(project, train[:19])
    assert upcoming(project).action == "Correct 1 frame"
    accept(project, train[19:20])
    assert upcoming(project).page == "score"
    project.scores.set_report(model.id, {})
    assert upcoming(project).page == "failures"
    ended(project, "browse", JobState.CANCELLED)
    for frames in (train[20:50], val[:10], test[-1:], test[:9]):
        blind = frames == test[-1:]
        assert upcoming(project).query == ({"queue": "blind"} if blind else {"queue": "all", "frame": str(frames[0])})
        accept(project, frames)
    assert upcoming(project).action == "Train a model"

    record = {"snapshot": "", "start_oks": 0.0, "metrics": {"oks": 0.6}}
    run = project.runs.add("run-1", record, labels_of(project.frames.find(states=["done"])))
    project.runs.update(replace(run, model_id=project.models.register("run-1", "run-1", "run-1").id))
    assert (upcoming(project).page, upcoming(project).query) == ("propose", {"model": "run-1"})
    add_proposals(project, train[50:], predicted(standing(100)), "run-1")
    assert upcoming(project).action == "Choose what to label"
    selection = queue_frames(project, "Selection 1", train[50:])
    assert upcoming(project).query == {"queue": selection.id}
    accept(project, train[50:])
    assert upcoming(project).action == "Train again"
    skip(project, upcoming(project).key)
    assert upcoming(project).action == "Correct frames"
    accept(project, val[10:] + test[9:11])
    assert upcoming(project).page == "exchange"


def test_the_last_frames_are_offered_in_the_queue_that_has_them(project):
    blind, returned = add_recording(project, "a", 2, split="test", cuts=True)
    project.frames.set_splits([blind, returned], "test", blind=[blind])
    for key in ("propose 2", "first frames", "score", "blind"):
        skip(project, key)
    accept(project, [returned])
    assert upcoming(project).query == {"queue": "blind"}
    label(project, blind, standing(100), author="second")
    label(project, returned, action=Action.SEND_BACK, author="second", note="The knee")
    assert upcoming(project).query == {"queue": "sent-back"}
    assert next_step(project, status(project), "second").page == "team"


def test_a_tone_change_asks_for_new_proposals_until_there_are_some(project):
    frames = add_recording(project, "a", 3, split="train", cuts=True)
    add_proposals(project, frames, predicted(standing(100)))
    first, second, _ = project.frames.each(frames)
    project.frames.set_image(first, second.image, None)
    assert upcoming(project).action == "Propose again"
    assert [(one.page, one.text[-11:]) for one in unfinished(project)] == [("propose", "in 1 frame.")]
    add_proposals(project, frames, predicted(standing(100)))
    assert (upcoming(project).page, unfinished(project)) == ("annotate", [])


def test_a_stopped_ingest_is_named_until_it_is_finished(project):
    stopped = project.ingests.note({"paths": ["clips"]}, {"key": "hall.mp4"})
    assert [(one.page, one.text[-9:]) for one in unfinished(project)] == [("ingest", "hall.mp4.")]
    project.ingests.forget(stopped)
    assert unfinished(project) == []


@pytest.mark.parametrize(
    ("history", "texts"),
    [
        ([("train", JobState.INTERRUPTED, 2)], ["Training was interrupted at 2 of 9."]),
        ([("train", JobState.CANCELLED, 2), ("resume", JobState.DONE, 9)], []),
        ([("tone", JobState.FAILED, 3)], ["Changing a recording's tone failed at 3 of 9."]),
        ([("import", JobState.FAILED, 0)], []),
    ],
)
def test_a_job_is_unfinished_until_a_later_one_takes_over(project, history, texts):
    for job in history:
        ended(project, *job)
    assert [one.text for one in unfinished(project)] == texts
