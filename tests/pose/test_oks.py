import contextlib
import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from harness.projects import predicted, standing
from thermdata.pose import People, Predictions
from thermdata.pose.oks import UNMATCHED, joint_similarity, match, oks
from thermdata.pose.skeleton import JOINTS, MIRROR, SIGMAS


def test_ks_of_one_joint_by_hand():
    person = People.of([0, 0, 100, 200], 50, [2] + [0] * 16)
    similarity = joint_similarity(person, person.joints + np.array([3, 4]))[0, 0]
    assert similarity[0] == pytest.approx(math.exp(-25 / (2 * 0.53 * 20_000 * 0.052**2)))
    assert np.isnan(similarity[1:]).all()


def test_oks_agrees_with_pycocotools_on_real_labels(shared):
    rng = np.random.default_rng(0)
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(shared / "data/coco-people/person_keypoints.json")
        guesses = []
        for person in truth.anns.values():
            person["area"] = 0.53 * person["bbox"][2] * person["bbox"][3]
            points = np.reshape(person["keypoints"], (17, 3)) + rng.normal(0, 5, (17, 3))
            where = {"image_id": person["image_id"], "category_id": person["category_id"]}
            guesses.append({**where, "keypoints": points.ravel().tolist(), "score": 1})
        evaluation = COCOeval(truth, truth.loadRes(guesses), "keypoints")
        evaluation.evaluate()
    compared = 0
    for (image, category), theirs in evaluation.ious.items():
        labels = evaluation._gts[image, category]
        if not labels:
            continue
        points = np.reshape([label["keypoints"] for label in labels], (-1, 17, 3))
        boxes = [(x, y, x + w, y + h) for x, y, w, h in (label["bbox"] for label in labels)]
        people = People.of(boxes, points[..., :2], points[..., 2])
        guessed = np.reshape([guess["keypoints"] for guess in evaluation._dts[image, category]], (-1, 17, 3))
        ours = oks(people, guessed[:20, :, :2])
        assert ours[people.posed] == pytest.approx(theirs.T[people.posed], abs=1e-6)
        compared += people.posed.sum()
    assert compared == 112


@given(st.integers(0, 999), st.floats(0.1, 20), st.floats(-1000, 1000))
def test_oks_does_not_depend_on_position_or_scale(seed, scale, shift):
    people = standing(100, 300)
    guess = people.joints + np.random.default_rng(seed).normal(0, 10, people.joints.shape)
    moved = People.of(people.boxes * scale + shift, people.joints * scale + shift, 2)
    assert oks(moved, guess * scale + shift) == pytest.approx(oks(people, guess), abs=1e-9)


@given(st.permutations(range(4)), st.integers(0, 4))
def test_matching_finds_each_person_once_in_any_order(order, found):
    people = standing(100, 250, 400, 550)
    partners, similarity = match(people, people.joints[order[:found]] + 1)
    assert partners.tolist() == [order.index(row) if row in order[:found] else UNMATCHED for row in range(4)]
    assert (similarity[partners == UNMATCHED] == 0).all()
    assert (similarity[partners != UNMATCHED] > 0.9).all()


def test_one_pose_serves_only_the_closer_of_two_people():
    assert match(standing(100, 106), standing(105).joints)[0].tolist() == [UNMATCHED, 0]


def test_the_mirror_pairs_left_with_right():
    assert [JOINTS[other] for other in MIRROR[:3]] == ["nose", "right_eye", "left_eye"]
    assert np.array_equal(SIGMAS[list(MIRROR)], SIGMAS)


def test_a_draft_has_joints_outside_the_frame_absent():
    draft = predicted(standing(100)).as_draft(640, 300)
    assert draft.visibility[0].tolist() == [2] * 13 + [0] * 4
    assert Predictions.of().as_draft(640, 300) == People.of()
