import numpy as np
import pytest

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata.pose import People
from thermdata.pose.oks import oks
from thermdata.pose.skeleton import MIRROR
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


def test_agreement_is_over_the_joints_that_both_labelled_and_a_missed_person_counts_as_0(project):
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
    joints = [agreed.joints[name] for name in ("nose", "left_wrist", "right_ankle")]
    assert joints == pytest.approx([2 / 3, 2 / 3 * wrist, 0])
    assert (agreed.oks, agreed.unmatched, agreed.frames) == (pytest.approx(2 / 3 * (15 + wrist) / 16), 1, 1)


SMALL = standing(100, height=50)
LEFT_ARM = 2 * np.isin(np.arange(17), (5, 7, 9))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (SMALL, standing(130, height=50), oks(SMALL, np.add(SMALL.joints, (30, 0))).item()),
        (SMALL, People.of(SMALL.boxes, SMALL.joints[:, MIRROR], 2), oks(SMALL, SMALL.joints[:, MIRROR]).item()),
        (People.of(SMALL.boxes, SMALL.joints, LEFT_ARM), People.of(SMALL.boxes, SMALL.joints, LEFT_ARM[[*MIRROR]]), 0),
        (SMALL, People.of(SMALL.boxes), None),
        (SMALL, People.of([(0, 0, 600, 500)], crowd=True), None),
        (standing(100, 130), standing(130, 100), 1),
    ],
    ids=["30 px apart", "sides swapped", "the other arm", "a box alone", "a crowd", "neighbours"],
)
def test_the_worst_pairs_count_as_disagreement(project, first, second, expected):
    [frame] = add_recording(project, "clip", 1)
    label(project, frame, first, author="first", blind=True)
    label(project, frame, second, author="second", blind=True)
    agreed = team_progress(project).agreement
    assert (agreed.oks, agreed.unmatched) == (pytest.approx(expected), 0)


def test_a_new_project_has_no_rates(project):
    assert team_progress(project).hours_left is None
