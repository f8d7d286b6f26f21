from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import predicted, standing
from thermdata.pose import People
from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, JOINTS, MIRROR, OCCLUDED, VISIBLE
from thermdata.propose.keyframes import Moment, benefit, fill

SIZE, PACE = (640, 512), 10
WRIST = JOINTS.index("left_wrist")
ALL, NONE = np.ones(JOINT_COUNT, bool), np.zeros(JOINT_COUNT, bool)


def walker(place):
    return standing(200 + PACE * place)


def walking(person, start, end):
    """Flow that follows the walker exactly."""
    step = PACE * (end - start)
    return replace(person, joints=person.joints + np.array([step, 0]), boxes=person.boxes + np.array([step, 0] * 2))


def seen(frames, change=lambda person: person):
    return [Moment(SIZE, predicted=predicted(change(walker(place)))) for place in range(frames)]


def keyed(moments, *places, touched=ALL, change=lambda person: person):
    return [
        replace(moment, keyframe=change(walker(place)), touched=touched) if place in places else moment
        for place, moment in enumerate(moments)
    ]


def errors(filled, joint=WRIST):
    return [np.linalg.norm((one.person.joints - walker(place).joints)[0, joint]) for place, one in enumerate(filled)]


def bent(person, by=20):
    person.joints[0, WRIST] += by
    return person


def mirrored(person):
    return replace(person, joints=person.joints[:, MIRROR])


def flagged(flag):
    return lambda person: replace(person, visibility=np.where(np.arange(JOINT_COUNT) == WRIST, flag, person.visibility))


def test_a_correction_reaches_both_sides_and_fades():
    off = errors(fill(keyed(seen(21, bent), 10), walking))
    assert off[10] == 0
    assert off[9] == pytest.approx(off[11])
    assert off[9] < off[5] < off[0] <= 20 * 2**0.5
    assert off[9] < 8


def test_a_blunder_that_the_model_repeats_is_mended_beside_its_keyframe():
    assert max(errors(fill(keyed(seen(5, lambda person: bent(person, 60)), 2), walking))[1:4]) < 5


def test_two_keyframes_do_better_than_one():
    one, both = (errors(fill(keyed(seen(7, bent), *places), walking))[3] for places in ([0], [0, 6]))
    assert both < 0.7 * one


def test_one_wild_prediction_is_outvoted_and_doubted():
    moments = keyed(seen(5), 0, 4)
    moments[2] = Moment(SIZE, predicted=predicted(bent(walker(2), 90)))
    filled = fill(moments, walking)
    assert errors(filled)[2] < 8
    assert filled[2].doubt.argmax() == WRIST


def test_frames_where_the_model_missed_the_person_are_filled():
    moments = [Moment(SIZE) if 0 < place < 4 else moment for place, moment in enumerate(seen(5))]
    assert errors(fill(moments, walking)) == pytest.approx([0] * 5, abs=0.01)


def test_only_a_corrected_person_goes_on_beyond_the_last_sighting():
    moments = [*seen(1), Moment(SIZE), Moment(SIZE)]
    assert fill(moments, walking)[1:] == [None, None]
    assert errors(fill(keyed(moments, 0), walking)) == pytest.approx([0] * 3, abs=0.01)


def test_nobody_is_followed_past_a_deletion_a_cut_or_the_edge():
    moments = keyed([Moment(SIZE)] * 4, 0)
    assert [bool(one) for one in fill([*moments[:2], Moment(SIZE, gone=True), moments[3]], walking)] == [1, 1, 0, 0]
    assert fill(moments, lambda *_: None)[1:] == [None] * 3
    narrow = [replace(moment, size=(215, 512)) for moment in moments]
    assert [bool(one) for one in fill(narrow, walking)] == [1, 1, 0, 0]


def test_a_swap_of_sides_is_passed_on_but_not_what_nobody_touched():
    assert errors(fill(keyed(seen(3, mirrored), 0), walking))[1] < 1
    assert errors(fill(keyed(seen(3), 0, touched=NONE, change=mirrored), walking))[1] < 12


@pytest.mark.parametrize("flag", [OCCLUDED, ABSENT])
def test_flags_hold_while_the_pose_does(flag):
    moments = [*seen(4), *seen(8, mirrored)[4:]]
    filled = fill(keyed(moments, 0, change=flagged(flag)), lambda *step: walking(*step) if step[1] < 3 else None)
    assert [one.person.visibility[0, WRIST] for one in filled] == [flag] * 4 + [VISIBLE] * 4


def test_a_box_alone_stays_a_box():
    moments = keyed([Moment(SIZE)] * 3, 0, 2, change=lambda person: People.of(person.boxes, crowd=True))
    between = fill(moments, walking)[1].person
    assert between.boxes == pytest.approx(walker(1).boxes)
    assert between.crowd.all()
    assert not between.visibility.any()


def test_the_middle_of_the_longest_gap_helps_most():
    moments = keyed([Moment(SIZE)] * 14, 0, 3, 13)
    gains = benefit(fill(moments, walking), [moment.keyframe is not None for moment in moments])
    assert gains.argmax() in (7, 8, 9)
    assert not gains[[0, 3, 13]].any()


@given(st.lists(st.sampled_from(["missed", "seen", "key", "both", "gone"]), min_size=1, max_size=8), st.randoms())
def test_keyframes_stay_and_time_has_no_direction(kinds, random):
    moments = [
        Moment(
            SIZE,
            bent(walker(place), random.uniform(-30, 30)) if kind in ("key", "both") else None,
            ALL,
            predicted(walker(place), random.uniform(-9, 9)) if kind in ("seen", "both") else None,
            gone=kind == "gone",
        )
        for place, kind in enumerate(kinds)
    ]
    onward, backward = fill(moments, walking), fill(moments[::-1], lambda one, a, b: walking(one, b, a))[::-1]
    for moment, one, other in zip(moments, onward, backward, strict=True):
        assert bool(one) == bool(other)
        assert not (one and moment.gone)
        assert not moment.keyframe or one.person == moment.keyframe
        assert not one or one.person.joints == pytest.approx(other.person.joints)
