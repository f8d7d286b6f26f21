import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import standing
from thermdata.pose import posture
from thermdata.pose.skeleton import MIRROR

UPRIGHT = standing(0).joints


def rolled(joints, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return joints @ np.array([[cos, sin], [-sin, cos]])


@given(st.floats(-180, 180), st.floats(0.05, 20), st.floats(-1000, 1000))
def test_rolling_the_picture_changes_the_tilt_and_not_the_facing(degrees, zoom, shift):
    joints = rolled(UPRIGHT * (0.5, 1), degrees) * zoom + shift
    assert posture.tilt(joints) == pytest.approx([abs(degrees)], abs=1e-3)
    assert posture.facing(joints) == pytest.approx(posture.facing(UPRIGHT * (0.5, 1)), abs=1e-3)


@given(st.integers(0, 10_000))
def test_swapping_sides_turns_a_body_round(seed):
    joints = np.random.default_rng(seed).uniform(0, 100, (1, 17, 2))
    assert posture.facing(joints[:, MIRROR]) == pytest.approx(180 - posture.facing(joints))


def test_a_body_with_no_width_is_side_on():
    assert posture.facing(UPRIGHT * (0, 1)) == pytest.approx([90])


def test_a_body_that_points_at_the_camera_is_lying():
    assert posture.tilt(UPRIGHT * (1, 0.2)) > 75


@pytest.mark.parametrize("joints", [np.zeros((1, 17, 2)), np.full((1, 17, 2), np.nan)])
@pytest.mark.filterwarnings("error")
def test_no_torso_tells_nothing(joints):
    for measure in (posture.facing, posture.tilt, posture.thigh_drop, posture.leg_drop):
        assert np.isnan(measure(joints)).all()
