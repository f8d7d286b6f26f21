"""What is learnt from, and when. No network is trained here."""

import uuid
from dataclasses import replace

import numpy as np
import pytest

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata.pose import People
from thermdata.store import Action, Origin, Provenance, Purpose
from thermdata.store.learning import PROPOSER
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.workflows.learning import plan as plans
from thermdata.workflows.learning.plan import Plan
from thermdata.workflows.learning.status import is_learning_due, learning_status, set_automatic_learning

PROPOSED = predicted(standing(100, 400))


@pytest.fixture
def frames(project):
    ids = add_recording(project, "walk", 40)
    add_proposals(project, ids, PROPOSED)
    return ids


def drag(project, frame_id, joints=(9,)):
    people = project.proposals[project.frames[frame_id].proposal_id].draft(project.frames[frame_id])
    people.joints[0, joints] += 60
    label(project, frame_id, people, provenance=[Provenance(Origin.MODEL, 1, joints), Provenance(Origin.MODEL, 1)])


def planned(project):
    current = project.learning.current()
    return Plan.of(project, 1, current.model_id if current else 1, afresh=current is None)


def pretend_to_learn(project):
    plan, weights = planned(project), project.folder / "new.pt"
    weights.unlink(missing_ok=True)
    weights.write_bytes(uuid.uuid4().bytes)
    for frame in plan.to_teach:
        project.learning.add_teacher_predictions(1, frame, PROPOSED)
    begun, afresh = replace(project.learning.new_round(), start_id=1), project.learning.current() is None
    return project.learning.take_over(begun, weights, *plan.learnt, afresh=afresh)


def ids(corrections):
    return {one.frame.id for one in corrections}


def test_nothing_is_learnt_from_a_frame_that_was_or_will_be_labelled_blind(project):
    sample, listed, calibration, blind, approved, second, draft, excluded, plain, _ = add_recording(project, "a", 10)
    project.frames.set_splits([sample], "test", blind=[sample])
    for frame_id in listed, second:
        label(project, frame_id, standing(100))
    project.queues.add("blind", [listed], Purpose.BLIND)
    project.queues.add("calibration", [calibration], Purpose.CALIBRATE)
    for frame_id in blind, approved, second:
        label(project, frame_id, standing(100), author="second", blind=True)
    label(project, approved, standing(120), action=Action.APPROVE, author="third")
    label(project, draft, standing(100), action=Action.EDIT, blind=True)
    label(project, excluded, action=Action.EXCLUDE)
    plan = planned(project)
    assert [frame.id for frame in plan.new_frames] == [plain, plain + 1]
    assert plan.new_labels == plan.held_out == []


def test_pressing_enter_teaches_nothing(project, frames):
    unproposed = add_recording(project, "unproposed", 3)
    pretend_to_learn(project)
    for frame_id in frames:
        label(project, frame_id)
    assert not is_learning_due(project)
    for frame_id in unproposed:
        label(project, frame_id)
    label(project, frames[0], standing(101, 401), provenance=[Provenance(Origin.PROPAGATED)] * 2)
    assert planned(project).steps == 0


def test_a_correction_knows_what_was_touched_and_who_was_deleted(project, frames):
    drag(project, frames[0])
    label(project, frames[1], standing(100))
    moved = standing(100, 400)
    moved.joints[1, 3] += 5
    label(project, frames[2], moved, provenance=[])
    plan = planned(project)
    dragged, deleted, unrecorded = sorted(plan.new_labels + plan.held_out, key=lambda one: one.frame.id)
    assert [one.touched.ravel().nonzero()[0].tolist() for one in (dragged, deleted, unrecorded)] == [[9], [], [17 + 3]]
    assert [one.deleted.tolist() for one in (dragged, deleted)] == [[], standing(400).boxes.tolist()]
    assert not dragged.flagged.any()


def test_a_person_found_by_a_click_is_a_correction(project, frames):
    label(project, frames[0], standing(100, 400, 550), provenance=[Provenance(Origin.MODEL, 1)] * 3)
    [correction] = planned(project).held_out
    assert (len(correction.people), correction.touched.any()) == (3, False)


def test_a_deleted_person_is_no_longer_taught_anywhere_in_the_recording(project, frames):
    pretend_to_learn(project)
    drag(project, frames[0])
    label(project, frames[1], standing(100))
    examples = [one for pool in planned(project).pools(project, 1) for one in pool.examples]
    assert len(examples) > 20
    assert all(one.boxes.tolist() == standing(100).boxes.tolist() for one in examples)


def test_a_track_that_is_not_a_person_is_learnt_as_background_until_that_is_undone(project):
    frames = add_recording(project, "walk", 40)
    add_proposals(project, frames, replace(PROPOSED, tracks=np.arange(2)))
    for frame_id in frames[:20]:
        label(project, frame_id)
    pretend_to_learn(project)
    made = project.tracks.change(1, TrackChange(Verb.REJECT, 1), between=(0, 99), author="first", key="no")
    assert is_learning_due(project)
    *pools, _ = (plan := planned(project)).pools(project, 1)
    assert plan.steps
    assert plan.new_labels == []
    assert all(one.boxes.tolist() == standing(100).boxes.tolist() for pool in pools for one in pool.examples)
    pretend_to_learn(project)
    *_, rejecting = replace(planned(project), new_frames=plan.new_frames[:1]).pools(project, 1)
    assert len(rejecting.examples) >= 12
    assert all(
        (one.mistakes.tolist(), len(one.ignored)) == (standing(400).boxes.tolist(), 0) for one in rejecting.examples
    )
    assert (is_learning_due(project), planned(project).steps) == (False, 0)
    project.tracks.undo(made.key, author="first")
    assert is_learning_due(project)
    assert {len(one.boxes) for pool in planned(project).pools(project, 1) for one in pool.examples} == {2}


