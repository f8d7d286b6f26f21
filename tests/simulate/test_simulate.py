import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermdata.pose.oks import match
from thermdata.pose.skeleton import ABSENT, JOINTS, OCCLUDED, VISIBLE
from thermdata.simulate import ACTIVITIES, FPS, HEIGHT, WIDTH, Clip
from thermdata.support.errors import ThermdataError

NOSE, LEFT_SHOULDER, RIGHT_SHOULDER = map(JOINTS.index, ("nose", "left_shoulder", "right_shoulder"))


@pytest.fixture(scope="module")
def sample():
    """Every fifth frame of the first four clips."""
    return [[clip.frame(index) for index in range(0, len(clip), 5)] for clip in (Clip(seed, 10) for seed in range(4))]


def test_a_frame_depends_on_nothing_but_the_seed_and_its_number():
    played = Clip(5, seconds=2)
    for index in (40, 3):
        played.frame(index)
    frame, again = played.frame(17), Clip(5, seconds=4).frame(17)
    assert (frame.image.shape, frame.image.dtype) == ((HEIGHT, WIDTH), np.uint8)
    assert np.array_equal(frame.image, again.image)
    assert frame.people == again.people
    assert frame.people != Clip(7, seconds=2).frame(17).people


def test_a_clip_ends():
    clip = Clip(0, seconds=2)
    assert len(clip) == 50
    with pytest.raises(IndexError):
        clip.frame(50)


@given(
    seed=st.integers(0, 10**9),
    index=st.integers(0, 12 * FPS - 1),
    people=st.integers(0, 4),
    activities=st.lists(st.sampled_from(ACTIVITIES), min_size=1),
)
def test_labels_are_consistent(seed, index, people, activities):
    frame = Clip(seed, people=people, activities=activities).frame(index)
    boxes, joints, visibility = frame.people.boxes, frame.people.joints, frame.people.visibility
    assert len(set(frame.people.tracks)) == len(boxes) == len(frame.activities) == len(frame.facing) == len(frame.tilt)
    assert set(frame.people.tracks) <= set(range(people))
    assert set(frame.activities) <= set(activities)
    assert ((boxes[:, :2] >= 0) & (boxes[:, :2] < boxes[:, 2:]) & (boxes[:, 2:] <= (WIDTH, HEIGHT))).all()
    in_frame = ((joints >= 0) & (joints < (WIDTH, HEIGHT))).all(axis=2)
    assert np.array_equal(visibility != ABSENT, in_frame)
    in_box = ((joints >= boxes[:, None, :2] - 1) & (joints <= boxes[:, None, 2:] + 1)).all(axis=2)
    assert in_box[in_frame].all()


def test_the_sample_shows_every_activity_and_opens_on_somebody_in_clear_view(sample):
    assert {name for clip in sample for frame in clip for name in frame.activities} == set(ACTIVITIES)
    assert max(frame.tilt.max(initial=0) for clip in sample for frame in clip) > 80
    for first, *_ in sample:
        assert (first.people.visibility[0] == VISIBLE).sum() >= 10
        assert 180 < first.people.boxes[0, 3] - first.people.boxes[0, 1] < 420


def test_visible_joints_are_warm_and_those_behind_furniture_are_flagged(sample):
    heat, visibility = [], []
    for frame in (frame for clip in sample for frame in clip):
        labelled = frame.people.labelled
        x, y = frame.people.joints[labelled].astype(int).T
        heat.extend(frame.image[y, x])
        visibility.extend(frame.people.visibility[labelled])
    cold, visibility = np.array(heat) < 80, np.array(visibility)
    assert cold.sum() > 50
    assert (visibility[cold] == OCCLUDED).mean() > 0.97


def test_sides_and_faces_agree_with_the_facing_angle(sample):
    frames = [frame for clip in sample for frame in clip]
    facing, tilt = (np.concatenate([getattr(frame, name) for frame in frames]) for name in ("facing", "tilt"))
    joints = np.concatenate([frame.people.joints for frame in frames])
    nose_seen = np.concatenate([frame.people.visibility[:, NOSE] == VISIBLE for frame in frames])
    left_is_on_the_right = joints[:, LEFT_SHOULDER, 0] > joints[:, RIGHT_SHOULDER, 0]
    front, back = (facing < 40) & (tilt < 20), (facing > 150) & (tilt < 20)
    assert min(front.sum(), back.sum()) >= 5
    assert left_is_on_the_right[front].all()
    assert not left_is_on_the_right[back].any()
    assert nose_seen[front].mean() > 0.8
    assert not nose_seen[back].any()


@pytest.mark.parametrize("seed", [0, 2])
def test_people_move_smoothly(seed):
    clip = Clip(seed, seconds=7)
    joints = np.array([clip.frame(index).people.joints[0] for index in range(len(clip))])
    assert np.ptp(joints, axis=0).max() > 100
    assert abs(np.diff(joints, 2, axis=0)).max() < 12


@pytest.mark.parametrize(("activity", "least", "most"), [("lie", 70, 110), ("stand", 0, 15), ("crouch", 15, 65)])
def test_a_single_activity_lasts_from_the_first_frame_to_the_last(activity, least, most):
    clip = Clip(2, activities=[activity])
    assert all(least <= clip.frame(index).tilt[0] <= most for index in range(0, len(clip), 23))


def test_the_video_holds_every_frame(tmp_path):
    clip, path = Clip(1, seconds=1), tmp_path / "clips" / "simulated.mp4"
    clip.write(path)
    with av.open(path) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.average_rate) == ("h264", FPS)
        images = [frame.to_ndarray(format="gray") for frame in container.decode(stream)]
    assert len(images) == len(clip)
    for index, image in enumerate(images):
        assert cv2.absdiff(image, clip.frame(index).image).mean() < 2.5
    assert list(path.parent.iterdir()) == [path]


def test_a_model_trained_on_photographs_agrees_with_the_joints(sample, weights):
    import thermdata.propose.ultralytics_setup  # noqa: F401, I001
    from ultralytics import YOLO

    frames = [clip[0] for clip in sample]
    results = YOLO(weights)([np.dstack([frame.image] * 3) for frame in frames], verbose=False)
    similarity = [match(f.people, r.keypoints.xy.cpu().numpy())[1] for f, r in zip(frames, results, strict=True)]
    assert np.nanmean(np.concatenate(similarity)) > 0.8


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ({"activities": ["fly"]}, "walk, stand"),
        ({"activities": []}, "one or more"),
        ({"people": 5}, "0 to 4"),
        ({"seconds": 0}, "at least"),
        ({"seed": -1}, "0 or more"),
    ],
)
def test_impossible_clips_are_refused(arguments, remedy):
    with pytest.raises(ThermdataError, match=remedy):
        Clip(**{"seed": 0} | arguments)
