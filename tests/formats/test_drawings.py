"""LabelMe's, Label Studio's and CVAT's files, in the forms that their users produce."""

import base64
import json

import numpy as np
import pytest

from thermdata.formats import read_labels, write_labels
from thermdata.formats.search import Search
from thermdata.pose import Predictions
from thermdata.support.errors import ThermdataError

NAMES = {"LShoulder": 5, "right shoulder": 6, "hip_l": 11, "R_Hip": 12}


def labelme(folder, *shapes, **more):
    content = {"shapes": list(shapes), "imagePath": r"..\pictures\a.png", "imageWidth": 200, "imageHeight": 100, **more}
    (folder / "a.json").write_text(json.dumps(content, indent=1).replace("\n", "\r\n"), "utf-8-sig")
    return folder / "a.json"


def person_at(left, group, **more):
    box = {"label": "person", "shape_type": "rectangle", "points": [[left + 60, 90], [left, 10]], "group_id": group}
    points = [
        {"label": name, "shape_type": "point", "points": [[left + joint, 50.5]], "group_id": group, **more}
        for name, joint in NAMES.items()
    ]
    return [*points, box]


@pytest.mark.parametrize("groups", [(1, 2), (None, None)])
def test_labelme_joins_points_by_group_or_by_their_box(tmp_path, blank, groups):
    blank(tmp_path / "a.png")
    chair = {"label": "chair", "shape_type": "rectangle", "points": [[0, 0], [200, 100]]}
    labels = read_labels(
        labelme(tmp_path, *person_at(10, groups[0]), chair, *person_at(100, groups[1], difficult=True))
    )
    people, joints = labels.images[0].people, list(NAMES.values())
    assert people.boxes.tolist() == [[10, 10, 70, 90], [100, 10, 160, 90]]
    assert people.joints[1, joints, 0].tolist() == [100 + joint for joint in joints]
    assert (people.visibility[:, joints].tolist(), people.labelled.sum()) == ([[2] * 4, [1] * 4], 8)
    assert any("chair" in note for note in labels.notes)


def test_an_image_size_may_be_text(tmp_path, blank):
    blank(tmp_path / "a.png")
    [image] = read_labels(labelme(tmp_path, *person_at(10, 1), imageWidth="200", imageHeight="100")).images
    assert (image.width, image.height, len(image.people)) == (200, 100, 1)


@pytest.mark.parametrize(
    ("shapes", "reason", "joints"),
    [
        (person_at(10, None) + person_at(12, None), "two people's boxes", [4, 4]),
        (person_at(10, 1) + person_at(100, 1), "One group has 2 boxes", [4, 4]),
        (person_at(10, None)[:4] + person_at(100, None)[:4], "4 joints twice", [4, 4]),
        (person_at(10, 1) + person_at(20, 1)[:1], "left_shoulder twice. The second, at (25, 50)", [4]),
        ([*person_at(10, 1), {"label": "nose", "shape_type": "point", "points": [[None, 3]]}], "`x` is missing", [4]),
    ],
)
def test_a_slip_of_the_annotator_makes_the_image_doubtful(tmp_path, blank, shapes, reason, joints):
    blank(tmp_path / "a.png")
    [image] = read_labels(labelme(tmp_path, *shapes)).images
    [doubt] = image.doubts
    assert reason in doubt
    assert image.people.labelled.sum(axis=1).tolist() == joints


@pytest.mark.parametrize(("name", "flag"), [("left_wrist_occluded", 1), ("LWristOcc", 1), ("left wrist (visible)", 2)])
def test_a_points_name_may_say_whether_it_is_occluded(tmp_path, blank, name, flag):
    blank(tmp_path / "a.png")
    wrist = {"label": name, "shape_type": "point", "points": [[30, 60]], "group_id": 1}
    assert read_labels(labelme(tmp_path, *person_at(10, 1), wrist)).images[0].people.visibility[0, 9] == flag


def test_one_damaged_labelme_file_does_not_stop_its_folder(tmp_path, blank):
    blank(tmp_path / "a.png"), blank(tmp_path / "b.png")
    labelme(tmp_path, *person_at(10, 1))
    for name in "b.json", "c.json":
        (tmp_path / name).write_text("[" * 2000)
    labels = read_labels(tmp_path)
    assert [image.doubts for image in labels.images] == [(), ("b.json can't be read, as it isn't valid JSON.",)]
    assert labels.left_out == ["c.json can't be read, as it isn't valid JSON."]


