import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from harness.colour import Camera
from harness.projects import predicted, standing
from thermdata.propose.colour.alignment import Matches, covered, fit_correction, mapped, warped
from thermdata.propose.colour.choosing import zoomed
from thermdata.propose.colour.guesses import mapping_by_points, mappings_by_people

SIZE = np.array([320.0, 240])
GRID = np.mgrid[20:300:6j, 20:220:5j].reshape(2, -1).T
shifts = st.tuples(st.floats(-20, 20), st.floats(-20, 20))
cameras = st.builds(Camera, size=st.just((800, 600)), zoom=st.floats(0.6, 1.5), turn=st.floats(-25, 25), shift=shifts)


@given(cameras)
def test_a_warped_spot_lands_where_its_point_is_mapped(camera):
    spot, mapping = camera.sees(SIZE / 2 + 30, SIZE), camera.mapping(SIZE)
    image = 255 * np.exp(-np.square(np.indices((600, 800)).T + 0.5 - spot[::-1]).sum(axis=2).T / 200)
    shown = warped(image.astype(np.uint8), mapping, SIZE, fill=0).astype(float)
    centre = (np.indices(shown.shape)[::-1] + 0.5).reshape(2, -1) @ shown.ravel() / shown.sum()
    assert np.allclose(centre, SIZE / 2 + 30, atol=0.1)
    inside = covered(np.array(camera.size), mapping, SIZE)
    assert (inside != (warped(np.full((600, 800), 255, np.uint8), mapping, SIZE, fill=0) > 127)).mean() < 0.01


@given(cameras, st.sampled_from([2, 3, 4]))
def test_clicked_points_give_the_mapping(camera, count):
    spots = GRID[[0, -1, 4, -5][:count]]
    mapping = mapping_by_points(np.hstack([spots, camera.sees(spots, SIZE)]))
    assert np.allclose(mapped(camera.sees(GRID, SIZE), mapping), GRID)


@given(st.builds(Camera, size=st.just((320, 240)), zoom=st.floats(0.98, 1.02), turn=st.floats(-1, 1)))
def test_a_correction_ignores_wrong_matches(camera):
    right = camera.sees(GRID, SIZE) + 2
    found = right + np.random.default_rng(0).uniform(5, 9, GRID.shape) * (np.arange(len(GRID)) % 4 == 0)[:, None]
    correction = fit_correction(Matches(GRID, found, np.tile(np.eye(2), (len(GRID), 1, 1))), SIZE, 1)
    assert abs(mapped(right, correction) - GRID).max() < 0.3


def test_people_give_the_mapping_whatever_the_offset_and_whoever_else_is_there():
    def walker(time):
        return standing(160 + 100 * np.sin(time), top=60 + 9 * time, height=80)

    times = np.arange(20) * 0.3
    thermal = {time: predicted(walker(time)) for time in times}
    bystander = standing(700, top=20, height=100)
    colour = {time + 2.1: predicted(type(bystander).joined([bystander, zoomed(walker(time), 2)])) for time in times}
    assert np.allclose(mapped(2 * GRID, mappings_by_people(thermal, colour, SIZE, 1)[0]), GRID, atol=0.5)
