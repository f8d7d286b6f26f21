import json
from array import array

import numpy as np
import pytest

from thermdata.formats import read_labels
from thermdata.formats.coco.schema import packed
from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import JOINTS
from thermdata.support.errors import ThermdataError

POINTS = [value for joint in range(17) for value in (20 + joint, 30.5, 2)]
PERSON = {"id": 1, "name": "person", "keypoints": JOINTS}
IMAGE = {"id": 1, "file_name": "a.png", "width": 200, "height": 100}
ANNOTATION = {"id": 7, "image_id": 1, "category_id": 1, "bbox": [10, 20, 80, 60], "keypoints": POINTS}


@pytest.fixture
def read(tmp_path, blank):
    """Read a file with these changes to its annotations, images and categories."""
    blank(tmp_path / "set/a.png")

    def read(annotations=({},), images=({},), categories=({},), name="labels.json", encoding="utf-8"):
        document = {
            "annotations": [ANNOTATION | change for change in annotations],
            "images": [IMAGE | change for change in images],
            "categories": [PERSON | change for change in categories],
        }
        (tmp_path / "set" / name).write_text(json.dumps(document), encoding=encoding)
        return read_labels(tmp_path / "set" / name)

    return read


@pytest.mark.parametrize(
    "change",
    [
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16"},
        {"images": [{"file_name": r"C:\Users\ann\A.PNG"}]},
        {"images": [{"id": "1", "width": None, "height": None}]},
        {"annotations": [{"keypoints": np.reshape(POINTS, (17, 3))[:, :2].ravel().tolist()}]},
        {"categories": [{"keypoints": None}]},
        {"categories": [{"keypoints": []}], "annotations": [{"keypoints": POINTS + [5, 5, 2] * 9}]},
        {"categories": [{"keypoints": []}], "annotations": [{"keypoints": [*POINTS[:-1], 0.8, *[5, 5, 0.1] * 119]}]},
        {"categories": [{"keypoints": [name.title().replace("_", " ") for name in JOINTS]}]},
        {"categories": [{"keypoints": ["Nose", *(name[0].upper() + name.split("_")[1] for name in JOINTS[1:])]}]},
        {"categories": [{"keypoints": ["_".join(name.split("_")[::-1]) for name in JOINTS]}]},
        {
            "categories": [{"keypoints": JOINTS[::-1]}],
            "annotations": [{"keypoints": np.reshape(POINTS, (17, 3))[::-1].ravel().tolist()}],
        },
        {"categories": [{}, {"id": 2, "name": "dog"}], "annotations": [{}, {"category_id": 2}]},
    ],
)
def test_other_ways_to_say_the_same(read, change):
    (image,) = read(**change).images
    assert image.people == People.of([10, 20, 90, 80], [(20 + joint, 30.5) for joint in range(17)], 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"annotations": [{"keypoints": POINTS[:-3]}]}, "annotation 7.*48 values"),
        ({"annotations": [{"keypoints": [1, 1, 0.9] * 17}]}, "annotation 7.*visibility is 0.9"),
        ({"annotations": [{"score": 95}]}, "annotation 7.*from 0 to 1"),
        ({"annotations": [{"image_id": 9}]}, "no image has the id 9"),
        ({"annotations": [{"category_id": 9}]}, "no category has the id 9"),
        ({"annotations": []}, "no annotations"),
        ({"images": [{}, {"file_name": "b.png"}]}, "several images have the id 1"),
        ({"images": [{}, {"id": 2}, {"id": 3}]}, "Both a.png"),
        ({"images": [{"width": 100, "height": 200}]}, "is 200×100, but .* 100×200.*--images"),
        ({"images": [{"file_name": "b.png"}]}, r"1 of 1 images aren't in .*b\.png.*--images"),
        ({"categories": [{"keypoints": [str(number) for number in range(17)]}]}, "aren't a person's"),
        ({"categories": [{"name": "cat", "keypoints": [*JOINTS[:16], "root_of_tail"]}]}, "aren't a person's"),
        ({"categories": [{"keypoints": [*JOINTS[:16], "LEye"]}]}, "both 'left_eye' and 'LEye'"),
        ({"categories": [{"name": "car", "keypoints": None}]}, "no people, only car"),
    ],
)
def test_refusals_name_the_cause(read, change, message):
    with pytest.raises(ThermdataError, match=message):
        read(**change)


@pytest.mark.parametrize(
    ("change", "reason", "joints"),
    [
        ({"bbox": [1, 2, float("nan"), 4]}, "a number of `bbox` is nan", 17),
        ({"bbox": [90, 80, -80, -60]}, "negative", 17),
        ({"bbox": [1, 2, 3]}, "3 values", 17),
        ({"keypoints": [None, *POINTS[1:]]}, "point 1 is missing", 16),
        ({"keypoints": [*POINTS[:-1], "x"]}, "point 17 is 'x'", 16),
        ({"keypoints": POINTS[:-1]}, "50 values", 0),
        ({"keypoints": [*POINTS[:-1], 3]}, "visibility is 3", 17),
        ({"track_id": 2**70}, "`track_id`", 17),
        ({"category_id": 9}, "no category has the id 9", 0),
    ],
)
def test_a_faulty_annotation_makes_its_image_doubtful_and_keeps_what_it_can(
    read, tmp_path, blank, change, reason, joints
):
    blank(tmp_path / "set/b.png")
    sound, doubtful = read([{}, {"id": 8, "image_id": 2} | change], [{}, {"id": 2, "file_name": "b.png"}]).images
    [doubt] = doubtful.doubts
    assert (sound.doubts, doubt.startswith("Annotation 8: "), doubtful.people.labelled.sum()) == ((), True, joints)
    assert reason in doubt