def test_an_image_inside_the_file_is_used_and_checked_scores_are_labels(tmp_path, blank):
    data = base64.b64encode(blank(tmp_path / "elsewhere/b.png", grey=7).read_bytes()).decode()
    path = labelme(tmp_path, *person_at(10, 0, score=0.8), imageData=data, checked=True)
    (tmp_path / "scratch").mkdir()
    (image,) = read_labels(path, search=Search(tmp_path, tmp_path / "scratch")).images
    assert (image.source, len(image.people), image.predictions) == ("a.png", 1, None)


def task(name, kind, **more):
    size = {"original_width": 200, "original_height": 100}
    box = {"id": "b", "type": "rectanglelabels", "value": {"x": 5, "y": 10, "width": 50, "height": 80}, **size}
    box["value"]["rectanglelabels"] = ["Person"]
    points = [
        {"id": name, "type": "keypointlabels", "value": {"x": joint, "y": 50, "keypointlabels": [name]}, **size}
        for name, joint in NAMES.items()
    ]
    return {
        "data": {"img": f"/data/upload/3/0a1b2c3d-{name}%201.png"},
        "annotations": [],
        kind: [{"result": [box, *points], **more}],
    }


def test_only_what_label_studios_annotators_submitted_is_a_label(tmp_path, blank):
    kinds = {"done": "annotations", "guessed": "predictions", "begun": "drafts"}
    tasks = [*(task(name, kind) for name, kind in kinds.items()), task("skipped", "annotations", was_cancelled=True)]
    for name in [*kinds, "skipped"]:
        blank(tmp_path / f"{name} 1.png")
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    images = read_labels(tmp_path).images
    assert [(bool(image.people), bool(image.predictions)) for image in images] == [(1, 0), (0, 1), (0, 1), (0, 0)]
    assert (images[0].people.boxes.tolist(), images[0].people.joints[0, 12].tolist()) == ([[10, 10, 110, 90]], [24, 50])
    assert images[3].people is None


def test_cvats_older_tracks_with_numbered_points_and_a_box_of_their_own(tmp_path, blank):
    blank(tmp_path / "images/frame_000010.PNG")
    points = "".join(
        f'<track id="{n}" label="{n + 1}"><points frame="10" outside="{n == 3:d}" occluded="{n == 4:d}" '
        f'points="{20 + n},{20 + 3 * n}"/><points frame="13" outside="1" points="0,0"/></track>'
        for n in range(17)
    )
    (tmp_path / "annotations.xml").write_text(
        '<annotations><meta><task><subset>Validation</subset></task></meta><track id="7" label="person">'
        f'<skeleton frame="10" keyframe="1"/><skeleton frame="13" outside="1"/>{points}</track>'
        '<track id="8" label="person box"><box frame="10" xtl="15" ytl="15" xbr="45" ybr="80"/></track></annotations>'
    )
    (image,) = read_labels(tmp_path).images
    assert (image.split, image.frame_index, image.people.tracks.tolist()) == ("val", 10, [7])
    assert (image.people.boxes.tolist(), image.people.joints[0, 16].tolist()) == ([[15, 15, 45, 80]], [36, 68])
    assert image.people.visibility[0, 2:6].tolist() == [2, 0, 1, 2]


def test_proposals_written_for_cvat_come_back_as_proposals(tmp_path, frame, person):
    guess = Predictions.of(person.boxes, person.joints, np.linspace(0.1, 0.9, 17), 0.75)
    write_labels(tmp_path / "out", [frame(None, predictions=guess)], format="cvat")
    (image,) = read_labels(tmp_path / "out").images
    assert (image.people, image.predictions.scores.tolist()) == (None, [0.75])
    np.testing.assert_allclose(image.predictions.confidence, guess.confidence)


def test_too_many_people_in_one_image_are_refused(tmp_path, blank):
    blank(tmp_path / "a.png")
    with pytest.raises(ThermdataError, match="more than 1,000 people"):
        read_labels(labelme(tmp_path, *(shape for group in range(1001) for shape in person_at(10, group))))
