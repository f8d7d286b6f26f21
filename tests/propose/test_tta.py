import cv2
import numpy as np
import pytest

from harness.judging import reference, video
from thermdata.media.readers import reader_for
from thermdata.pose import People
from thermdata.pose.boxes import centres, extents, iou
from thermdata.pose.matching import likeness
from thermdata.propose import TTAPredictor, Yolo
from thermdata.simulate import Clip


@pytest.fixture(scope="module")
def tta(weights):
    return TTAPredictor(Yolo(weights))


@pytest.fixture(scope="module")
def frames(shared):
    return [one.pixels for one in reader_for(shared / "data/thermal-video/0115_1829.mp4").decode(5)][20:44]


def test_lying_people_are_found_with_their_joints_where_they_were(tta, frames):
    upright = tta.people(frames[0])
    turned = tta.people(np.ascontiguousarray(np.rot90(frames[0])))
    back = np.dstack([640 - turned.joints[..., 1], turned.joints[..., 0]])
    assert len(upright) == len(turned) >= 2
    for joints in upright.joints:
        assert np.median(np.linalg.norm(back - joints, axis=2), axis=1).min() < 3


def test_small_people_are_found_that_one_pass_misses(tta, frames):
    shrunk = (cv2.resize(frame, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA) for frame in frames[4::4])
    small = [np.pad(frame, ((168,), (224,)), "median") for frame in shrunk]
    assert sum(len(tta.people(frame)) for frame in small) >= sum(map(len, tta.model.predict(small))) + 3


def test_a_box_or_a_click_gives_that_person_and_an_empty_place_nobody(tta, frames):
    for box in np.array([[293.0, 294, 338, 428], [410, 308, 507, 480]]):  # Read off the picture.
        for found in (tta.in_box(frames[0], box + 6), tta.at_point(frames[0], centres(box))):
            assert iou(found.boxes, box) > 0.7
    assert not len(tta.at_point(np.full((480, 640), 30, np.uint8), (300, 200)))


def test_a_click_where_two_overlap_gives_whichever_is_not_known_yet(tta):
    image = next(reader_for(video("0117_1620")).decode_from(170, None)).pixels
    people = reference()["0117_1620.mp4", 170]
    pair = people[np.argsort(people.boxes[:, 0])[:2]]
    point = (pair.boxes[0, 2] + pair.boxes[1, 0]) / 2, centres(pair.boxes)[0, 1]
    for known, wanted in (0, 1), (1, 0):
        assert iou(tta.at_point(image, point, pair[[known]]).boxes, pair.boxes[wanted]) > 0.5
    assert not len(tta.at_point(image, point, pair))


@pytest.mark.parametrize(("clip", "index"), [("0113_1714", 100), ("0113_1714", 300), ("0113_1714", 400)])
def test_the_sky_is_nobody(tta, clip, index):
    found = tta.people(next(reader_for(video(clip)).decode_from(index, None)).pixels)
    assert len(found)
    assert (extents(found.boxes) < (100, 200)).all()  # Everybody in this clip is small and upright.


def test_a_click_among_people_gives_nobody_who_lies_across_them(tta):
    image = next(reader_for(video("0111_1716")).decode_from(2, None)).pixels
    known = People.of([[131, 185, 250, 477], [339, 24, 384, 153], [233, 71, 264, 151], [290, 46, 337, 151]])
    found = tta.at_point(image, (246, 68), People.joined([known, tta.people(image).as_draft(640, 480)]))
    assert (extents(found.boxes)[:, 0] < 60).all()


@pytest.mark.parametrize("seed", [1, 3])
def test_a_model_of_small_images_gains_joints_and_no_false_people(small_weights, seed):
    model, truth = Yolo(small_weights), Clip(seed, 10).frame(0)
    [once], found = model.predict([truth.image], min_score=0.25), TTAPredictor(model, adapted=True).people(truth.image)
    assert len(found) == len(truth.people) <= len(TTAPredictor(model, adapted=True).people(truth.image, min_score=0))
    assert likeness(found, truth.people).max(axis=0).mean() > likeness(once, truth.people).max(axis=0).mean()
