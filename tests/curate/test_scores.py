import pytest

from harness.projects import predicted, standing
from thermdata.curate.effort import count_drags, is_untouched
from thermdata.curate.precision import mean_average_precision
from thermdata.curate.scores import score_frame
from thermdata.pose import People, Predictions


def with_joint_moved(people, joint, by):
    joints = people.joints.copy()
    joints[0, joint] += by
    return People.of(people.boxes, joints, people.visibility)


def test_a_missed_person_counts_as_zero():
    score = score_frame(standing(100, 400), predicted(standing(100)))
    assert (score.oks, score.person_oks.tolist(), score.missed.tolist()) == (0.5, [1, 0], [False, True])


def test_body_oks_leaves_out_the_head():
    score = score_frame(standing(100), predicted(with_joint_moved(standing(100), 0, 500)))
    assert (score.oks, score.body_oks, score.worst_joint) == (pytest.approx(16 / 17), 1, "nose")


def test_a_doubtful_prediction_is_not_matched():
    assert score_frame(standing(100), predicted(standing(100), score=0.2)).oks == 0


@pytest.mark.parametrize("crowd", [False, True])
def test_boxes_alone_and_crowds_are_ignored_with_what_is_found_in_them(crowd):
    both = standing(100, 400)
    label = People.of(both.boxes, both.joints, [[2], [0]], crowd=[False, crowd])
    found = Predictions.of(both.boxes, both.joints, scores=[0.5, 0.9])
    score = score_frame(label, found)
    assert (score.oks, score.missed.any(), score.false.any()) == (1, False, False)
    assert mean_average_precision([(label, found)]) == pytest.approx((1, 1))


def test_somebody_found_in_an_empty_frame_is_false_and_lowers_map():
    score = score_frame(People.of(), predicted(standing(100)))
    assert (score.oks, score.false.tolist()) == (None, [True])
    frames = [(People.of(), predicted(standing(100))), (standing(100), predicted(standing(100), score=0.01))]
    assert mean_average_precision(frames) == pytest.approx((0.5, 0.5))


def test_map_with_no_predictions_or_no_people():
    assert mean_average_precision([(standing(100), Predictions.of())]) == (0, 0)
    assert mean_average_precision([(People.of(), Predictions.of())]) == (None, None)


@pytest.mark.parametrize(
    ("label", "drags", "untouched"),
    [
        (standing(100), 0, True),
        (with_joint_moved(standing(100), 9, 1), 0, False),
        (with_joint_moved(standing(100), 9, 40), 1, False),
        (standing(100, 400), 17, False),
        (People.of(), 0, False),
    ],
)
def test_effort(label, drags, untouched):
    pair = label, standing(100)
    assert (count_drags(*pair), is_untouched(*pair)) == (drags, untouched)
