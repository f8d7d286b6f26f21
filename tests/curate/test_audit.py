from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata.curate.audit import REACH, Kind, audit_frames
from thermdata.pose import People
from thermdata.pose.skeleton import ABSENT, JOINTS, MIRROR, OCCLUDED, PARTS
from thermdata.store import Action, Edit, Mode, Project

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WRIST, EYE = JOINTS.index("left_wrist"), JOINTS.index("left_eye")
TWO = standing(150, 450)


def swapped(people, joints=range(17), row=-1):
    people = people[list(range(len(people)))]
    for values in (people.joints, people.visibility):
        values[row, list(joints)] = values[row, [MIRROR[joint] for joint in joints]]
    return people


def moved(people, joint, by):
    joints = people.joints.copy()
    joints[-1, joint] += by
    return replace(people, joints=joints)


def flagged(people, joints, visibility):
    flags = people.visibility.copy()
    flags[:, joints] = visibility
    return replace(people, visibility=flags)


def accept(project, frame_id, people, **more):
    edit = {"action": Action.ACCEPT, "mode": Mode.IMPORT, **more}
    head = project.frames[frame_id].head_id
    project.labels.save(
        Edit(frame_id=frame_id, people=people, author="a", base=head and project.labels[head].key, **edit)
    )


def video(project, labels):
    ids = add_recording(project, "clip", len(labels))
    for frame_id, people in zip(ids, labels, strict=True):
        if people is not None:
            accept(project, frame_id, people)
    return ids


def pictures(project, labels, *, name=lambda n: f"{n}.png", index=lambda n: 0, timestamp=lambda n: None):
    recording = project.recordings.add("folder", kind="stills", group=None, tone="{}")
    for n, people in enumerate(labels):
        source = project.recordings.add_source(recording.id, name=name(n), file=f"{n}.png")
        place = {"index": index(n), "timestamp": timestamp(n), "size": (640, 512), "image": ""}
        accept(project, project.frames.add(recording.id, source, **place), people)


def findings(project):
    return audit_frames(project, list(project.frames.find()))


ERRORS = [
    (swapped(TWO), Kind.SWAPPED_BODY, 1, "in the whole body"),
    (swapped(TWO, PARTS["arms"]), Kind.SWAPPED_LIMB, 1, "in the arms"),
    (swapped(TWO, PARTS["legs"][2:]), Kind.SWAPPED_LIMB, 1, "in the knees and ankles"),
    (moved(TWO, WRIST, (0, 120)), Kind.FAR_JOINT, 1, "The left wrist"),
    (moved(TWO, WRIST, (110, 0)), Kind.FAR_JOINT, 1, "The left wrist"),
    (standing(150, 450, 453), Kind.DUPLICATE_PERSON, 2, "person 2"),
    (standing(150), Kind.MISSED_PERSON, None, "on the right"),
]


@pytest.mark.parametrize("witness", ["neighbours", "proposal"])
@pytest.mark.parametrize(("wrong", "kind", "person", "words"), ERRORS)
def test_an_error_is_found_once_and_its_fix_restores_the_label(project, witness, wrong, kind, person, words):
    ids = video(project, [TWO, TWO, wrong, TWO, TWO] if witness == "neighbours" else [None, None, wrong])
    if witness == "proposal":
        add_proposals(project, ids, predicted(TWO, shift=1))
    [finding] = findings(project)
    assert (finding.frame_id, finding.kind, finding.person) == (ids[2], kind, person)
    assert words in finding.reason
    assert 0.5 < finding.suspicion <= 1
    assert np.allclose(finding.fix.joints, TWO.joints, atol=1.01)
    accept(project, ids[2], finding.fix)
    assert findings(project) == []


def test_geometry_alone_finds_a_twist_and_a_stray_joint(project):
    pictures(project, [swapped(standing(150), PARTS["legs"]), moved(standing(450), EYE, (0, 120))])
    twist, stray = sorted(findings(project), key=lambda finding: finding.frame_id)
    assert (twist.joints, twist.fix) == (PARTS["legs"], standing(150))
    assert (stray.kind, stray.joints, stray.fix) == (Kind.FAR_JOINT, (EYE,), None)


