import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermdata.pose import Predictions
from thermdata.propose.letterbox import letterbox


@given(st.integers(1, 900), st.integers(1, 900), st.sampled_from([(), (3,)]))
def test_the_image_on_its_canvas_maps_back_to_the_whole_image(height, width, channels):
    canvas, placement = letterbox(np.full((height, width, *channels), 255, np.uint8), 320, 32)
    assert max(canvas.shape) == 320
    assert canvas.shape[0] % 32 == canvas.shape[1] % 32 == 0
    rows, columns = np.nonzero((canvas == 255).all(axis=2))
    assert canvas.shape[0] - np.ptp(rows) <= 32
    corner = [columns.max() + 1, rows.max() + 1]
    found = placement.undo(Predictions.of([columns.min(), rows.min(), *corner], corner))
    assert found.boxes[0] == pytest.approx([0, 0, width, height])
    assert found.joints[0, 0] == pytest.approx([width, height])


def test_boxes_are_cut_to_the_image_but_joints_are_not():
    _, placement = letterbox(np.zeros((40, 128), np.uint8), 64, 32)  # 64×20, with 6 rows of padding above
    found = placement.undo(Predictions.of([[-5, 0, 10, 40], [0, 0, 10, 5]], [-5, 40]))
    assert found.boxes.tolist() == [[0, 0, 20, 40]]
    assert found.joints[0, 0].tolist() == [-10, 68]