def test_entries_that_no_frame_can_take_are_all_listed(read, tmp_path, blank):
    names = ["a.png", "b.png", "c.png", "d.png", "small.png", "gone.png", "A.png", None]
    for name in names[1:4]:
        blank(tmp_path / "set" / name)
    blank(tmp_path / "set/small.png", (100, 50))
    labels = read([{}, {"image_id": 99}], [{"id": n, "file_name": name} for n, name in enumerate(names, 1)])
    assert [bool(image.doubts) for image in labels.images] == [True, False, False, False, True]
    for sentence, cause in zip(labels.left_out, ["id 99", "image number 8", "gone.png", "A.png"], strict=True):
        assert cause in sentence


def test_an_absent_joint_needs_no_place(read):
    [image] = read([{"keypoints": [None, float("nan"), 0, *POINTS[3:]]}]).images
    assert (image.doubts, image.people.labelled.sum()) == ((), 16)


def test_an_image_is_not_taken_for_empty_while_an_annotation_lacks_its_image(read, tmp_path, blank):
    blank(tmp_path / "set/b.png")
    labels = read([{}, {"image_id": None}], [{}, {"id": 2, "file_name": "b.png"}])
    assert ([bool(image.doubts) for image in labels.images], len(labels.left_out)) == ([False, True], 1)


def test_scores_make_predictions_even_of_an_empty_image(read, tmp_path, blank):
    blank(tmp_path / "set/b.png")
    found, empty = read([{"score": 0.5}], [{}, {"id": 2, "file_name": "b.png"}]).images
    assert (found.people, found.predictions.scores.tolist(), found.predictions.confidence.min()) == (None, [0.5], 1)
    assert (empty.people, empty.predictions) == (None, Predictions.of())


def test_paths_and_links_do_not_lead_out_of_the_folder(read, tmp_path, blank):
    private = blank(tmp_path / "private.png")
    (tmp_path / "set/link.png").symlink_to(private)
    for name in "../private.png", str(private), "link.png":
        with pytest.raises(ThermdataError, match="aren't in"):
            read(images=[{"file_name": name}])


def test_the_same_name_in_another_clip_is_another_image(read, tmp_path, blank):
    for name in "walk/1.png", "sit/1.png", "sit/2.png":
        blank(tmp_path / "set" / name)
    assert read(images=[{"file_name": "/mnt/walk/1.png"}]).images[0].path.parent.name == "walk"
    for name, message in ("1.png", "several images"), ("walk/2.png", "aren't in"):
        with pytest.raises(ThermdataError, match=message):
            read(images=[{"file_name": name}])


def test_roboflow_folders(read, tmp_path, blank):
    for folder in "train", "valid":
        blank(tmp_path / "set" / folder / "a.png")
        read(name=f"{folder}/_annotations.coco.json")
    images = read_labels(tmp_path / "set").images
    assert [(image.split, image.path.parent.name) for image in images] == [("train", "train"), ("val", "valid")]


def test_separate_boxes_and_joints_are_joined_by_fit_not_order(read):
    boxes = [{"bbox": box, "keypoints": None} for box in ([0, 0, 200, 100], [15, 25, 30, 10])]
    categories = [{"keypoints": None}, {"id": 2, "name": "default"}]
    people = read([*boxes, {"category_id": 2}], categories=categories).images[0].people
    assert people.posed.tolist() == [False, True]
    assert people.boxes[1].tolist() == [15, 25, 45, 35]

    halves = [{"bbox": box, "keypoints": None} for box in ([0, 0, 28, 100], [28, 0, 50, 100])]
    labels = read([*halves, {"category_id": 2}], categories=categories)
    assert labels.images[0].people.posed.tolist() == [False, False]
    assert "may mix them up" in labels.images[0].doubts[0]


@pytest.mark.parametrize("wrong", [None, float("nan"), "x", 1e300, pytest.param(10**400, id="huge")])
def test_a_whole_body_is_packed_unless_a_number_is_wrong(read, wrong):
    whole = POINTS + [5, 5, 2] * 119
    assert packed({"keypoints": whole})["keypoints"] == array("d", whole)
    labels = read(
        annotations=[{"keypoints": whole}, {"keypoints": [wrong, *whole[1:]]}], categories=[{"keypoints": []}]
    )
    [image] = labels.images
    assert image.people.visibility.sum(axis=1).tolist() == [34, 32]
    assert "a number of point 1 is" in image.doubts[0]
