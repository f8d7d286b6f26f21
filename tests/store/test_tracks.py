import tempfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import add_proposals, add_tracked, label, predicted, standing
from thermdata import Project, ThermdataError, queue_frames, status
from thermdata.pose.skeleton import MIRROR, OCCLUDED
from thermdata.store import Action, Edit, Outcome
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.workflows.labelling.annotate import open_frame

WRIST = 9


def shown(project, frames):
    return [open_frame(project, frame, annotator="first").people for frame in frames]


def tracks(project, frames):
    return [people.tracks.tolist() for people in shown(project, frames)]


def change(project, verb, track, *, author="first", between=(0, 99), force=False, key=None, **more):
    what = TrackChange(Verb(verb), track, **more)
    return project.tracks.change(1, what, author=author, between=between, force=force, key=key)


def test_joining_changes_labels_and_proposals_but_no_state_queue_or_credit(project):
    frames = add_tracked(project, "clip", [0, 2], [1, 2], [1], [1])
    label(project, frames[1])
    label(project, frames[1], action=Action.APPROVE, author="second")
    label(project, frames[2], action=Action.EDIT)
    queue, pace = queue_frames(project, "again", [frames[1]]), project.pace.by_author()
    made = change(project, "join", 1, other=0)
    assert (made.description, made.frames, made.theirs) == ("Joined person 2 to person 1", 3, 1)
    assert tracks(project, frames) == [[0, 2], [0, 2], [0], [0]]
    assert [frame.state for frame in project.frames.find()] == ["unlabelled", "approved", "draft", "unlabelled"]
    assert project.labels.accepted([project.frames[frames[1]]])[0].tracks.tolist() == [0, 2]
    assert project.labels.history(frames[1])[0].people.tracks.tolist() == [1, 2]
    assert (project.queues.left(queue, "first"), project.pace.by_author()) == (1, pace)


def test_splitting_and_exchanging_hold_from_a_frame_on(project):
    frames = add_tracked(project, "clip", *[[0, 1]] * 3)
    change(project, "exchange", 0, other=1, between=(1, 99))
    change(project, "split", 0, between=(2, 99))
    assert tracks(project, frames) == [[0, 1], [1, 0], [1, 2]]


def test_deleting_leaves_an_edit_that_was_not_accepted_unaccepted(project):
    [frame] = add_tracked(project, "clip", [0, 1])
    accepted = label(project, frame).people
    label(project, frame, replace(accepted, joints=accepted.joints + 5), action=Action.EDIT)
    change(project, "delete", 0)
    frame = project.frames[frame]
    assert project.labels[frame.accepted_id].people == accepted[1:]
    assert project.labels[frame.head_id].people.joints == pytest.approx(accepted.joints[1:] + 5)
    assert (status(project).people, project.tracks.new(1), project.tracks.not_people()) == (1, 2, {})


def test_what_is_not_a_person_is_kept_for_learning_until_that_is_undone(project):
    frames = add_tracked(project, "clip", [0, 1], [1])
    made = change(project, "reject", 0)
    assert project.tracks.not_people() == {frames[0]: standing(100).boxes.tolist()}
    project.tracks.undo(made.key, author="first")
    assert project.tracks.not_people() == {}


def test_poses_change_in_the_range_alone_as_drafts_with_touched_joints(project):
    frames = add_tracked(project, "clip", *[[0, 1]] * 4)
    [before] = shown(project, frames[:1])
    change(project, "swap", 0, between=(1, 1))
    change(project, "flag", 0, joint=WRIST, visibility=OCCLUDED, between=(2, 2))
    change(project, "box_only", 0, between=(3, 3))
    change(project, "tag", 1, activity="lying", between=(0, 1))
    same, swapped, flagged, boxed = shown(project, frames)
    assert (same, swapped[1:], flagged[1:], boxed[1:]) == (before, *[before[1:]] * 3)
    assert swapped.joints[0] == pytest.approx(before.joints[0, list(MIRROR)])
    assert (np.argwhere(flagged.visibility == OCCLUDED).tolist(), boxed.posed.tolist()) == ([[0, WRIST]], [False, True])
    assert project.labels[project.frames[frames[2]].head_id].provenance[0].touched == (WRIST,)
    assert [(frame.state, frame.activity) for frame in project.frames.find()] == [
        ("unlabelled", "lying"),
        ("draft", "lying"),
        ("draft", None),
        ("draft", None),
    ]


@pytest.mark.parametrize(("force", "left"), [(False, [0, 1, 1, 1, 1]), (True, [0, 0, 0, 0, 1])])
def test_other_peoples_frames_change_only_when_forced_and_blind_ones_never(project, force, left):
    own, accepted, draft, held, blind = frames = add_tracked(project, "clip", *[[0]] * 5)
    people = label(project, own).people
    label(project, accepted, author="second")
    label(project, draft, action=Action.EDIT, author="second")
    label(project, held)
    project.queues.claim(project.queues["review"], annotator="second", holder="tab", keep=[held], after=None, count=0)
    label(project, blind, people, author="third", blind=True)
    made = change(project, "delete", 0, force=force)
    assert (list(map(len, shown(project, frames))), made.theirs, made.blind) == (left, 3, 1)


