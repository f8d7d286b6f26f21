from dataclasses import replace

import cv2
import numpy as np
import pytest

from harness.projects import add_proposals, label, predicted, standing
from thermdata import ingest
from thermdata.curate.effort import count_drags
from thermdata.pose import People, Predictions
from thermdata.propose.carry import carry
from thermdata.propose.fusion import swapped
from thermdata.simulate import Clip
from thermdata.store import Action, Repeat
from thermdata.workflows.labelling.annotate import open_frame
from thermdata.workflows.proposing.carry import carry_over

LEFT_SHOULDER, LEFT_KNEE = 5, 13
CLIP = Clip(2, seconds=1.6, activities=["walk"])


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    CLIP.write(path := tmp_path_factory.mktemp("carry") / "walk.mp4")
    return path


@pytest.fixture
def truths(project, video):
    """By frame id. The model always has the sides swapped and one shoulder off, and sees a reflection."""
    ingest(project, [video])
    truths = {frame.id: CLIP.frame(frame.index).people for frame in project.frames.find()}
    for frame_id, truth in truths.items():
        wrong = predicted(truth)
        wrong.joints[0, LEFT_SHOULDER] += 25
        reflection = predicted(standing(600, top=400, height=100), score=0.4)
        add_proposals(project, [frame_id], Predictions.joined([swapped(wrong, np.ones((1, 3), bool)), reflection]))
    return truths


def fix(project, frame_id, people, **more):
    label(project, frame_id, people, **more)
    list(carry_over(project, frame_id))


def shown(project, frame_id):
    return open_frame(project, frame_id, annotator="first").people


def test_a_swap_a_moved_joint_a_flag_and_a_deletion_are_made_once(project, truths):
    assert count_drags(truths[2], shown(project, 2)) > 5
    flagged = truths[1][[0]]
    flagged.visibility[0, LEFT_KNEE] = 1
    fix(project, 1, flagged, action=Action.EDIT)
    for frame_id in (2, 3, 4):
        people = shown(project, frame_id)
        assert (len(people), count_drags(truths[frame_id], people)) == (1, 0)
        assert people.visibility.tolist() == flagged.visibility.tolist()
        assert project.frames[frame_id].state == "unlabelled"
    assert len(shown(project, 5)) == 2


def test_what_nobody_touched_gives_way_to_a_confident_prediction(project, truths):
    """The model is wrong only at first, and the annotator only presses Enter."""
    for frame_id in list(truths)[1:]:
        add_proposals(project, [frame_id], predicted(truths[frame_id]))
    for frame_id in (1, 2, 3, 4):
        fix(project, frame_id, None)
        assert count_drags(truths[frame_id + 1], shown(project, frame_id + 1)) == 0
    assert len(shown(project, 5)) == 1  # The reflection, which the model no longer sees, has gone.


def test_a_correction_outlasts_frames_that_are_only_accepted(project, truths):
    for frame_id, truth in truths.items():
        wrong = replace(predicted(truth), tracks=np.array([0]))
        wrong.joints[0, LEFT_SHOULDER] += 25
        add_proposals(project, [frame_id], swapped(wrong, np.ones((1, 3), bool)))
    fix(project, 1, replace(truths[1], tracks=np.array([0])))
    for frame_id in (2, 3, 4):
        fix(project, frame_id, None)
    assert count_drags(truths[5], shown(project, 5)) == 0


def test_nothing_is_carried_between_stills_in_which_people_have_moved_far(project, tmp_path):
    (folder := tmp_path / "stills").mkdir()
    for index in (0, 35):
        cv2.imwrite(folder / f"{index:02}.png", CLIP.frame(index).image)
    ingest(project, [folder])
    project.frames.set_splits([1, 2], "train")
    fix(project, 1, CLIP.frame(0).people)
    assert shown(project, 2) == People.of()


def test_somebody_whom_the_model_misses_is_followed_by_flow_alone(project, truths):
    add_proposals(project, truths, Predictions.of())
    fix(project, 1, People.joined([truths[1], People.of([10, 10, 60, 60], crowd=True)]))
    people = shown(project, 2)
    assert people.crowd.tolist() == [False, True]
    assert count_drags(truths[2], people) < count_drags(truths[2], truths[1]) / 2


@pytest.mark.parametrize(("lost", "passer", "people"), [(True, 300, 1), (False, 300, 2), (True, 520, 2)])
def test_somebody_is_dropped_only_if_flow_loses_them_behind_another(lost, passer, people):
    first, other = np.random.default_rng(0).integers(0, 256, (2, 512, 640), np.uint8)
    far, near = standing(300, top=200, height=120), predicted(standing(passer, top=50, height=420))
    assert len(carry(far, far.labelled, predicted(far), near, [first, other if lost else first]).people) == people


def test_the_frames_between_two_done_ones_are_filled_in(project, truths):
    fix(project, 1, truths[1])
    fix(project, 8, truths[8])
    drags = [count_drags(truths[frame_id], shown(project, frame_id)) for frame_id in range(2, 8)]
    assert drags[0] == drags[-1] == 0
    assert sum(drags) < 6  # The model's own proposals need more on each frame.


def test_nothing_reaches_a_blind_frame_or_crosses_a_freeze(project, truths):
    project.frames.set_splits([2], "test", blind=[2])
    project.frames.set_image(project.frames[4], project.frames[4].image, Repeat.FREEZE)
    fix(project, 1, truths[1])
    assert [bool(project.frames[frame_id].carried_id) for frame_id in (2, 3, 4, 5)] == [False, True, False, False]
    assert shown(project, 2) == People.of()


def test_excluding_the_frame_takes_its_carry_over_back(project, truths):
    fix(project, 1, truths[1])
    fix(project, 1, truths[1], action=Action.EXCLUDE)
    assert len(shown(project, 2)) == 2


def test_somebody_found_after_a_frame_was_shown_does_not_count_as_deleted(project, truths):
    earlier = project.proposals[project.frames[1].proposal_id]
    newcomer = predicted(standing(40, top=20, height=100))
    for frame_id in (1, 2):
        proposed = project.proposals[project.frames[frame_id].proposal_id].predictions
        add_proposals(project, [frame_id], Predictions.joined([proposed, newcomer]), "newer.pt")
    fix(project, 1, truths[1], proposal_id=earlier.id)
    assert shown(project, 2).boxes[1:] == pytest.approx(newcomer.boxes, abs=0.01)