def test_a_face_in_view_tells_front_from_back(project):
    front = flagged(standing(150), [3], OCCLUDED)
    back = flagged(swapped(standing(450)), [0, 1, 2], OCCLUDED)
    video(project, [front, None, None, back, None, None, swapped(front), None, None, swapped(back)])
    assert sorted((finding.frame_id, finding.kind) for finding in findings(project)) == [
        (7, Kind.SWAPPED_BODY),
        (10, Kind.SWAPPED_BODY),
    ]


def test_a_swap_that_lasts_two_frames_is_blamed_on_those_two(project):
    ids = video(project, [TWO] * 3 + [swapped(TWO)] * 2 + [TWO] * 3)
    assert sorted(finding.frame_id for finding in findings(project)) == ids[3:5]


def test_a_box_must_hold_the_visible_joints_that_are_in_the_frame(project):
    short = replace(standing(150), boxes=np.array([[75.0, 100, 225, 350]]))
    cut_off = replace(standing(450, top=300), boxes=np.array([[375.0, 300, 525, 512]]))
    ids = video(project, [short, None, None, flagged(short, [15, 16], OCCLUDED), None, None, cut_off])
    [finding] = findings(project)
    assert (finding.frame_id, finding.kind, finding.joints) == (ids[0], Kind.BOX_MISSES_JOINTS, (15, 16))
    assert finding.reason == "The box leaves out 2 joints, by up to 38 px."
    assert finding.fix.boxes[0].tolist() == [75, 100, 225, pytest.approx(396, abs=1)]


def test_people_who_stand_close_are_no_duplicates(project):
    video(project, [standing(300, 345)])
    assert findings(project) == []


@pytest.mark.parametrize("crowd", [True, False])
def test_nobody_is_missed_in_a_crowd_or_a_box_alone(project, crowd):
    ids = video(project, [People.of([(370, 90, 530, 410)], crowd=crowd)])
    add_proposals(project, ids, predicted(standing(450)))
    assert findings(project) == []


@pytest.mark.parametrize("corrected", [standing(150), swapped(TWO), moved(TWO, WRIST, (0, -70))])
def test_correcting_a_proposal_is_no_error(project, corrected):
    [frame_id] = add_recording(project, "clip", 1)
    add_proposals(project, [frame_id], predicted(TWO))
    label(project, frame_id, corrected)
    assert findings(project) == []
    add_proposals(project, [frame_id], predicted(TWO, shift=1), model="another.pt")
    assert len(findings(project)) == 1


@pytest.mark.parametrize("wrong", [standing(150), moved(TWO, WRIST, (0, 120))])
def test_no_fix_copies_the_model_into_a_blind_label(project, wrong):
    [frame_id] = add_recording(project, "clip", 1)
    add_proposals(project, [frame_id], predicted(TWO, shift=1))
    accept(project, frame_id, wrong, mode=Mode.BLIND)
    assert [finding.fix for finding in findings(project)] == [None]


@pytest.mark.parametrize(
    ("how", "neighbours"),
    [
        ({}, True),
        ({"name": lambda n: "clip.mp4", "index": lambda n: 5 * n}, True),
        ({"name": lambda n: "clip.mp4", "index": lambda n: 100 * n}, False),
        ({"name": lambda n: "clip.mp4", "index": lambda n: 5 * n, "timestamp": lambda n: 5 * n}, False),
    ],
)
def test_only_frames_near_in_time_are_neighbours(project, how, neighbours):
    pictures(project, [TWO, TWO, swapped(TWO), TWO, TWO], **how)
    assert [finding.frame_id for finding in findings(project)] == [3] * neighbours


def test_unrelated_photos_are_no_neighbours(project):
    pictures(project, [standing(300), swapped(standing(300)), standing(360), standing(100), standing(290)])
    assert findings(project) == []


