"""What other tools really write."""

import json

import numpy as np
import pytest

from thermdata.formats import read_labels
from thermdata.pose.skeleton import JOINTS
from thermdata.support.errors import ThermdataError


@pytest.fixture
def samples(shared):
    return shared / "data/label-files"


@pytest.fixture
def read_with_blanks(tmp_path, blank):
    def read(path):
        for image in json.loads(path.read_bytes())["images"]:
            blank(tmp_path / image["file_name"], (image["width"], image["height"]))
        return read_labels(path, images=tmp_path)

    return read


def joint(people, name):
    return [*people.joints[0, JOINTS.index(name)], people.visibility[0, JOINTS.index(name)]]


def test_label_studios_two_exports_agree(samples):
    coco, yolo = (
        read_labels(samples / "label-studio" / name, images=samples / "label-studio/images")
        for name in ("coco", "yolo")
    )
    assert (coco.format, yolo.format, len(coco.images)) == ("coco", "yolo", 3)
    for one, other in zip(coco.images, yolo.images, strict=True):
        np.testing.assert_allclose(one.people.boxes, other.people.boxes)
        np.testing.assert_allclose(one.people.joints, other.people.joints, atol=0.5)
        np.testing.assert_array_equal(one.people.visibility, other.people.visibility)
    assert joint(coco.images[1].people, "left_ankle") == [0, 0, 0]


def test_x_anylabelings_yolo_agrees_with_its_own_json(samples):
    (image,) = read_labels(samples / "x-anylabeling/human-pose.txt").images
    shapes = json.loads((samples / "x-anylabeling/human-pose.json").read_bytes())["shapes"]
    points = {shape["label"]: shape["points"][0] for shape in shapes if shape["shape_type"] == "point"}
    assert len(points) == image.people.labelled.sum()
    for name, point in points.items():
        assert joint(image.people, name)[:2] == pytest.approx(point, abs=1)


def test_x_anylabelings_scores_make_a_proposal_that_agrees_with_its_yolo(samples):
    (label,), (image,) = (read_labels(samples / "x-anylabeling" / name).images for name in ("human-pose.txt", ""))
    assert (image.people, image.predictions.scores) == (None, pytest.approx([0.936], abs=1e-3))
    draft = image.predictions.as_draft(image.width, image.height)
    np.testing.assert_array_equal(draft.visibility, label.people.visibility)
    np.testing.assert_allclose(draft.joints[draft.labelled], label.people.joints[draft.labelled], atol=1)
    np.testing.assert_allclose(draft.boxes, label.people.boxes, atol=1)


def test_label_studios_json_has_what_its_yolo_has_and_the_occlusion(samples):
    folder = samples / "label-studio"
    tasks, yolo = (
        read_labels(folder / name, images=folder / "images") for name in ("label-studio-export.json", "yolo")
    )
    for one, other in zip(sorted(tasks.images, key=lambda image: image.path), yolo.images, strict=True):
        np.testing.assert_allclose(one.people.boxes, other.people.boxes, atol=0.01)
        np.testing.assert_allclose(one.people.joints, other.people.joints, atol=0.01)
        occluded = np.flatnonzero(one.people.visibility == 1).tolist()
        assert occluded == [JOINTS.index("right_knee")] * (one.path.stem == "frame_0001")


def test_cvats_27_points_map_by_name(samples, read_with_blanks):
    labels = read_with_blanks(samples / "cvat-coco-27pt/person_keypoints_default.json")
    people = labels.images[0].people
    assert (len(labels.images), people.tracks.tolist()) == (60, [0])
    assert joint(people, "right_eye") == [486.64, 160.84, 2]
    assert joint(people, "left_knee") == [639.84, 1073.12, 2]
    assert "1_right_eye_inner" in labels.notes[0]
    assert "left_ankle, right_ankle" in labels.notes[1]


def test_posetracks_head_points_are_not_eyes(samples, read_with_blanks):
    labels = read_with_blanks(samples / "posetrack18/009473_mpii_test.json")
    (image,) = labels.images
    assert (joint(image.people, "left_eye"), joint(image.people, "left_shoulder")) == ([0, 0, 0], [697, 352.5, 1])
    assert (image.group, image.people.tracks.tolist()) == ("009473", [0, 1])
    for doubt in "head_bottom, head_top", "Regions to ignore", "flag 1":
        assert doubt in " ".join(labels.notes)


@pytest.mark.parametrize("name", ["", "lsp-pose-small.yaml", "your-dataset.yaml"])
def test_yolo_with_windows_paths(samples, tmp_path, blank, name):
    for path in (samples / "yolo-17x3").glob("*.txt"):
        blank(tmp_path / f"{path.stem}.jpg")
    labels = read_labels(samples / "yolo-17x3" / name, images=tmp_path)
    assert [len(image.people) for image in labels.images] == [1, 2, 1, 1]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cvat-coco-empty", "no annotations.*joints are separate categories"),
        ("roboflow-yolo-2pt", "2 points"),
        ("cvat-xml-images-pens", "skeleton 'mouse_skeleton'.*aren't a person's skeleton"),
        ("cvat-xml-video-fixture", "skeleton 'skeleton'.*aren't a person's skeleton"),
        ("label-studio", "holds COCO and Label Studio and YOLO"),
    ],
)
def test_refused_samples(samples, name, message):
    with pytest.raises(ThermdataError, match=message):
        read_labels(samples / name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.7z", b"7z", "unpack any other kind"),
        ("a.xml", b"<annotations><image", "isn't valid XML"),
        ("a.xml", b"<annotations><image/></annotations>", "Image number 1 in a.xml lacks its name"),
        ("a.xml", b'<!DOCTYPE a [<!ENTITY e "e">]><annotations>&e;</annotations>', "Entit"),
        ("a.json", b'[{"annotation_id": 1}]', "JSON-MIN"),
        ("a.json", b'{"images": [', "isn't valid JSON.*line 1"),
        ("a.json", b'[{"image_id": 1, "score": 1}]', "COCO results"),
        ("a.txt", "0".encode("utf-16"), "Save it as UTF-8"),
        ("a.json", b"[" * 2000, "nested too deeply"),
        ("a.ndjson", b"[" * 2000, "nested too deeply"),
        ("a.ndjson", b'{"task": "segment"}', "for the task 'segment'"),
        ("a.xml", b"<annotations>" + b"<a>" * 2000 + b"</a>" * 2000 + b"</annotations>", "no annotations"),
        ("a.xml", b'<?xml version="1.0" encoding="x"?><annotations/>', "unknown encoding"),
        ("a.csv", b"", "Found no labels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_files_that_are_not_read(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ThermdataError, match=message):
        read_labels(tmp_path / name)
