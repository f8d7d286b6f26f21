import cv2
import numpy as np
import pytest

from harness.projects import predicted, standing
from thermdata.pose import People, Predictions
from thermdata.pose.boxes import extents
from thermdata.train.labelling.examples import CONFIDENCE, LOOSE, UNKNOWN, WEIGHT, Example
from thermdata.train.labelling.tiles import Pool, Tiler, size_for

LEFT_WRIST, RIGHT_WRIST = 9, 10
NO_BOXES = np.zeros((0, 4))


def example(folder, people, size=(640, 512), colour=False):
    """A black frame with a white spot on each left wrist."""
    image = np.zeros((*size[::-1], 3) if colour else size[::-1], np.uint8)
    for x, y in people.joints[:, LEFT_WRIST]:
        cv2.circle(image, (int(x), int(y)), max(size) // 80, (255, 255, 255), -1)
    cv2.imwrite(str(folder / "frame.png"), image)
    return Example.labelled(folder / "frame.png", size, Predictions.of(), people, people.labelled, NO_BOXES)


@pytest.mark.parametrize(("size", "height", "colour"), [((640, 512), 120, False), ((1280, 1024), 1000, True)])
def test_joints_follow_their_pixels_and_change_sides_in_a_mirror(tmp_path, size, height, colour):
    people = standing(size[0] / 2, top=10, height=height)
    tiler, marked = Tiler([Pool(1, [example(tmp_path, people, size, colour)], 0.3)], 640, seed=0), []
    for canvas in (tiler.canvas() for _ in range(15)):
        for joints in canvas.joints[(canvas.joints[:, [LEFT_WRIST, RIGHT_WRIST], WEIGHT] > 0).all(axis=1)]:
            left, right = (canvas.image[int(y), int(x), 0] > 150 for x, y in joints[[LEFT_WRIST, RIGHT_WRIST], :2])
            assert left != right
            assert joints[LEFT_WRIST, 0] > joints[RIGHT_WRIST, 0]  # They face the camera either way.
            marked.append(left)
        assert (extents(canvas.boxes) > 0).all()
    assert len(marked) > 8
    assert 0 < np.mean(marked) < 1


def test_frames_with_nobody_make_canvases_with_nobody(tmp_path):
    canvas = Tiler([Pool(1, [example(tmp_path, People.of())], 0.3), Pool(1, [], 0.3)], 160, seed=0).canvas()
    assert (canvas.image.shape, canvas.joints.shape) == ((96, 96, 3), (0, 17, 5))


@pytest.mark.parametrize(
    ("size", "height", "expected"), [((640, 512), 30, 640), ((1280, 1024), 300, 640), ((1280, 1024), 40, 1280)]
)
def test_large_frames_are_not_shrunk_so_far_that_their_people_get_too_small(tmp_path, size, height, expected):
    assert size_for([Pool(1, [example(tmp_path, standing(200, height=height), size)], 0.3)], 640) == expected


def test_the_teacher_is_believed_only_when_sure_and_not_overruled(tmp_path):
    taught = predicted(standing(50, 200, 350, 500), score=[0.9, 0.9, 0.2, 0.01])
    made = Example.pseudo_labelled(tmp_path, (640, 512), taught, deleted=standing(205).boxes)
    assert made.boxes.tolist() == standing(50).boxes.tolist()
    assert made.ignored.tolist() == standing(200, 350).boxes.tolist()


def test_a_place_where_a_nearby_frame_has_somebody_is_not_learnt_as_background(tmp_path):
    own, *nearby = (
        Example.pseudo_labelled(tmp_path, (640, 512), predicted(standing(*xs)), NO_BOXES)
        for xs in ([100], [110, 400], [120, 410])
    )
    assert own.beside([own, *nearby]).ignored.tolist() == standing(400).boxes.tolist()


def test_a_label_teaches_no_absence_and_holds_untouched_joints_loosely(tmp_path):
    label, touched = standing(50, 200, 350), np.zeros((3, 17), bool)
    label.visibility[0, :5], label.visibility[1], label.crowd[2], touched[0, 9] = 0, 0, True, True
    made = Example.labelled(tmp_path, (640, 512), predicted(standing(50), 3), label, touched, standing(500).boxes)
    np.testing.assert_allclose(made.joints[0, :, :2] - label.joints[0], [[3, 3]] * 5 + [[0, 0]] * 12)
    assert made.joints[0, :5, WEIGHT].max() < 0.5
    assert np.flatnonzero(made.joints[0, 5:, LOOSE] == 0).tolist() == [9 - 5]
    assert (made.joints[1, :, WEIGHT : CONFIDENCE + 1] == (0, UNKNOWN)).all()
    assert (made.ignored.tolist(), made.mistakes.tolist()) == (label.boxes[2:].tolist(), standing(500).boxes.tolist())
