from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import standing
from thermdata.pose import People
from thermdata.pose.validity import fault, mended


@pytest.mark.parametrize(
    ("box", "why"),
    [
        ((-50, -50, 1, 700), None),
        ((10, 10, 10, 90), "less than 1 px"),
        ((90, 10, 10, 90), "less than 1 px"),
        ((640, 10, 700, 90), "less than 1 px"),
        ((10, 10, 1e308, 90), "far outside"),
        ((10, np.nan, 20, 90), "far outside"),
    ],
)
def test_boxes(box, why):
    found = fault(People.of([box]), 640, 512)
    assert why in found if why else found is None


def test_mending_keeps_what_can_be_kept():
    people = standing(100, 300, 900)
    people.boxes[0], people.joints[1, 9] = 0, 1e308
    whole, kept = mended(people, 640, 512)
    assert kept.tolist() == [True, True, False]
    assert whole.boxes[0] == pytest.approx([39, 117, 161, 389])
    assert np.argwhere(~whole.labelled).tolist() == [[1, 9]]


@given(st.lists(st.floats() | st.floats(-50, 700), min_size=6, max_size=6))
def test_a_mended_label_is_valid_and_a_valid_one_is_left_alone(numbers):
    people = replace(standing(100), boxes=np.array([numbers[:4]]))
    people.joints[0, 0] = numbers[4:]
    whole, _ = mended(people, 640, 512)
    assert fault(whole, 640, 512) is None
    assert (whole == people) == (fault(people, 640, 512) is None)
