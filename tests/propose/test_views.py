import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import predicted, standing
from thermdata.pose import Predictions
from thermdata.propose.fusion import fuse, swapped
from thermdata.propose.views import View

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


def test_fusing_goes_by_the_majority_and_doubts_what_is_disputed():
    right = predicted(standing(200))
    stray, crossed = right[[0]], swapped(right, np.array([[False, False, True]]))
    stray.joints[0, LEFT_WRIST] += 90
    fused = fuse(Predictions.joined([right, stray, crossed, right]))
    assert fused.joints == pytest.approx(right.joints, abs=0.01)
    doubts = fused.confidence[0, [RIGHT_WRIST, LEFT_WRIST, 15]]
    assert doubts == pytest.approx([0.9, 0.9 * 3 / 4, 0.9 * 3 / 4], abs=0.02)
