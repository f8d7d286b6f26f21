import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermdata.pose import Predictions
from thermdata.propose.smoothing import TrackedFrame, smoothed

IMAGE = np.zeros((1000, 1000), np.uint8)


def walker(x, track=1):
    return Predictions.of([x, 100, x + 50, 300], (x + 25, 200), 0.9, 0.8, tracks=track)


def frames(people, rate=30, shots=None):
    return [
        TrackedFrame(IMAGE, "a.mp4", n, rate and n / rate, one, shots[n] if shots else 0)
        for n, one in enumerate(people)
    ]


def places(result):
    return [frame.people.joints[:, 0, 0].tolist() for frame in smoothed(result)]


@given(st.floats(-90, 90), st.sampled_from([9, 25, 30, 60, 240]))
def test_steady_motion_comes_out_with_no_lag(speed, rate):
    true = 400 + speed * np.arange(40) / rate
    assert np.ravel(places(frames(map(walker, true), rate))) == pytest.approx(true + 25, abs=0.6)


def test_jitter_shrinks_to_under_a_half():
    noise = np.random.default_rng(0).normal(0, 3, 200)
    assert np.std(places(frames(map(walker, 400 + noise)))) < 0.45 * noise.std()


def test_a_missed_moment_is_filled_and_a_blip_is_dropped():
    people = [walker(100 + 2 * n) for n in range(21)]
    people[8], people[14] = Predictions.of(), Predictions.joined([people[14], walker(700, track=2)])
    assert places(frames(people))[8:15] == [[pytest.approx(125 + 2 * n, abs=0.05)] for n in range(8, 15)]


def test_nobody_is_made_up_before_they_come_or_after_they_leave():
    people = [Predictions.of()] * 5 + [walker(100)] * 12 + [Predictions.of()] * 5
    assert list(map(len, places(frames(people)))) == list(map(len, people))


@pytest.mark.parametrize("how", [{"rate": None}, {"rate": 2}, {"shots": range(6)}])
def test_frames_with_no_time_far_apart_or_across_cuts_stay_as_they_are(how):
    people = [walker(x) for x in (100, 500, 120, 480, 90, 300)]
    assert [frame.people for frame in smoothed(frames(people, **how))] == people


def test_it_reads_only_a_little_ahead_even_if_the_clock_stands_still():
    source = iter([TrackedFrame(IMAGE, "a.mp4", n, 0.0, walker(100), 0) for n in range(1000)])
    assert next(smoothed(source)).index == 0
    assert next(source).index < 40
