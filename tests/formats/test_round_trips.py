import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from thermdata.formats import LabelledImage, read_labels, write_labels
from thermdata.formats.yolo import write as yolo
from thermdata.pose import NO_TRACK, People, Predictions

SPLITS = st.sampled_from([None, "train", "val", "test"])


@st.composite
def people(draw, margin=0):
    """In a 200×100 image, or up to `margin` outside it."""
    count = draw(st.integers(0, 3))

    def some(dtype, elements, *shape):
        return draw(arrays(dtype, (count, *shape), elements=elements))

    corners = some(float, st.floats(-margin, 50 + margin), 2)
    return People.of(
        np.hstack([corners, corners + some(float, st.floats(1, 50 + margin), 2)]),
        some(float, st.floats(-margin, 100 + margin), 17, 2),
        some(np.uint8, st.integers(0, 2), 17),
        crowd=some(bool, st.booleans()),
        tracks=some(int, st.integers(NO_TRACK, 5)),
    )


def assert_same_poses(back, original):
    np.testing.assert_allclose(back.boxes, original.boxes, atol=1e-4)
    np.testing.assert_array_equal(back.visibility, original.visibility * original.labelled)
    np.testing.assert_allclose(back.joints[back.labelled], original.joints[original.labelled], atol=1e-4)


def loaded_by_ultralytics(folder, split):
    import thermdata.propose.ultralytics_setup  # noqa: F401, I001
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(str(folder / "data.yaml"), autodownload=False)
    assert data["flip_idx"][:5] == [0, 2, 1, 4, 3]
    return YOLODataset(img_path=data[split], data=data, task="pose", augment=False).labels


@given(people(margin=60), SPLITS, st.none() | st.text(), st.none() | st.integers(0, 10**7), st.none() | st.text())
def test_coco_keeps_everything(tmp_path_factory, blank, people, split, source, frame_index, group):
    folder = tmp_path_factory.mktemp("coco")
    image = LabelledImage(blank(folder / "a.png"), 200, 100, people, None, split, source, frame_index, group)
    assert write_labels(folder / "out", [image], format="coco") == []
    (back,) = read_labels(folder / "out").images
    assert_same_poses(back.people, people)
    assert back.origins.is_unchanged(back.people)
    assert (back.people.crowd.tolist(), back.people.tracks.tolist()) == (people.crowd.tolist(), people.tracks.tolist())
    assert (back.split, back.source, back.frame_index, back.group) == (split, source, frame_index, group)


@pytest.mark.filterwarnings("ignore:__array__ implementation")
@given(people(margin=120))
@example(People.of([(0, 0, 200, 100), (-5, -5, 20, 120), (190, 90, 200, 100)], crowd=True))
def test_pycocotools_makes_each_box_a_mask(tmp_path_factory, blank, people):
    folder = tmp_path_factory.mktemp("masks")
    write_labels(folder / "out", [LabelledImage(blank(folder / "a.png"), 200, 100, people)], format="coco")
    coco = COCO(folder / "out/annotations/person_keypoints_unsplit.json")
    for annotation, box in zip(coco.anns.values(), people.boxes, strict=True):
        rle = mask.frPyObjects(annotation["segmentation"], 100, 200)  # As MMPose does for regions to ignore.
        assert isinstance(rle, dict if annotation["iscrowd"] else list)
        left, top, right, bottom = np.r_[np.floor(box[:2]), np.ceil(box[2:])].clip(0, (200, 100) * 2).astype(int)
        expected = np.zeros((100, 200))
        expected[top:bottom, left:right] = 1
        found = coco.annToMask(annotation)
        assert np.array_equal(found, expected) if expected.any() else found.any()


@given(st.lists(st.tuples(people(), SPLITS), min_size=1, max_size=3))
def test_yolo_keeps_poses_and_splits(tmp_path_factory, blank, cases):
    folder = tmp_path_factory.mktemp("yolo")
    images = [
        LabelledImage(blank(folder / f"{number}.png"), 200, 100, people, split=split)
        for number, (people, split) in enumerate(cases)
    ]
    write_labels(folder / "out", images, format="yolo")
    backs = sorted(read_labels(folder / "out").images, key=lambda image: image.path.name)
    for back, image in zip(backs, images, strict=True):
        assert_same_poses(back.people, image.people)
        assert (back.split, back.origins.is_unchanged(back.people)) == (image.split, True)


@given(people(margin=200))
def test_label_lines_stay_within_what_ultralytics_accepts(people):
    rows = np.array([line.split() for line in yolo.label_lines(people, 200, 100)], float).reshape(-1, 56)
    coordinates = np.hstack([rows[:, 1:5], rows[:, 5::3], rows[:, 6::3]])
    assert ((coordinates >= 0) & (coordinates <= 1)).all()


def test_label_line_by_hand():
    people = People.of([-20, 10, 100, 60], [(50, 25), (250, 25), *[(7, 7)] * 15], [1, 2, *[0] * 15])
    assert yolo.label_lines(people, 200, 100) == ["0 0.25 0.35 0.5 0.5 0.25 0.25 1" + " 0 0 0" * 16]


