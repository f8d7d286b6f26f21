from itertools import pairwise

import cv2
import numpy as np
import pytest

from harness.judging import video
from thermdata.media.readers import reader_for
from thermdata.propose import Yolo
from thermdata.propose.fast import Preprocessing, choose_preprocessing, predict_frames, predict_video
from thermdata.propose.motion import motion


@pytest.fixture(scope="module")
def model(weights):
    return Yolo(weights)


@pytest.fixture(scope="module")
def frames(shared):
    return [one.pixels for one in reader_for(video("0115_1829")).decode(5)][20:44]


def test_windows_find_as_many_as_whole_frames_and_notice_who_appears(model, frames):
    images, how = [cv2.blur(np.minimum.reduce(frames), (9, 9))] * 3 + frames, Preprocessing(640)
    motions = [None, *(motion(*pair) for pair in pairwise(images))]
    windowed = list(map(len, predict_video(model, images, motions, how, 0.25)))
    whole = list(map(len, predict_frames(model, images, how, 0.25)))
    assert windowed[:4] == whole[:4]
    assert sum(windowed) >= 0.95 * sum(whole) > 20


def test_the_size_suits_the_people_unless_it_is_given(model, frames):
    near = frames[::6]
    far = [np.pad(cv2.resize(frame, None, fx=0.5, fy=0.5), ((120,), (160,)), "median") for frame in near]
    assert [choose_preprocessing(model, images).size for images in (near, far)] == [640, 960]
    assert choose_preprocessing(model, far, 640).size == 640
