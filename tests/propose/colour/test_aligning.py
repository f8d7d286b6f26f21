import numpy as np

from harness.colour import Camera, write_colour
from harness.footage import filmed
from thermdata.media import Tone
from thermdata.propose.colour.aligning import align
from thermdata.propose.colour.alignment import mapped
from thermdata.propose.colour.video import Video
from thermdata.propose.views import rgb
from thermdata.support.progress import silent


def test_the_drift_of_a_clock_is_measured_in_a_long_recording(tmp_path):
    pictures, size = list(map(rgb, filmed(1, 1500))), np.array([160.0, 120])
    camera = Camera((160, 120), fps=20, offset=-3.3, zoom=0.9, rate=1.0025)
    thermal = Video.read(write_colour(tmp_path / "thermal.mp4", pictures, 25), Tone(), "", silent)
    colour = Video.read(camera.film([255 - one for one in pictures], 25, tmp_path / "colour.mp4"), None, "", silent)
    spots = size * [(0.2, 0.2), (0.8, 0.3), (0.5, 0.8)]
    alignment, fit = align(thermal, colour, points=np.hstack([spots + 1, camera.sees(spots, size)]))
    times = np.array([4.0, 60])
    assert fit.same_time
    assert abs(alignment.colour_times(times) - camera.offset - camera.rate * times).max() < 1 / 25
    assert abs(mapped(camera.sees(spots, size), alignment.mapping) - spots).max() < 0.8
