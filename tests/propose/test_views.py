import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import predicted, standing
from thermdata.pose import Predictions
from thermdata.propose.fusion import fuse, swapped
from thermdata.propose.views import View, cut_to, letterbox

LEFT_WRIST, RIGHT_WRIST = 9, 10


@given(st.floats(1, 3), st.floats(-180, 180), st.booleans(), st.integers(90, 110), st.integers(50, 70))
def test_a_spot_on_the_canvas_goes_back_to_where_it_is_in_the_image(zoom, turn, mirrored, x, y):
    image = np.zeros((120, 200), np.uint8)
    image[y - 2 : y + 2, x - 2 : x + 2] = 255
    view = View(np.array([100.0, 60]), zoom, (128, 128), turn, mirrored)
    canvas = view.draw(image)[..., 0] * np.pad(np.ones((112, 112)), 8)
    spot = np.argwhere(canvas > 128).mean(axis=0)[::-1] + 0.5
    back = view.undo(Predictions.of([0, 0, 9, 9], spot, np.arange(17) == LEFT_WRIST))
    assert back.joints[0, 0] == pytest.approx((x, y), abs=0.5)
    assert back.confidence[0].argmax() == (RIGHT_WRIST if mirrored else LEFT_WRIST)


@given(st.integers(1, 900), st.integers(1, 900), st.sampled_from([(), (3,)]))
def test_the_image_on_its_canvas_maps_back_to_the_whole_image(height, width, channels):
    canvas, view = letterbox(np.full((height, width, *channels), 255, np.uint8), 320, 32)
    assert max(canvas.shape) == 320
    assert canvas.shape[0] % 32 == canvas.shape[1] % 32 == 0
    rows, columns = np.nonzero((canvas == 255).all(axis=2))
    assert canvas.shape[0] - np.ptp(rows) <= 32
    corner = [columns.max() + 1, rows.max() + 1]
    found = view.undo(Predictions.of([columns.min(), rows.min(), *corner], corner))
    assert found.boxes[0] == pytest.approx([0, 0, width, height])
    assert found.joints[0, 0] == pytest.approx([width, height])


def test_boxes_are_cut_to_the_image_but_joints_are_not():
    _, view = letterbox(np.zeros((40, 128), np.uint8), 64, 32)  # 64×20, with 6 rows of padding above
    found = cut_to(view.undo(Predictions.of([[-5, 0, 10, 40], [0, 0, 10, 5]], [-5, 40])), np.array([128, 40]))
    assert found.boxes.tolist() == [[0, 0, 20, 40]]
    assert found.joints[0, 0].tolist() == [-10, 68]


@given(st.floats(0.3, 3), st.sampled_from([0, 90, -90, 180]), st.booleans())
def test_a_box_placed_on_the_canvas_comes_back(zoom, turn, mirrored):
    view, box = View(np.array([100.0, 60]), zoom, (128, 96), turn, mirrored), np.array([70.0, 20, 110, 90])
    assert view.undo(Predictions.of(view.place(box))).boxes[0] == pytest.approx(box)


@given(st.integers(1, 50), st.integers(1, 50))
def test_the_mirrored_view_is_the_exact_mirror_image(height, width):
    image = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    assert np.array_equal(View.whole(np.array([width, height]), mirrored=True).draw(image), image[:, ::-1])


def test_fusing_goes_by_the_majority_and_doubts_what_is_disputed():
    right = predicted(standing(200))
    stray, crossed = right[[0]], swapped(right, np.array([[False, False, True]]))
    stray.joints[0, LEFT_WRIST] += 90
    fused = fuse(Predictions.joined([right, stray, crossed, right]))
    assert fused.joints == pytest.approx(right.joints, abs=0.01)
    doubts = fused.confidence[0, [RIGHT_WRIST, LEFT_WRIST, 15]]
    assert doubts == pytest.approx([0.9, 0.9 * 3 / 4, 0.9 * 3 / 4], abs=0.02)