@pytest.mark.parametrize(
    ("verb", "track", "more", "reason"),
    [
        ("join", 0, {"other": 1}, "both in clip.mp4, frame 5"),
        ("join", 0, {"other": 7}, "Choose another person"),
        ("exchange", 0, {"other": 0}, "Choose another person"),
        ("split", 1, {"between": (1, 9)}, "begins here"),
        ("delete", 5, {}, "Person 6 is in none"),
    ],
)
def test_an_impossible_change_is_refused(project, verb, track, more, reason):
    frames = add_tracked(project, "clip", [0], [0, 1])
    with pytest.raises(ThermdataError, match=reason):
        change(project, verb, track, **more)
    assert tracks(project, frames) == [[0], [0, 1]]


def test_a_retry_of_a_change_or_of_its_undo_is_harmless(project):
    frames = add_tracked(project, "clip", [0, 1])
    for _ in range(2):
        change(project, "exchange", 0, other=1, key="once")
    assert tracks(project, frames) == [[1, 0]]
    for _ in range(2):
        project.tracks.undo("once", author="first")
    assert tracks(project, frames) == [[0, 1]]


def test_undo_is_for_the_author_goes_in_order_and_keeps_later_edits(project):
    frames = add_tracked(project, "clip", [0], [0])
    swap, flag = change(project, "swap", 0), change(project, "flag", 0, between=(1, 1))
    with pytest.raises(ThermdataError, match="no such change"):
        project.tracks.undo(flag.key, author="second")
    with pytest.raises(ThermdataError, match="undone first: Flagged person 1's nose absent"):
        project.tracks.undo(swap.key, author="first")
    project.tracks.undo(flag.key, author="first")
    kept = label(project, frames[0]).people
    assert project.tracks.undo(swap.key, author="first")[1] == 1
    assert [frame.state for frame in project.frames.find()] == ["done", "unlabelled"]
    assert shown(project, frames)[0] == kept


@pytest.mark.parametrize("labelled", [False, True])
def test_edits_made_before_a_change_was_seen_get_it_too_and_are_no_conflict(project, labelled):
    [frame] = add_tracked(project, "clip", [0, 1, 2])
    base = label(project, frame).key if labelled else None
    view = open_frame(project, frame, annotator="first")
    change(project, "delete", 1)
    change(project, "box_only", 2)
    for shift in (1, 2):
        moved = replace(view.people, boxes=view.people.boxes + shift)
        edit = Edit(frame_id=frame, people=moved, provenance=view.provenance, action=Action.EDIT, author="a", base=base)
        saved, base = project.labels.save(project.tracks.rebased(edit, 0)), edit.key
        assert (saved.outcome, saved.people.posed.tolist()) == (Outcome.APPLIED, [True, False])
        assert saved.people.boxes.tolist() == moved.boxes[[0, 2]].tolist()


@given(
    st.lists(st.sampled_from([None, Action.EDIT, Action.ACCEPT, Action.EXCLUDE]), min_size=2, max_size=4),
    st.lists(st.sampled_from(sorted(set(Verb) - {Verb.JOIN})), min_size=1, max_size=2),
)
def test_undoing_any_changes_restores_every_frame(saves, verbs):
    def state():
        frames = [replace(frame, changed=0) for frame in project.frames.find()]
        return frames, [project.labels.state_if_included(one.id) for one in frames], status(project)

    with tempfile.TemporaryDirectory() as folder:
        project = Project.create(folder)
        for frame, action in zip(add_tracked(project, "clip", *[[0, 1, 2, 3]] * len(saves)), saves, strict=True):
            if action:
                label(project, frame, action=action)
        before = state()
        made = [change(project, verb, n, other=3, activity="a", between=(1, 9)) for n, verb in enumerate(verbs)]
        assert (state() != before, list(project.integrity.faults())) == (True, [])
        for one in reversed(made):
            project.tracks.undo(one.key, author="first")
        assert (state(), list(project.integrity.faults())) == (before, [])


def test_a_deleted_person_stays_so_when_the_frame_is_proposed_again(project):
    frames = add_tracked(project, "clip", [0, 2], [0, 2])
    made = change(project, "delete", 0, between=(0, 0))
    again = standing(104, 300)
    add_proposals(project, frames, predicted(again), "other.pt")
    assert [len(people) for people in shown(project, frames)] == [1, 2]
    project.proposals.carry(frames[0], 1, predicted(again), again)
    assert [len(people) for people in shown(project, frames)] == [1, 2]
    project.tracks.undo(made.key, author="first")
    assert tracks(project, frames[:1]) == [[0, 2]]
