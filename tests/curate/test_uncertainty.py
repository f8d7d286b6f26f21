import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata.curate.uncertainty import REACH, uncertainties
from thermdata.pose import Predictions
from thermdata.pose.skeleton import MIRROR
from thermdata.store import Project

NOBODY = Predictions.of()


def at(*xs, score=0.9):
    return predicted(standing(*xs), score=score)


def swapped(people):
    return Predictions.of(people.boxes, people.joints[:, MIRROR], people.confidence, people.scores)


def film(project, proposals, name="clip"):
    """A frame for each proposal, or for none, five a second."""
    ids = add_recording(project, name, len(proposals))
    for frame_id, proposal in zip(ids, proposals, strict=True):
        if proposal is not None:
            add_proposals(project, [frame_id], proposal)
    return ids


def flip(project, frame_id, found):
    project.proposals.add_flips([(project.frames[frame_id].proposal_id, found)])


def measure(project):
    return uncertainties(project, list(project.frames.find()))


def test_a_steady_walk_raises_no_doubt_in_whatever_order_people_are_listed(project):
    film(project, [at(150 + 10 * n, 450)[[n % 2, 1 - n % 2]] for n in range(6)])
    assert all(
        one.value < 1e-6 and one.flip is None and one.reason == "little doubt" for one in measure(project).values()
    )


def test_only_proposed_frames_without_a_label_have_one(project):
    film(project, [at(300), at(300), None])
    label(project, 1)
    assert list(measure(project)) == [2]
    assert uncertainties(project, []) == {}


def test_a_frame_whose_sides_swap_jumps_more_than_its_neighbours(project):
    film(project, [at(300), at(300), swapped(at(300)), at(300), at(300)])
    found = measure(project)
    assert found[3].reason == "jumps between frames"
    assert found[3].jump > found[2].jump > found[1].jump == 0


def test_a_shaking_camera_is_no_jump_but_a_person_of_one_frame_is(project):
    film(project, [at(300), at(330), at(300), at(300, 550), at(300)])
    assert [round(one.jump, 6) for one in measure(project).values()] == [0, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("names", "indices", "times", "neighbours"),
    [
        ("aaa", (0, 5, 10), (0, 0.2, 0.4), True),
        ("aaa", (0, 5, 10), (None,) * 3, True),
        ("aaa", (0, 50, 100), (0, 2, 4), False),
        ("abc", (0, 0, 0), (None,) * 3, False),
        ("aaa", (0, 0, 0), (None,) * 3, False),
    ],
    ids=["video", "imported video", "sparse video", "stills", "stills of one name"],
)
def test_frames_are_compared_only_when_they_are_neighbours_in_time(project, names, indices, times, neighbours):
    for middle in (swapped(at(300)), NOBODY):
        recording = project.recordings.add("any", kind="stills", group=None, tone="{}")
        for name, index, time, proposal in zip(names, indices, times, (at(300), middle, at(300)), strict=True):
            source = project.recordings.add_source(recording.id, name=name, file=name)
            frame_id = project.frames.add(recording.id, source, index=index, timestamp=time, size=(640, 512), image="x")
            add_proposals(project, [frame_id], proposal)
    found = measure(project)
    assert (found[2].jump > 0, found[5].vanished > 0) == (neighbours, neighbours)


def test_the_next_recording_and_a_frame_without_a_proposal_are_no_neighbours(project):
    film(project, [at(300), None, at(300)], "a")
    film(project, [NOBODY, NOBODY], "b")
    assert {one.value for one in measure(project).values()} == {0}


def test_a_person_vanishes_in_mid_picture_but_walks_out_at_its_edge(project):
    film(project, [at(300), NOBODY, at(300), *[NOBODY] * (REACH + 1)])
    assert [one.vanished for one in measure(project).values()] == pytest.approx([0, 0.9, 0, *[0.675] * REACH, 0])
    assert measure(project)[2].reason == "a person vanishes"
    leaving = film(project, [at(300, 570), at(300)], "leaving")
    assert measure(project)[leaving[1]].vanished == 0


def test_a_limb_may_look_short_but_not_long(project):
    short, long = at(300), at(300)
    short.joints[0, 9], long.joints[0, 9] = short.joints[0, 7], (600, 100)
    [first], [second] = film(project, [short], "short"), film(project, [long], "long")
    found = measure(project)
    assert (found[first].limbs, found[second].limbs, found[second].reason) == (0, 1, "implausible limbs")


@pytest.mark.parametrize(
    ("proposal", "mirrored", "least", "most"),
    [
        (at(300), at(300), 0, 0),
        (at(300, score=0.26), at(300, score=0.2), 0, 0),
        (at(300), at(300, 500, score=0.1), 0, 0),
        (NOBODY, NOBODY, 0, 0),
        (at(300), swapped(at(300)), 0.5, 0.9),
        (at(300), NOBODY, 1, 1),
        (at(300), at(300, 500), 0.9, 1),
        (NOBODY, at(300, score=0.1), 0.2, 0.3),
    ],
)
def test_flip_disagreement(project, proposal, mirrored, least, most):
    film(project, [proposal])
    flip(project, 1, mirrored)
    assert least <= measure(project)[1].flip <= most


def test_a_flipped_pass_changes_its_frame_and_belongs_to_its_proposal(project):
    film(project, [at(300), at(300)])
    before = project.frames.last_change()
    flip(project, 1, NOBODY)
    assert [frame.id for frame in project.frames.find(changed_after=before)] == [1]
    add_proposals(project, [1], at(300), "newer.pt")
    assert measure(project)[1].flip is None


@given(seed=st.integers(0, 2**32 - 1))
def test_a_frames_result_is_the_same_alone_and_ignores_frames_beyond_reach(tmp_path_factory, seed):
    project, rng = Project.create(tmp_path_factory.mktemp("any")), np.random.default_rng(seed)

    def anybody():
        people = at(*rng.choice([100, 200, 320, 440], rng.integers(4), replace=False))
        size = rng.choice([0, 1], (len(people), 1), p=[0.1, 0.9])
        return Predictions.of(people.boxes * size, people.joints + rng.normal(0, 15, people.joints.shape), 0.9, 0.8)

    with project.transaction():
        ids = film(project, [anybody() for _ in range(16)]) + film(project, [anybody() for _ in range(3)], "next")
        for frame_id in ids[::2]:
            flip(project, frame_id, anybody())
    together = measure(project)
    some = [project.frames[int(frame_id)] for frame_id in rng.choice(ids, 2, replace=False)]
    assert uncertainties(project, some) == {frame.id: together[frame.id] for frame in some}
    assert all(0 <= one.value <= 1 for one in together.values())
    add_proposals(project, [frame_id for frame_id in ids if abs(frame_id - some[0].id) > REACH], anybody())
    assert measure(project)[some[0].id] == together[some[0].id]