def test_recordings_are_no_neighbours_of_each_other(project):
    for people in (TWO, standing(150), TWO):
        video(project, [people])
    assert findings(project) == []


def test_only_accepted_labels_count(project):
    ids = video(project, [TWO, None, None, TWO, People.of()])
    wrong = moved(TWO, EYE, (0, 120))
    accept(project, ids[0], wrong, action=Action.EDIT)
    accept(project, ids[1], wrong, action=Action.EDIT)
    accept(project, ids[3], wrong)
    accept(project, ids[3], wrong, action=Action.EXCLUDE)
    assert findings(project) == audit_frames(project, []) == audit_frames(project, [project.frames[ids[1]]]) == []


def scribbles(random):
    """Anything from nobody to a few people, with joints missing, astray, swapped or all in one place."""
    people = standing(*random.choice([150, 160, 300, 450], random.integers(4)))
    shape = people.visibility.shape
    joints = people.joints + random.normal(0, 3, (*shape, 2)) * random.choice([1, 30], (*shape, 1), p=[0.95, 0.05])
    flags = random.choice(3, shape, p=random.dirichlet([0.4, 0.2, 1])) if random.random() < 0.9 else ABSENT
    keep = random.random(2) < 0.95
    boxes = people.boxes if keep[0] else np.tile([0, 0, 1, 1], (len(people), 1))
    people = People.of(boxes, joints * keep[1], flags, crowd=random.random(len(people)) < 0.1)
    return swapped(people) if len(people) and random.random() < 0.3 else people


@given(seed=st.integers(0, 10_000))
def test_findings_depend_only_on_frames_within_reach(tmp_path_factory, seed):
    project, random = Project.create(tmp_path_factory.mktemp("audit")), np.random.default_rng(seed)
    with project.transaction():
        ids = video(project, [scribbles(random) if random.random() < 0.8 else None for _ in range(8)])
        for frame_id in ids[::2]:
            add_proposals(project, [frame_id], predicted(scribbles(random)))
    together = findings(project)
    assert [finding.suspicion for finding in together] == sorted((f.suspicion for f in together), reverse=True)
    assert all(np.isfinite(finding.fix.joints).all() for finding in together if finding.fix)
    for frame in project.frames.find():
        assert audit_frames(project, [frame]) == [finding for finding in together if finding.frame_id == frame.id]
    accept(project, ids[-1], scribbles(random))
    beyond = ids[: -1 - REACH]
    assert [f for f in findings(project) if f.frame_id in beyond] == [f for f in together if f.frame_id in beyond]


def crossed(part):
    """Narrow enough that one frame's twist alone doesn't outweigh its neighbours."""
    person = standing(300, height=120)
    return person, swapped(person, PARTS[part])


@pytest.mark.parametrize("part", ["legs", "arms"])
@pytest.mark.parametrize("before", [0, 3])
def test_hips_that_cross_for_many_frames_are_found_in_each_and_to_the_last(project, part, before):
    right, wrong = crossed(part)
    ids = video(project, [right] * before + [wrong] * 8)
    for fixed in range(before, len(ids)):
        found = {finding.frame_id: finding for finding in findings(project)}
        assert sorted(found) == ids[fixed:]
        assert found[ids[fixed]].fix == right
        accept(project, ids[fixed], right)
    assert findings(project) == []


def test_a_proposal_that_the_crossed_labels_began_from_does_not_vouch_for_them(project):
    ids, (_, wrong) = add_recording(project, "clip", 7), crossed("legs")
    add_proposals(project, ids, predicted(wrong))
    for frame_id in ids:
        label(project, frame_id)
    assert ["frame after frame" in finding.reason for finding in findings(project)] == [True] * 7


def test_the_hips_of_somebody_side_on_may_cross(project):
    _, person = crossed("legs")
    person.joints[..., 0] = 300 + (person.joints[..., 0] - 300) / 8
    video(project, [person] * 7)
    assert findings(project) == []