def test_some_new_labels_are_held_out_and_learnt_in_a_later_round(project, frames):
    for frame_id in frames[:8]:
        drag(project, frame_id)
    first = planned(project)
    assert (len(first.new_labels), len(first.held_out)) == (7, 1)
    assert not ids(first.held_out) & {frame.id for frame in first.new_frames}
    model = pretend_to_learn(project).model_id
    for frame_id in (*frames[8:12], frames[0]):
        drag(project, frame_id, (10,))
    second = planned(project)
    assert ids(second.new_labels) | ids(second.held_out) == {*frames[8:12], frames[0]} | ids(first.held_out)
    assert ids(second.held_out) <= set(frames[8:11])
    assert ids(second.old_labels) == ids(first.new_labels) - {frames[0]}
    later = pretend_to_learn(project).model_id
    assert project.learning.has_learnt(model) == ids(first.new_labels)
    assert project.learning.has_learnt(later) == set(frames[:12]) - ids(second.held_out)
    assert project.learning.has_learnt(1) == set()


def test_a_later_round_replays_earlier_recordings_without_studying_them_again(project, frames):
    pretend_to_learn(project)
    more = add_recording(project, "more", 5)
    plan = planned(project)
    assert [frame.id for frame in plan.to_teach] == more
    assert len(plan.old_frames) == 30


def test_a_recording_is_studied_again_once_it_has_doubled(project, frames):
    pretend_to_learn(project)
    image, studied = project.frames[frames[0]].image, []
    for added in range(40):
        project.frames.add(1, 1, index=999 + added, timestamp=99 + added, size=(640, 512), image=image)
        studied.append(len(planned(project).new_frames))
    assert studied == [0] * 39 + [30]
    assert is_learning_due(project)


def test_a_round_is_bounded(project, monkeypatch):
    monkeypatch.setattr(plans, "MOST_FRAMES", 20)
    monkeypatch.setattr(plans, "MOST_LABELS", 10)
    recordings = [add_recording(project, f"clip {n}", 12) for n in range(8)]
    for frame_id in (one for frames in recordings for one in frames[:3]):
        label(project, frame_id, standing(100))
    plan = planned(project)
    assert len(plan.new_labels + plan.held_out) == 10
    assert len(plan.new_frames) <= 20
    assert len({frame.recording_id for frame in plan.new_frames}) == 8


def test_learning_is_due_after_ingest_and_then_after_a_handful_of_corrections(project):
    assert not is_learning_due(project)
    frames = add_recording(project, "walk", 40)
    add_proposals(project, frames, PROPOSED)
    assert is_learning_due(project)
    pretend_to_learn(project)
    due = []
    for frame_id in frames[:4]:
        drag(project, frame_id)
        due.append(is_learning_due(project))
    assert due == [False, False, False, True]
    set_automatic_learning(project, False)
    assert not is_learning_due(project)
    set_automatic_learning(project, True)
    project.learning.add_attempt(project.learning.new_round())
    assert not is_learning_due(project)


def test_a_new_tone_is_learnt_again(project, frames):
    pretend_to_learn(project)
    other = project.frames[add_recording(project, "other", 1, size=(320, 256))[0]]
    pretend_to_learn(project)
    project.recordings.set_tone(1, '{"invert": true}')
    for frame in project.frames.each(frames):
        project.frames.set_image(frame, other.image, None)
    assert is_learning_due(project)
    assert {frame.recording_id for frame in planned(project).new_frames} == {1}
    assert project.learning.teacher_predictions(1, frames) == {}


def test_adopting_a_model_retires_the_labelling_model(project, frames):
    for frame_id in frames[:3]:
        drag(project, frame_id)
    pretend_to_learn(project)
    project.set(PROPOSER, "a run")
    assert project.learning.current() is None
    assert is_learning_due(project)
    plan = planned(project)
    assert (len(plan.new_labels), plan.old_labels, len(plan.new_frames)) == (2, [], 30)


def test_the_status_says_what_was_learnt_and_how_the_drags_fell(project, frames):
    assert str(learning_status(project)) == "The project has no labelling model yet."
    for frame_id in frames[:3]:
        drag(project, frame_id, (7, 8, 9, 10))
    project.proposals.add(pretend_to_learn(project).model_id, [(frames[3], PROPOSED), (frames[4], PROPOSED)])
    drag(project, frames[3])
    label(project, frames[4])
    label(project, frames[5], People.of(), action=Action.EDIT)
    assert str(learning_status(project)) == (
        "The labelling model has learnt from 2 labels and 30 unlabelled frames. Drags a person: 0.2, from 2.0 at first."
    )
