from dataclasses import replace

import numpy as np

from harness.projects import add_proposals, add_recording, add_tracked, label, predicted, standing
from thermdata import queue_frames
from thermdata.pose import People
from thermdata.store import Action, Edit, Origin, Provenance
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.workflows.labelling.annotate import open_frame
from thermdata.workflows.labelling.tracks import WINDOW, Mark, lanes, with_tracks


def test_lanes_show_keyframes_and_doubts_but_nobody_in_a_blind_frame(project):
    frames = add_tracked(project, "clip", *[[0]] * 5)
    label(project, frames[0], provenance=[Provenance(Origin.MODEL, 1, (9,))])
    label(project, frames[1])
    add_proposals(
        project, [frames[2]], replace(predicted(standing(100)), confidence=np.zeros((1, 17)), tracks=np.array([0]))
    )
    project.frames.set_splits(frames, "test", blind=[frames[3]])
    project.tracks.rename(1, 0, "Runner")
    [lane] = lanes(project, project.frames[frames[0]], annotator="first").lanes
    assert (lane.name, lane.positions) == ("Runner", [0, 1, 2, 4])
    assert lane.marks == [Mark.KEYFRAME, Mark.ACCEPTED, Mark.DOUBTFUL, Mark.PROPOSED]


def test_a_long_recording_has_a_full_window_round_every_frame(project):
    frames = list(project.frames.each(add_recording(project, "long", 3 * WINDOW + 7)))
    for frame in frames[::53] + frames[-1:]:
        found = lanes(project, frame, annotator="first")
        assert (found.first <= frame.position <= found.last, found.last - found.first + 1) == (True, WINDOW)


def test_a_join_is_offered_where_one_ends_and_another_begins_in_that_place(project):
    frames = add_tracked(project, "clip", [0, 1], [0, 1], [1], [5, 1], [5, 1, 9])
    far = replace(predicted(standing(600, height=100)), tracks=np.array([7]))
    add_proposals(project, frames[-1:], far)
    assert lanes(project, project.frames[frames[0]], annotator="first").joins == [(0, 5)]


def test_an_added_person_takes_the_track_of_who_stood_there_or_a_new_one_and_keeps_it(project):
    _, frame = add_tracked(project, "clip", [0, 1], [0])
    people = People.joined([open_frame(project, frame, annotator="a").people, standing(205, 500)])
    edit = Edit(frame_id=frame, people=people, action=Action.EDIT, author="a", base=None)
    assert project.labels.save(with_tracks(project, edit)).people.tracks.tolist() == [0, 1, 2]
    assert with_tracks(project, edit).people.tracks.tolist() == [0, 1, 2]


def test_lanes_and_changes_repeat_nothing_that_was_carried_from_a_hidden_label(project):
    hidden, following = add_tracked(project, "clip", [0], [0])
    queue_frames(project, "calibration", [hidden], purpose="calibrate")
    theirs = replace(standing(100, 400), tracks=np.array([0, 7]))
    label(project, hidden, theirs, author="first", blind=True)
    project.proposals.carry(following, 1, replace(predicted(theirs), tracks=theirs.tracks), theirs)
    frame = project.frames[following]
    assert [[lane.track for lane in lanes(project, frame, annotator=who).lanes] for who in ("first", "second")] == [
        [0, 7],
        [0],
    ]
    project.tracks.change(1, TrackChange(Verb.SWAP, 0), author="second")
    assert len(open_frame(project, following, annotator="second").people) == 1
