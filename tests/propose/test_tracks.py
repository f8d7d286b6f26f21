from dataclasses import replace
from itertools import count

import numpy as np

from harness.projects import predicted, standing
from thermdata.pose import Predictions
from thermdata.propose.tracks import LONGEST_GAP, Tracker

STILL, BLANK = np.eye(2, 3), np.zeros((480, 2000), np.uint8)


def at(*xs):
    return predicted(standing(*xs, height=200)) if xs else Predictions.of()


def tracks(frames, cameras=None):
    tracker, cameras = Tracker(count(5).__next__), cameras or [STILL] * len(frames)
    return [tracker.update(one, BLANK, camera).tracks.tolist() for one, camera in zip(frames, cameras, strict=True)]


def test_identities_hold_through_a_gap_but_not_through_a_cut():
    frames = [at(100, 400), at(410, 110), at(420), at(130, 430), at(140, 440)]
    assert tracks(frames, [STILL] * 4 + [None]) == [[5, 6], [6, 5], [6], [5, 6], [7, 8]]


def test_somebody_who_was_gone_for_long_is_new():
    assert tracks([at(100), *[at()] * LONGEST_GAP, at(100)])[-1] == [5]
    assert tracks([at(100), *[at()] * (LONGEST_GAP + 1), at(100)])[-1] == [6]


def test_two_who_cross_keep_their_identities():
    assert tracks([at(100 + 60 * step, 640 - 60 * step) for step in range(10)]) == [[5, 6]] * 10


def test_a_pan_does_not_hand_one_persons_identity_to_the_next():
    frames, pan = [at(100, 300), at(300, 500)], np.array([[1, 0, 200], [0, 1, 0]])
    assert tracks(frames, [None, pan]) == [[5, 6], [5, 6]]


def test_a_given_track_stands_and_goes_on():
    given = replace(at(110, 400), tracks=np.array([-1, 5]))
    assert tracks([at(100), given, at(120, 410)]) == [[5], [6, 5], [6, 5]]
