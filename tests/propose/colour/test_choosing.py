import cv2
import numpy as np
import pytest

from harness.projects import predicted, standing
from thermdata.pose import Predictions
from thermdata.pose.skeleton import LIMBS
from thermdata.propose.colour.alignment import scaling
from thermdata.propose.colour.choosing import ColourPicture, zoomed

SIZE = np.array([320.0, 240])


def person(x, score=0.9, shift=0, height=120):
    return predicted(standing(x, top=60, height=height), shift, score)


def drawn(people, zoom, ground, body):
    image = np.full((int(240 * zoom), int(320 * zoom), *np.shape(ground)), ground, np.uint8)
    for joints in people.joints:
        cv2.polylines(image, list((joints[np.array(LIMBS)] * zoom).astype(np.int32)), False, body, 8 * zoom)
    return image


def test_a_person_is_moved_onto_their_thermal_outline_and_one_without_is_left_out():
    in_colour = Predictions.joined([person(106), person(240)])
    picture = ColourPicture.of(drawn(in_colour, 2, (200, 200, 90), (90, 0, 0)), scaling(0.5), SIZE)
    placed = picture.place(zoomed(in_colour, picture.zoom), drawn(person(100), 1, 30, 220))
    assert (picture.zoom, len(placed)) == (2, 1)
    assert abs(placed.joints - person(100).joints).max() < 1


@pytest.mark.parametrize(
    ("thermal", "colour", "scores"),
    [
        ([person(100, 0.5)], [person(100, 0.8, 2)], [0.8]),
        ([person(100, 0.8)], [person(100, 0.5, 2)], [0.8]),
        ([person(60, 0.5)], [person(160, 0.6)], [0.6, 0.5]),
        ([person(100, 0.8)], [person(100, 0.4, height=30)], [0.8]),  # A head above the smoke.
        ([person(235, 0.5)], [person(235, 0.9)], [0.5]),  # Half out of the colour camera's view.
        ([], [], []),
    ],
)
def test_each_person_comes_once_from_the_camera_that_sees_them_better(thermal, colour, scores):
    picture = ColourPicture.of(np.zeros((240, 240, 3), np.uint8), np.eye(3), SIZE)
    both = (Predictions.joined([Predictions.of(), *people]) for people in (thermal, colour))
    assert picture.better_of(*both).scores.tolist() == scores
