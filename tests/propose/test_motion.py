from itertools import islice, pairwise

import numpy as np
import pytest

from harness.judging import video
from thermdata.media import load_image
from thermdata.media.readers import reader_for
from thermdata.propose.motion import motion

pytestmark = pytest.mark.usefixtures("shared")


def kept(clip, count, every=5):
    return [one.pixels for one in islice(reader_for(video(clip)).decode(every), count)]


def test_warm_people_who_cross_a_dim_room_are_no_cut_but_another_scene_is():
    frames = kept("0117_1620", 60)
    assert all(motion(*pair) for pair in pairwise(frames))
    assert not any(motion(frames[40], *kept(clip, 1)) for clip in ("0114_1609", "0111_1716", "1204_1139"))


def test_a_pan_is_measured_and_only_what_came_besides_has_moved():
    [frame] = kept("0115_1829", 1)
    before, after = frame[:440, 40:], frame[12:452, :600].copy()
    after[300:360, 100:120] = 255
    found = motion(before, after)
    assert found.camera @ (300, 200, 1) == pytest.approx((340, 188), abs=1.5)
    assert (found.moved[:, :2] + found.moved[:, 2:]).mean(axis=0) / 2 == pytest.approx((110, 330), abs=15)


def test_stills_go_on_from_each_other_only_if_they_are_a_moment_apart(shared):
    sequence = map(load_image, sorted((shared / "data/thermal-files/kneeling-sequence").iterdir()))
    assert all(motion(*pair, filmed=False) for pair in islice(pairwise(sequence), 10))
    assert not any(motion(*pair, filmed=False) for pair in pairwise(kept("0117_1620", 7, every=60)[1:]))


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (480, 640)])
def test_blank_frames_stand_still(shape):
    found = motion(*np.full((2, *shape), 40, np.uint8))
    assert (found.camera.tolist(), len(found.moved)) == ([[1, 0, 0], [0, 1, 0]], 0)
