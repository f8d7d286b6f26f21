from dataclasses import replace

import numpy as np
import pytest

from harness.projects import add_proposals, add_recording, add_tracked, label, predicted, standing
from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import OCCLUDED
from thermdata.store import Action, Aid, Origin, Purpose
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.support.errors import ThermdataError
from thermdata.workflows.labelling import annotate
from thermdata.workflows.proposing.keyframes import Shown, fill_person, stretch, withheld


def tracked(**xs):
    """`tracked(t3=200)` is track 3 at x = 200."""
    return replace(predicted(standing(*xs.values())), tracks=np.array([int(name[1:]) for name in xs]))


def recording(project, *proposals):
    ids = add_recording(project, "walk", len(proposals))
    for frame_id, proposal in zip(ids, proposals, strict=True):
        add_proposals(project, [frame_id], proposal)
    return ids


def shown(project, frame_id):
    view = annotate.open_frame(project, frame_id, annotator="first")
    return Shown(frame_id, view.people, view.provenance, view.proposal and view.proposal.id, view.frame.state == "done")


def filled(project, ids, row=0, **options):
    poses = fill_person(project, [shown(project, one) for one in ids], (ids[0], row), annotator="first", **options)
    return [poses.get(one) for one in ids]


def lowered(people):
    return replace(people, joints=people.joints + np.array([0, 20]))


def test_a_broken_track_is_followed_but_never_onto_a_companion(project):
    ids = recording(project, tracked(t0=200, t1=230), tracked(t1=205), tracked(t1=230, t7=200), tracked(t7=200))
    poses = filled(project, ids)
    assert [pose.row for pose in poses] == [0, None, 1, 0]
    assert [pose.person.tracks[0] for pose in poses] == [0, 0, 7, 7]


def test_a_draft_counts_as_a_keyframe_only_for_the_people_who_were_changed(project):
    [frame_id] = recording(project, tracked(t0=200, t1=450))
    people = shown(project, frame_id).people
    people.boxes[0, 0] -= 9
    label(project, frame_id, people, action=Action.EDIT)
    model = add_proposals(project, [frame_id], lowered(tracked(t0=200, t1=450)), "newer.pt")
    [changed], [left] = (filled(project, [frame_id], row) for row in (0, 1))
    assert changed.keyframe
    assert changed.person == people[:1]
    assert left.person.joints == pytest.approx(lowered(people[1:]).joints)
    assert Aid(Origin.PROPAGATED, model.id) in project.blindness.shown(frame_id, "first")


def test_somebody_who_was_deleted_stays_out(project):
    ids = recording(project, *[tracked(t0=200)] * 5)
    label(project, ids[1], People.of(), action=Action.EDIT)
    assert [bool(pose) for pose in filled(project, ids, absent=[ids[3]])] == [1, 0, 1, 0, 1]


def test_a_keyframe_beyond_the_screen_counts_unless_it_is_blind(project):
    ids = recording(project, *[tracked(t0=200)] * 3)
    plain = standing(200)
    label(project, ids[0], lowered(standing(200)), author="second")
    project.queues.add("calibration", ids[:1], Purpose.CALIBRATE)
    assert filled(project, ids[1:])[0].person.joints == pytest.approx(plain.joints)
    project.queues.remove(next(queue for queue in project.queues.all() if queue.name == "calibration"))
    assert (filled(project, ids[1:])[0].person.joints[..., 1] > plain.joints[..., 1] + 2).all()


def test_a_blind_frame_gets_no_pose_even_if_asked_for(project):
    ids = recording(project, *[tracked(t0=200)] * 3)
    project.queues.add("blind", ids[1:2], Purpose.BLIND)
    assert [bool(pose) for pose in filled(project, ids)] == [1, 0, 1]
    forged = replace(shown(project, ids[0]), frame_id=ids[1], proposal_id=None)
    with pytest.raises(ThermdataError, match="blind"):
        fill_person(project, [forged], (ids[1], 0), annotator="first")


def test_ones_own_frame_is_withheld_only_once_it_is_sent_back(project):
    ids = recording(project, *[tracked(t0=200)] * 2)
    for frame_id in ids:
        label(project, frame_id)
    label(project, ids[1], action=Action.SEND_BACK, author="reviewer", note="The knee")
    assert list(withheld(project, list(project.frames.each(ids)), "first")) == ids[1:]


def test_bad_requests_are_named(project):
    ids = recording(project, tracked(t0=200), Predictions.of())
    with pytest.raises(ThermdataError, match="isn't in these frames"):
        filled(project, ids, row=1)
    with pytest.raises(ThermdataError, match="one recording"):
        filled(project, [*ids, *add_recording(project, "other", 1)])
    borrowed = replace(shown(project, ids[0]), proposal_id=project.frames[ids[1]].proposal_id)
    with pytest.raises(ThermdataError, match="isn't one of frame"):
        fill_person(project, [borrowed], (ids[0], 0), annotator="first")


def test_a_stretch_leaves_excluded_frames_out(project):
    ids = add_recording(project, "walk", 60)
    for frame_id in ids[2:55]:
        label(project, frame_id, action=Action.EXCLUDE)
    assert [frame.id for frame in stretch(project, ids[1], 3)] == [ids[1], *ids[55:57]]
    assert [frame.id for frame in stretch(project, ids[56], -9)] == [*ids[:2], ids[55]]


def test_a_swap_or_a_flag_over_a_range_holds_and_makes_no_keyframes(project):
    ids = add_tracked(project, "walk", *[[0]] * 3)
    wrist, recording_id = 9, project.frames[ids[0]].recording_id
    for change in (TrackChange(Verb.SWAP, 0), TrackChange(Verb.FLAG, 0, joint=wrist, visibility=OCCLUDED)):
        project.tracks.change(recording_id, change, author="first")
    changed = shown(project, ids[1]).people
    poses = filled(project, ids)
    assert [(pose.keyframe, pose.person.visibility[0, wrist]) for pose in poses] == [(False, OCCLUDED)] * 3
    assert poses[1].person.joints == pytest.approx(changed.joints, abs=1)
    label(project, ids[0], lowered(changed), action=Action.EDIT)
    first, second, _ = filled(project, ids)
    assert first.keyframe
    assert (second.person.joints[..., 1] > changed.joints[..., 1] + 2).all()
