import numpy as np
import pytest

from harness.footage import write_video
from thermdata.media.seeking import frames_at


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_each_time_gets_its_nearest_frame_or_none(tmp_path, suffix):
    path = write_video(tmp_path / f"clip{suffix}", [np.full((16, 16), n % 50 * 5, np.uint8) for n in range(600)])
    times = [-1, -0.05, 0.05, 0.07, 11.01, 11.01, 22.47, 23.99, 24.2, 99]
    frames = list(frames_at(path, times))
    assert [one and round(one.timestamp * 25) for one in frames] == [None, 0, 1, 2, 275, 275, 562, 599, None, None]
    assert [round(one.pixels.mean() / 5) for one in frames if one] == [0, 1, 2, 25, 25, 12, 49]
