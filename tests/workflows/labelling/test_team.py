import numpy as np
import pytest

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata.pose import People
from thermdata.pose.oks import oks
from thermdata.store import Action
from thermdata.workflows.labelling.queues import calibration_batch
from thermdata.workflows.labelling.team import team_progress


def test_pace_by_hand(project):
    frames = add_recording(project, "clip", 10)
    add_proposals(project, frames, predicted(standing(100)))
    label(project, frames[0], seconds=6)
    label(project, frames[1], standing(100, 400), action=Action.EDIT, seconds=20)
    label(project, frames[1], seconds=10)
    label(project, frames[0], action=Action.APPROVE, author="second", seconds=3)
    progress = team_progress(project)
    first, second = progress.annotators
    assert (first.frames, first.frames_per_hour, first.untouched_share) == (2, 200, 0.5)
    assert first.drags_per_person == pytest.approx(17 / 3)
    assert (second.frames, second.reviewed, second.frames_per_hour) == (0, 1, None)
    assert (progress.frames_left, progress.hours_left, progress.agreement) == (8, 0.04, None)


def test_agreement_is_over_the_people_and_joints_that_both_labelled(project):
    [frame] = add_recording(project, "clip", 1)
    calibration_batch(project, 5)
    theirs = standing(100)
    joints = theirs.joints.copy()
    joints[0, 9] += 10
    joints[0, 16] = 0
    label(project, frame, standing(100, 400), author="first", blind=True)
    label(project, frame, People.of(theirs.boxes, joints, [2] * 16 + [0]), author="second", blind=True)
    agreed = team_progress(project).agreement
    wrist = oks(People.of(theirs.boxes, theirs.joints, 2 * (np.arange(17) == 9)), joints).item()
    assert (agreed.joints["nose"], agreed.joints["left_wrist"], agreed.joints["right_ankle"]) == (1, wrist, None)
    assert (agreed.oks, agreed.unmatched, agreed.frames) == (pytest.approx((15 + wrist) / 16), 1, 1)


def test_a_new_project_has_no_rates(project):
    assert team_progress(project).hours_left is None
