import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermdata.media import Tone
from thermdata.support.errors import ThermdataError


def room():
    """Walls from 7000 to 7200, and a person at 7400 to 7500."""
    pixels = np.tile(np.linspace(7000, 7200, 320), (240, 1))
    pixels[100:150, 100:120] = np.linspace(7400, 7500, 20)
    return pixels


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6))
def test_round_trip_and_order(low, span):
    tone = Tone(low, low + span)
    assert Tone.from_json(tone.to_json()) == tone
    greys = tone.apply(low + span * np.array([[-1, 0, 0.2, 1, 2, np.nan, np.inf]]))
    assert greys.tolist() == [[0, 0, 51, 255, 255, 0, 255]]


def test_a_newer_tone_is_refused():
    with pytest.raises(ThermdataError, match="newer"):
        Tone.from_json('{"version": 99, "curve": []}')


def test_8_bits_stay_as_they_are():
    pixels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert (Tone(7000, 8000).apply(pixels) == pixels).all()


def test_a_person_who_is_in_one_frame_of_many_is_not_clipped():
    assert Tone.fitting([room()[:90]] * 50 + [room()]) == Tone(7000, 7500, deep=True)


def test_faults_do_not_flatten_the_scene():
    faulty = room()
    faulty[0], faulty[50, 50], faulty[60, 60], faulty[70, 70] = 60000, 0, 65535, np.nan
    greys = Tone.fitting([faulty, np.zeros_like(faulty)]).apply(room())
    assert np.ptp(greys) > 100
    assert 0 < greys.min() < greys.max() < 255


@pytest.mark.parametrize("fill", [0, -9999, -3.4e38])
def test_a_filled_border_does_not_flatten_the_scene(fill):
    assert Tone.fitting([np.pad(room(), 20, constant_values=fill)]) == Tone(7000, 7500, deep=True)


def test_deep_pictures_are_not_black_without_a_window():
    assert np.ptp(Tone().apply(room())) == 255
    assert Tone().apply(np.full((2, 2), 7000, np.uint16)).min() > 0
