"""Other models' files: what is read from odd ones, and what is said of bad ones."""

import json

import numpy as np
import pytest

from harness import other_models as tools
from harness.projects import predicted, standing
from thermdata.formats.labels import Notes
from thermdata.formats.predictions import recognise
from thermdata.formats.predictions.output import Mention
from thermdata.formats.predictions.recognise import read_predictions
from thermdata.pose.skeleton import JOINTS
from thermdata.support.errors import ThermdataError

ONE = predicted(standing(200))
POINTS = np.dstack([ONE.joints, ONE.confidence])[0]
ENTRY = {"image_id": 4, "category_id": 1, "keypoints": POINTS.ravel().tolist(), "score": 0.5}
INSTANCE = {"keypoints": ONE.joints[0].tolist(), "keypoint_scores": [0.8] * 16 + [0.1], "bbox_score": 0.5}


def read(tmp_path, content):
    return read_predictions(tools.dump(tmp_path / "a.json", content), Notes()).found


@pytest.mark.parametrize(
    ("change", "image"),
    [
        ({"image_id": 4.0}, Mention("4")),
        ({"image_id": "4", "category_id": 0}, Mention("4")),
        ({"image_id": "C:\\data\\a.b.JPG"}, Mention("C:\\data\\a.b.JPG", "a.b")),
        ({"image_id": "a.b"}, Mention("a.b", "a.b")),
        ({"file_name": "0004.png"}, Mention(stem="0004")),
        ({"keypoints": POINTS.tolist()}, Mention("4")),
        ({"keypoints": ONE.joints.ravel().tolist(), "bbox": []}, Mention("4")),
        ({"keypoints": ENTRY["keypoints"] + [1] * 27}, Mention("4")),
        ({"keypoints": ENTRY["keypoints"] + [1] * 348, "center": [1, 1], "scale": [1, 1]}, Mention("4")),
    ],
)
def test_a_results_list_in_each_of_its_spellings(tmp_path, change, image):
    [(mention, people)] = read(tmp_path, [ENTRY | change]).items()
    assert (mention, people.scores.tolist()) == (image, [0.5])
    assert people.joints == pytest.approx(ONE.joints)
    assert people.boxes[0] == pytest.approx([*ONE.joints[0].min(axis=0) - 1, *ONE.joints[0].max(axis=0) + 1])


def test_other_categories_are_left_out(tmp_path):
    assert list(read(tmp_path, [ENTRY, {"image_id": 5, "category_id": 18, "score": 1}])) == [Mention("4")]


def test_mmpose_is_scored_as_its_own_evaluation_does_and_its_joints_go_by_name(tmp_path):
    names = {"keypoint_id2name": {str(number): name for number, name in enumerate(JOINTS[::-1])}}
    [people] = read(tmp_path, {"meta_info": names, "instance_info": [INSTANCE]}).values()
    assert people.scores == pytest.approx([0.4])
    assert people.joints == pytest.approx(ONE.joints[:, ::-1])


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ([], "has nobody in it"),
        ({"AP": 0.7}, "Found no predictions"),
        ({"images": [], "annotations": [{"image_id": 4}]}, "Import it as labels"),
        ([ENTRY, {"image_id": 4, "keypoints": ENTRY["keypoints"]}], "person 2, lacks `score`"),
        ([ENTRY, None], "wrong kind"),
        ([ENTRY, ENTRY | {"image_id": [4]}], "person 2, has a value of the wrong kind"),
        ([ENTRY, ENTRY | {"image_id": 4.5}], "person 2, has a value of the wrong kind"),
        ([ENTRY | {"score": "high"}], "person 1, has a value of the wrong kind"),
        ([ENTRY, ENTRY | {"score": float("nan")}], "person 2, has a number that is missing, NaN"),
        ([ENTRY | {"keypoints": [None] * 51}], "missing, NaN"),
        ([ENTRY | {"keypoints": [1e300] * 51}], "absurd"),
        ([ENTRY | {"keypoints": [1] * 42}], "14 points"),
        ([ENTRY | {"keypoints": [1] * 50}], "wrong kind or size"),
        ([ENTRY | {"bbox": [5, 5, -1, 9]}], "negative width"),
        ([{"image_id": 1, "bbox": [1, 1, 5, 5], "score": 1}], "boxes without joints"),
        ([ENTRY | {"box": [1, 1, 5, 5]}], "isn't the image's id"),
        ([ENTRY] * 1001, "more than 1,000 people"),
        ([INSTANCE | {"keypoints": POINTS.tolist()}], "fit no skeleton"),
        ({"meta_info": {"keypoint_id2name": dict.fromkeys(range(17), "paw")}, "instance_info": [INSTANCE]}, "skeleton"),
        ({"version": 1.3, "people": [{"face_keypoints_2d": []}]}, "lacks `pose_keypoints_2d`"),
        ([{"name": "person", "class": 0, "confidence": 1, "box": {}}], "lacks `keypoints`"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, says):
    with pytest.raises(ThermdataError, match=rf"a\.json.*{says}|{says}.*a\.json"):
        read(tmp_path, content)


def test_a_folder_holds_one_models_output(tmp_path, monkeypatch):
    tools.results(tmp_path / "first", {4: ONE})
    (tmp_path / "metrics.json").write_text(json.dumps({"AP": 0.7}))
    assert len(read_predictions(tmp_path, notes := Notes()).found) == 1
    assert notes.sentences() == ["Files without predictions were left out: metrics.json."]
    tools.results(tmp_path / "second", {4: ONE})
    with pytest.raises(ThermdataError, match=r"Both .* have predictions for the image 4"):
        read_predictions(tmp_path, Notes())
    tools.mmpose(tmp_path, {"b": ONE})
    with pytest.raises(ThermdataError, match="holds both MMPose's output and a COCO results list"):
        read_predictions(tmp_path, Notes())
    monkeypatch.setattr(recognise, "MAX_BYTES", 100)
    with pytest.raises(ThermdataError, match="in several parts"):
        read_predictions(tmp_path, Notes())
