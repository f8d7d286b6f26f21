import time

import pytest

from harness.projects import add_recording, label, standing
from thermdata import ThermdataError, queue_frames
from thermdata.store import Action, Purpose
from thermdata.store.queues import LEASE_SECONDS


@pytest.fixture
def frames(project):
    return add_recording(project, "a", 4) + add_recording(project, "b", 4)


def claim(project, queue, who, *, count=99, after=None, keep=()):
    return project.queues.claim(project.queues[queue], annotator=who, holder=who, keep=keep, after=after, count=count)[
        0
    ]


def test_two_annotators_never_get_the_same_frame_even_from_different_queues(project, frames):
    assert claim(project, "all", "first", count=3) == frames[:3]
    assert claim(project, "recording-1", "second") == frames[3:4]
    assert claim(project, "all", "third") == frames[4:]


def test_an_abandoned_or_released_frame_returns(project, frames, monkeypatch):
    claim(project, "recording-1", "first", count=4)
    claim(project, "all", "second", count=2)
    project.queues.release("second")
    assert claim(project, "all", "third") == frames[4:]
    later = time.time() + LEASE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert sorted(claim(project, "all", "third") + claim(project, "all", "fourth")) == frames


def test_a_queue_goes_on_from_a_frame_and_then_wraps_around(project, frames):
    assert claim(project, "recording-1", "first", after=frames[1], keep=[frames[1]]) == [
        frames[2],
        frames[3],
        frames[0],
    ]


def test_states_decide_the_standing_queues(project, frames):
    project.frames.set_splits(frames[4:], "test", blind=frames[7:])
    for frame, action in zip(frames, ["accept", "send_back", "exclude", "approve", "edit"], strict=False):
        label(project, frame, standing(100), action=Action(action))
    waiting = {queue: claim(project, queue, "first") for queue in ("all", "review", "sent-back", "blind")}
    assert waiting == {"all": frames[4:7], "review": frames[:1], "sent-back": frames[1:2], "blind": frames[7:]}


def test_selected_frames_keep_their_order_and_wait_until_accepted_again(project, frames):
    label(project, frames[0], standing(100))
    queue = queue_frames(project, "worst", [frames[5], frames[0], frames[2], frames[5]])
    assert claim(project, queue.id, "first") == [frames[5], frames[0], frames[2]]
    label(project, frames[0])
    assert claim(project, queue.id, "first") == [frames[5], frames[2]]


def test_everyone_gets_every_frame_of_a_calibration_batch(project, frames):
    queue = queue_frames(project, "batch", frames[:2], purpose="calibrate")
    assert claim(project, queue.id, "first") == claim(project, queue.id, "second") == frames[:2]
    label(project, frames[0], standing(100), author="first", blind=True)
    assert [project.queues.left(queue, name) for name in ("first", "second")] == [1, 2]


def test_frames_in_a_blind_list_are_in_no_other_queue_until_it_is_removed(project, frames):
    queue = queue_frames(project, "unaided", frames[:2], purpose="blind")
    assert (claim(project, "all", "first"), claim(project, "blind", "first")) == (frames[2:], [])
    project.queues.remove(queue)
    assert sorted(claim(project, "all", "first")) == frames


def test_a_queue_of_frames_that_do_not_exist_is_refused(project, frames):
    with pytest.raises(ThermdataError, match="no frame 99"):
        queue_frames(project, "mistyped", [frames[0], 99])


def test_asking_again_gives_the_same_queue_and_starts_it_over_only_once_it_is_finished(project, frames):
    queue = queue_frames(project, "chosen", frames[:2])
    label(project, frames[0])
    assert queue_frames(project, " chosen ", frames[1::-1]) == queue
    assert project.queues.left(queue, "") == 1
    label(project, frames[1])
    assert queue_frames(project, "chosen", frames[:2]) == queue
    assert project.queues.left(queue, "") == 2

    other = queue_frames(project, "chosen", frames[:3])
    assert (other.name, queue_frames(project, "chosen", frames[:3])) == ("chosen (2)", other)
    assert queue_frames(project, "chosen", frames[:2], purpose="review").id not in (queue.id, other.id)


def test_a_list_is_extended_at_its_end_or_refilled_under_the_same_id(project, frames):
    def handed_out():
        return project.queues.claim(queue, annotator="a", holder="a", keep=[], after=None, count=9)[0]

    queue = project.queues.extend("doubtful", [frames[3], frames[1]], Purpose.LABEL)
    label(project, frames[3])
    assert project.queues.extend("doubtful", [frames[0], frames[3]], Purpose.LABEL) == queue
    assert handed_out() == [frames[3], frames[1], frames[0]]
    assert project.queues.refill("doubtful", [frames[2], frames[1], frames[2]]) == queue
    assert handed_out() == [frames[2], frames[1]]