@pytest.mark.parametrize("format", ["cvat", "label-studio"])
@given(cases=st.lists(st.tuples(people(margin=60), SPLITS), max_size=2))
def test_drawing_tools_formats_keep_poses_crowds_and_splits(tmp_path_factory, blank, format, cases):
    folder, cases = tmp_path_factory.mktemp(format), [*cases, (People.of([1, 2, 30, 40], 9, 2), None)]
    images = [LabelledImage(blank(folder / f"{n}.png"), 200, 100, own, split=s) for n, (own, s) in enumerate(cases)]
    write_labels(folder / "out", images, format=format)
    backs = sorted(read_labels(folder / "out").images, key=lambda image: image.path.name)
    for back, image in zip(backs, images, strict=True):
        assert back.origins.is_unchanged(back.people)
        assert_same_poses(back.people, image.people)
        assert (back.people.crowd.tolist(), back.split) == (image.people.crowd.tolist(), image.split)
        assert format != "cvat" or back.people.tracks.tolist() == image.people.tracks.tolist()


@pytest.mark.parametrize("format", ["csv", "parquet"])
@given(own=people(margin=60))
def test_a_table_has_a_row_for_each_person_or_empty_frame(tmp_path_factory, format, own):
    folder = tmp_path_factory.mktemp(format)
    write_labels(folder, [LabelledImage(folder / "a.png", 200, 100, own, source="=1+1.mp4")], format=format)
    table = getattr(pd, f"read_{format}")(folder / f"people.{format}")
    assert set(table.source) == {"'=1+1.mp4" if format == "csv" else "=1+1.mp4"}
    assert (len(table), table.person.count()) == (max(len(own), 1), len(own))
    wrists = np.where(own.labelled[:, 9], own.joints[:, 9, 1], np.nan)
    np.testing.assert_allclose(table.left_wrist_y.astype(float)[: len(own)], wrists, atol=1e-4)


@pytest.mark.parametrize("format", ["coco", "yolo", "cvat", "label-studio"])
def test_proposals_never_come_back_as_labels(tmp_path, frame, person, format):
    guess = Predictions.of(person.boxes, person.joints - 25, np.linspace(0.1, 0.9, 17), 0.75)
    images = [frame(frame_index=0), frame(None, predictions=guess, frame_index=1)]
    images += [frame(None, predictions=Predictions.of(), frame_index=2), frame(None, frame_index=3)]
    notes = write_labels(tmp_path / "out", images, format=format)
    label, proposal, nobody = sorted(read_labels(tmp_path / "out").images, key=lambda image: image.path.name)
    assert (len(label.people), label.predictions, proposal.people, nobody.people) == (1, None, None, None)
    assert nobody.predictions == Predictions.of()
    inside = (guess.joints >= 0).all(axis=2) | (format in ("coco", "yolo"))  # The rest have no place for the others.
    for field, kept in ("boxes", ...), ("joints", inside), ("confidence", inside), ("scores", ...):
        np.testing.assert_allclose(getattr(proposal.predictions, field)[kept], getattr(guess, field)[kept], atol=1e-4)
    assert any("left out: 0a1b_000003" in note for note in notes)


def test_ultralytics_loads_a_moved_export_and_only_what_is_safe_to_learn(tmp_path, frame, person):
    overhanging = People.of([-50, -50, 300, 300], [(-40, 50), *[(60, 50)] * 15, (999, 999)], [*[2] * 16, 0])
    cases = [person, overhanging, People.of(), People.of([1, 1, 9, 9]), People.of([1, 1, 9, 9], crowd=True)]
    images = [frame(people, split="train", frame_index=number) for number, people in enumerate(cases)]
    images += [frame(None, predictions=Predictions.of(person.boxes), split="train"), frame(split="val")]
    notes = " ".join(write_labels(tmp_path / "out", images, format="yolo"))
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert [len(label["cls"]) for label in loaded_by_ultralytics(moved, "train")] == [1, 1, 0]
    assert len(loaded_by_ultralytics(moved, "val")) == 1
    for loss in "boxes were cut", "written as absent", "no crowd regions", "training: 0a1b_000003, 0a1b_000004":
        assert loss in notes


def test_ultralytics_sees_a_joint_that_moved_between_exports(tmp_path, frame):
    for x in 50, 70:  # The same number of bytes, which is all that its cache looks at.
        write_labels(tmp_path / "out", [frame(People.of([0, 0, 100, 100], x, 2), split="train")], format="yolo")
        (label,) = loaded_by_ultralytics(tmp_path / "out", "train")
        assert label["keypoints"][0, 0, 0] == pytest.approx(x / 200)


def test_real_people_through_the_real_readers(shared, tmp_path):
    images = read_labels(shared / "data/coco-people").images
    write_labels(tmp_path / "coco", images, format="coco")
    ours = COCO(tmp_path / "coco/annotations/person_keypoints_unsplit.json")
    theirs = COCO(shared / "data/coco-people/person_keypoints.json")
    assert (len(ours.imgs), len(ours.anns), len(ours.getAnnIds(iscrowd=True))) == (52, 184, 5)
    ids = {image["file_name"]: number for number, image in ours.imgs.items()}
    results = [
        {**person, "image_id": ids[theirs.imgs[person["image_id"]]["file_name"]], "score": 1}
        for person in theirs.anns.values()
        if person["num_keypoints"]
    ]
    evaluation = COCOeval(ours, ours.loadRes(results), "keypoints")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)

    write_labels(tmp_path / "yolo", images, format="yolo")
    complete = [image for image in images if image.people.posed.all()]
    loaded = loaded_by_ultralytics(tmp_path / "yolo", "train")
    assert sorted(len(label["cls"]) for label in loaded) == sorted(len(image.people) for image in complete)
    backs = {image.path.name: image.people for image in read_labels(tmp_path / "yolo").images}
    assert sum(people.posed.sum() for people in backs.values()) == 112


def test_importing_the_package_is_cheap():
    code = "import sys, thermdata.formats; assert not {'av', 'cv2', 'pydantic', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
