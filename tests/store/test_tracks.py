import tempfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata import Project, ThermdataError, queue_frames, status
from thermdata.store import Action
from thermdata.workflows.labelling.annotate import open_frame


def tracked(project, *numbers):
    """A recording whose frames propose people with these tracks. Returns its frames."""
    ids = add_recording(project, "clip", len(numbers))
    for frame, own in zip(ids, numbers, strict=True):
        found = predicted(standing(*(100 + 100 * number for number in own)))
        add_proposals(project, [frame], replace(found, tracks=np.array(own, np.int64)))
    return list(project.frames.each(ids))


def shown(project, frames):
    return [open_frame(project, frame.id, annotator="first").people.tracks.tolist() for frame in frames]


def test_joining_changes_labels_and_proposals_but_no_state_queue_or_credit(project):
    frames = tracked(project, [0, 2], [1, 2], [1], [1])
    label(project, frames[1].id)
    label(project, frames[1].id, action=Action.APPROVE)
    label(project, frames[2].id, action=Action.EDIT)
    queue, pace = queue_frames(project, "again", [frames[1].id]), project.pace.by_author()
    project.tracks.join(1, 1, 0, author="first")
    assert shown(project, frames) == [[0, 2], [0, 2], [0], [0]]
    assert [frame.state for frame in project.frames.find()] == ["unlabelled", "approved", "draft", "unlabelled"]
    assert project.labels.accepted([project.frames[frames[1].id]])[0].tracks.tolist() == [0, 2]
    assert project.labels.history(frames[1].id)[0].people.tracks.tolist() == [1, 2]
    assert (project.queues.left(queue, "first"), project.pace.by_author()) == (1, pace)


def test_deleting_leaves_an_edit_that_was_not_accepted_unaccepted(project):
    [frame] = tracked(project, [0, 1])
    accepted = label(project, frame.id).people
    label(project, frame.id, replace(accepted, joints=accepted.joints + 5), action=Action.EDIT)
    project.tracks.delete(1, 0, author="second")
    frame = project.frames[frame.id]
    assert project.labels[frame.accepted_id].people == accepted[1:]
    assert project.labels[frame.head_id].people.joints == pytest.approx(accepted.joints[1:] + 5)
    assert (status(project).people, project.tracks.new(1)) == (1, 2)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda tracks, frames: tracks.join(1, 0, 1, author="a"), "both in frame 2 of clip"),
        (lambda tracks, frames: tracks.join(1, 0, 7, author="a"), "no track 7"),
        (lambda tracks, frames: tracks.split(frames[1], 1, author="a"), "after its first"),
        (lambda tracks, frames: tracks.delete(1, -1, author="a"), "no track -1"),
    ],
)
def test_an_impossible_change_is_refused(project, change, reason):
    frames = tracked(project, [0], [0, 1])
    with pytest.raises(ThermdataError, match=reason):
        change(project.tracks, frames)
    assert shown(project, frames) == [[0], [0, 1]]


@given(st.lists(st.sampled_from([None, Action.EDIT, Action.ACCEPT]), min_size=2, max_size=5), st.data())
def test_joining_undoes_a_split(saves, data):
    with tempfile.TemporaryDirectory() as folder:
        project = Project.create(folder)
        frames = tracked(project, *[[0, 1]] * len(saves))
        for frame, action in zip(frames, saves, strict=True):
            if action:
                label(project, frame.id, action=action)
        start = data.draw(st.integers(1, len(frames) - 1))
        new = project.tracks.split(frames[start], 0, author="a")
        assert shown(project, frames) == [[0, 1]] * start + [[new, 1]] * (len(frames) - start)
        project.tracks.join(1, new, 0, author="a")
        assert shown(project, frames) == [[0, 1]] * len(frames)
        assert list(project.integrity.faults()) == []
