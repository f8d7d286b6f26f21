import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import add_proposals, add_recording, label, predicted, standing
from tests.store.frame_states import STATE_AFTER
from thermdata import Project, queue_frames, status
from thermdata.pose import People, Predictions
from thermdata.store import Action, Edit, Outcome, State, codec
from thermdata.workflows.labelling.annotate import history, open_frame


@pytest.fixture
def frame(project):
    return add_recording(project, "clip", 1)[0]


def edit(frame, x, *, base=None, author="first", action=Action.ACCEPT, **more):
    return Edit(frame_id=frame, people=standing(x), action=action, author=author, base=base, **more)


def accepted(project, frame):
    return project.labels[project.frames[frame].accepted_id].people


@given(st.integers(0, 999), st.integers(0, 5))
def test_people_are_stored_exactly_and_predictions_to_a_thousandth_of_a_pixel(seed, count):
    rng = np.random.default_rng(seed)
    boxes, joints = rng.uniform(-99, 4000, (count, 4)), rng.uniform(-99, 4000, (count, 17, 2))
    people = People.of(
        boxes, joints, rng.integers(0, 3, (count, 17)), crowd=rng.random(count) < 0.5, tracks=rng.integers(-1, 9, count)
    )
    assert codec.unpack_people(codec.pack(people)) == people
    assert codec.unpack_predictions(codec.pack(Predictions.of(boxes, joints))).joints == pytest.approx(joints, abs=1e-3)


@pytest.mark.parametrize(("actions", "state"), STATE_AFTER.items())
def test_states(project, frame, actions, state):
    for action in actions.split():
        label(project, frame, standing(100), action=Action(action))
    assert project.frames[frame].state == state
    assert status(project).labelled == status(project).people == (state in ("done", "approved"))


def test_a_later_edit_counts_once_it_is_accepted(project, frame):
    label(project, frame, standing(100))
    label(project, frame, standing(200), action=Action.EDIT)
    assert accepted(project, frame) == standing(100)
    label(project, frame)
    assert accepted(project, frame) == standing(200)


def test_a_retry_is_harmless(project, frame):
    first = project.labels.save(edit(frame, 100, key="one"))
    project.labels.save(edit(frame, 200, base="one"))
    assert project.labels.save(edit(frame, 100, key="one")).id == first.id
    assert (len(project.labels.history(frame)), accepted(project, frame)) == (2, standing(200))


def test_of_simultaneous_saves_one_wins_and_all_are_kept(project, frame):
    def save(x):
        return Project.open(project.folder).labels.save(edit(frame, x, author=str(x)))

    with ThreadPoolExecutor(8) as pool:
        revisions = list(pool.map(save, range(8)))
    [winner] = [revision for revision in revisions if revision.outcome is Outcome.APPLIED]
    assert accepted(project, frame) == winner.people
    assert len(project.labels.history(frame)) == 8
    assert [conflict.frame_id for conflict in project.labels.conflicts()] == [frame]
    label(project, frame)
    assert not project.labels.conflicts()


@given(st.lists(st.tuples(st.sampled_from(sorted(set(Action) - {Action.AMEND})), st.booleans()), max_size=8))
def test_any_saves_are_all_kept_and_only_those_built_on_the_head_count(saves):
    with tempfile.TemporaryDirectory() as folder:
        project = Project.create(folder)
        [frame] = add_recording(project, "clip", 1)
        head = counted = None
        for x, (action, stale) in enumerate(saves):
            revision = project.labels.save(edit(frame, x, action=action, base=None if stale else head and head.key))
            if head is None or not stale:
                head = None if revision.state is State.UNLABELLED else revision
                counted = revision.id if action in (Action.ACCEPT, Action.APPROVE) else counted
        assert [revision.people for revision in project.labels.history(frame)] == list(map(standing, range(len(saves))))
        assert (project.frames[frame].head_id, project.frames[frame].accepted_id) == (head and head.id, counted)


def test_a_new_proposal_changes_neither_a_draft_nor_where_it_began(project, frame):
    add_proposals(project, [frame], predicted(standing(100)))
    draft = label(project, frame, standing(102), action=Action.EDIT)
    add_proposals(project, [frame], predicted(standing(300)), "other.pt")
    view = open_frame(project, frame, annotator="first")
    assert (view.people, view.proposal.id) == (standing(102), draft.proposal_id)


def test_a_blind_frame_hides_proposals_and_other_labels(project, frame):
    add_proposals(project, [frame], predicted(standing(100)))
    project.frames.set_splits([frame], "test", blind=[frame])
    label(project, frame, standing(200), action=Action.EDIT, author="first")
    view = open_frame(project, frame, annotator="second")
    assert (view.people, view.proposal, history(project, view, annotator="second")) == (People.of(), None, [])


@pytest.mark.parametrize(("purpose", "counts"), [("blind", standing(200)), ("calibrate", standing(100))])
def test_a_blind_list_replaces_an_assisted_label_and_a_calibration_batch_does_not(project, frame, purpose, counts):
    label(project, frame, standing(100))
    queue_frames(project, "again", [frame], purpose=purpose)
    label(project, frame, standing(200), author="second", blind=True)
    assert accepted(project, frame) == counts


def test_the_first_blind_label_to_be_accepted_counts_and_the_next_is_a_second_opinion(project, frame):
    label(project, frame, standing(100), action=Action.EDIT, author="first", blind=True)
    assert label(project, frame, standing(200), author="second", blind=True).outcome is Outcome.APPLIED
    assert label(project, frame, author="first", blind=True).outcome is Outcome.SECOND_OPINION
    assert accepted(project, frame) == standing(200)
    assert [revision.people for revision in project.labels.accepted_blind()] == [standing(200), standing(100)]
