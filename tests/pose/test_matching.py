import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from harness.projects import predicted, standing
from thermdata.pose import Batch, People
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import iou
from thermdata.pose.matching import UNRELATED_BELOW, likeness, overlapping
from thermdata.pose.skeleton import MIRROR


@pytest.mark.parametrize(
    ("similarity", "pairs"),
    [
        ([[0.9, 0.1], [0.1, 0.8]], [(0, 0), (1, 1)]),
        ([[0.6], [0.7]], [(1, 0)]),
        ([[0.5, 0.5]], [(0, 0)]),
        ([[np.nan, 0.1], [0.2, 0]], [(1, 0)]),
        ([[0.9, 0.85], [0.8, 0]], [(0, 1), (1, 0)]),
        ([[0.9, 0.5], [0.5, 0]], [(0, 0)]),
        (np.zeros((0, 3)), []),
        (np.zeros((3, 0)), []),
    ],
)
def test_assignment(similarity, pairs):
    assert list(zip(*assign(np.array(similarity), 0.2), strict=True)) == pairs


@given(st.integers(0, 9999), st.integers(1, 5), st.integers(1, 5))
def test_the_shortcut_finds_what_scipy_finds(seed, rows, columns):
    similarity = np.random.default_rng(seed).random((rows, columns)).round(1)
    gains = np.where(similarity >= 0.5, similarity**2, 0)
    found = assign(similarity, 0.5)
    assert gains[found].sum() == pytest.approx(gains[linear_sum_assignment(gains, maximize=True)].sum())
    assert all(len(set(side)) == len(side) for side in found)


def test_scipy_is_not_imported_without_a_contest():
    code = "import sys, numpy, thermdata.pose.assignment as a; a.assign(numpy.eye(3) + .3, .2); print(*sys.modules)"
    assert "scipy" not in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_likeness_ignores_sides_and_takes_labels_or_predictions():
    people = standing(100, 400)
    swapped = replace(people, joints=people.joints[:, MIRROR])
    assert likeness(people, predicted(swapped)) == pytest.approx(np.eye(2), abs=1e-3)


def test_a_box_alone_is_compared_by_its_box():
    person = standing(100)
    left, top, right, bottom = person.boxes[0]
    assert likeness(People.of([left, top, right, (top + bottom) / 2]), person).item() == pytest.approx(0.5)


def test_absent_joints_make_nobody_alike():
    person = standing(100)
    head, feet = (People.of(person.boxes + shift, 0, np.arange(17) == joint) for joint, shift in ((0, 0), (16, 400)))
    assert likeness(head, feet).item() == 0


@given(st.integers(0, 9999))
def test_matching_many_frames_at_once_equals_assigning_each(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(5, size=(2, 6))
    first, second = (Batch(standing(*random.uniform(100, 300, own.sum())), own) for own in counts)
    links = random.integers(-1, 6, (2, 8))
    expected = set()
    for link, (one, other) in enumerate(links.T):
        if min(one, other) >= 0:
            alike = likeness(first[one], second[other]) * (iou(first[one].boxes[:, None], second[other].boxes) > 0)
            rows, columns = assign(alike, UNRELATED_BELOW)
            expected |= {(link, *pair) for pair in zip(first.rows(one)[rows], second.rows(other)[columns], strict=True)}
    assert set(zip(*overlapping(first, second, links).matched()[:3], strict=True)) == expected
