import numpy as np
import pytest

from harness.projects import predicted, standing
from thermdata.curate.slices import BACK_FROM, LEANING_FROM, LYING_FROM, SIDE_FROM, Slices, slice_people
from thermdata.pose import People
from thermdata.pose.skeleton import OCCLUDED
from thermdata.simulate import HEIGHT, WIDTH, Clip

PLAIN = Slices(False, 0, False, False, "front", "upright", "standing", rotated=False, estimated=False)


def slices(bodies):
    return slice_people([bodies], [(640, 512)])[0]


@pytest.fixture(scope="module")
def simulated():
    frames = [clip.frame(n) for clip in map(Clip, range(100, 108)) for n in range(0, len(clip), 20)]
    found = slice_people([frame.people for frame in frames], [(WIDTH, HEIGHT)] * len(frames))
    return frames, [person for people in found for person in people]


@pytest.mark.parametrize(
    ("name", "limits", "values"),
    [
        ("facing", [SIDE_FROM, BACK_FROM], ["front", "side", "back"]),
        ("tilt", [LEANING_FROM, LYING_FROM], ["upright", "leaning", "lying"]),
    ],
)
def test_slices_agree_with_the_simulator(simulated, name, limits, values):
    frames, people = simulated
    truth = np.array(values)[np.digitize(np.concatenate([getattr(frame, name) for frame in frames]), limits)]
    agrees = truth == [getattr(person, name) for person in people]
    assert agrees.mean() >= 0.9
    assert all(agrees[truth == value].mean() >= 0.6 for value in values)


def test_each_activity_shows_its_posture(simulated):
    frames, people = simulated
    activities = [activity for frame in frames for activity in frame.activities]
    for activity, expected in {"walk": "standing", "sit": "sitting", "crouch": "crouching"}.items():
        postures = [person.posture for person, own in zip(people, activities, strict=True) if own == activity]
        low = [posture for posture in postures if posture != "standing"] or postures
        assert max(low, key=low.count) == expected


@pytest.mark.parametrize(
    ("people", "changes"),
    [
        (standing(300), {}),
        (standing(76), {"cut_off": True}),
        (standing(300, top=212), {"cut_off": True}),
        (standing(300, height=60), {"small": True}),
        (People.of([100, 100, 200, 400]), {"facing": None, "tilt": None, "posture": None}),
        (predicted(standing(300)), {"estimated": True, "hidden_joints": None}),
    ],
)
def test_one_person(people, changes):
    assert slices(people) == [PLAIN._replace(**changes)]


def test_a_hidden_body_joint_counts_and_a_hidden_ear_does_not():
    people = standing(150, 450)
    people.visibility[[0, 1], [3, 13]] = OCCLUDED
    assert slices(people) == [PLAIN, PLAIN._replace(occluded=True, hidden_joints=1)]


def test_only_the_one_behind_is_occluded_and_only_within_a_frame():
    near, far = standing(300), standing(340, top=90, height=250)
    both = People.of([near.boxes, far.boxes], [near.joints[0], far.joints[0]], 2)
    found = slice_people([both, People.of(), far, near], [(640, 512)] * 4)
    assert [[person.occluded for person in people] for people in found] == [[False, True], [], [False], [False]]


def test_a_models_guess_at_a_torso_tells_nothing():
    guess = predicted(standing(300))
    guess.confidence[0, 11] = 0.1
    assert [(person.facing, person.occluded) for person in slices(guess)] == [(None, False)]
