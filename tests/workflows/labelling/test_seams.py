from dataclasses import replace

import numpy as np
import pytest

from harness.projects import add_recording, label, standing
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.workflows.labelling.seams import join_at_seam
from thermdata.workflows.labelling.tracks import lanes


@pytest.fixture
def ids(project):
    ids = add_recording(project, "a", 6)
    project.tracks.new(1, 4)
    return ids


def accept(project, frames, author, people):
    """`people` is where each track stands."""
    placed = replace(standing(*people.values()), tracks=np.array([*people]))
    return [made for frame in frames for made in join_at_seam(project, label(project, frame, placed, author=author))]


def tracks(project):
    return [label.tracks.tolist() for label in project.labels.accepted(list(project.frames.find()))]


@pytest.mark.parametrize("second", ["Ben", "Ada"])
def test_people_whom_both_added_become_one_track_each(project, ids, second):
    accept(project, ids[3:], second, {2: 410, 3: 110})
    made = accept(project, ids[:3], "Ada", {0: 100, 1: 400})
    assert [one.description for one in made] == ["Joined person 1 to person 4", "Joined person 2 to person 3"]
    assert tracks(project) == [[3, 2]] * 3 + [[2, 3]] * 3


def test_they_do_also_if_the_later_stretch_is_accepted_last_or_a_blind_frame_lies_between(project, ids):
    project.frames.set_splits(ids, "test", blind=[ids[2]])
    accept(project, ids[:2], "Ada", {0: 100})
    assert [one.change for one in accept(project, ids[3:4], "Ben", {1: 105})] == [TrackChange(Verb.JOIN, 1, 0)]


def test_a_name_is_kept(project, ids):
    project.tracks.rename(1, 0, "Walker")
    accept(project, ids[3:], "Ben", {1: 100})
    accept(project, ids[:3], "Ada", {0: 100})
    assert tracks(project) == [[0]] * 6


@pytest.mark.parametrize("theirs", [{1: 95, 2: 105}, {1: 330}])
def test_a_doubtful_case_is_only_offered(project, ids, theirs):
    accept(project, ids[3:], "Ben", theirs)
    assert accept(project, ids[:3], "Ada", {0: 100}) == []
    assert (0, 1) in lanes(project, project.frames[ids[2]], annotator="Ada").joins


def test_two_who_are_in_one_frame_elsewhere_stay_apart(project, ids):
    accept(project, ids[3:5], "Ben", {1: 100})
    accept(project, ids[5:], "Ben", {1: 100, 0: 400})
    assert accept(project, ids[:3], "Ada", {0: 100}) == []


def test_a_join_that_is_undone_stays_undone(project, ids):
    accept(project, ids[3:], "Ben", {1: 100})
    [made] = accept(project, ids[:3], "Ada", {0: 100})
    project.tracks.undo(made.key, author="Ada")
    assert accept(project, ids[2:3], "Ada", {0: 101}) == []
    assert tracks(project) == [[0]] * 3 + [[1]] * 3
