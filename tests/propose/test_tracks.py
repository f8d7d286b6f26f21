from dataclasses import replace

import numpy as np
import pytest

from harness.projects import predicted, standing
from thermdata.pose import Predictions
from thermdata.propose.fusion import swapped
from thermdata.propose.tracks import Step, link, step_after
from thermdata.simulate import Clip


def walking(*xs):
    return predicted(standing(*xs))


def test_identities_hold_through_a_gap_which_is_filled_but_not_through_a_cut():
    frames = [walking(100, 400), walking(410, 110), walking(420), walking(130, 430), walking(140, 440)]
    linked = link([Step(people, joined=time != 4) for time, people in enumerate(frames)], first_track=5)
    places = [dict(zip(people.tracks.tolist(), people.joints[:, 0, 0].tolist(), strict=True)) for people in linked]
    assert places == [{5: 100, 6: 400}, {5: 110, 6: 410}, {5: 120, 6: 420}, {5: 130, 6: 430}, {7: 140, 8: 440}]
    assert linked[2].confidence[1].max() < 0.5


def test_a_moment_of_swapped_sides_is_put_right_and_an_earlier_track_goes_on():
    frames = [walking(100 + 2 * time) for time in range(5)]
    given = [replace(frames[0], tracks=np.array([3])), *frames[1:]]
    given[2] = swapped(given[2], np.array([[False, True, True]]))
    linked = Predictions.joined(link([Step(people, True) for people in given], first_track=9))
    assert linked.joints == pytest.approx(Predictions.joined(frames).joints)
    assert set(linked.tracks) == {3}


def test_jitter_goes_and_motion_stays():
    clip, random = Clip(2, activities=["walk"]), np.random.default_rng(0)
    frames = [clip.frame(index) for index in range(50, 91)]
    truths = [predicted(frame.people) for frame in frames[::5]]
    noisy = [replace(one, joints=one.joints + random.normal(0, 3, one.joints.shape)) for one in truths]
    images = [[frame.image for frame in frames[first : first + 6]] for first in range(0, 40, 5)]
    steps = [Step(noisy[0], False), *map(step_after, noisy, noisy[1:], images)]
    truth, before, after = (Predictions.joined(people).joints for people in (truths, noisy, link(steps, 0)))
    assert np.linalg.norm(after - truth, axis=2).mean() < 0.9 * np.linalg.norm(before - truth, axis=2).mean()
    motion = np.diff(truth, axis=0).mean(axis=(0, 1))
    assert abs((after - truth).mean(axis=(0, 1)) @ motion / (motion @ motion)) < 0.1  # Of a frame's lag.
