"""The whole loop with a model that isn't YOLO: it finds 17 dots, each by its own grey level."""

import cv2
import numpy as np
import pytest

import thermdata
from harness.projects import label, standing
from thermdata import Predictions, ThermdataError
from thermdata.pose.boxes import centres
from thermdata.pose.skeleton import MIRROR
from thermdata.propose import TTAPredictor
from thermdata.propose.model import CheckedModel

LEVELS = 140 + 7 * np.arange(17)
TRUTH = [standing(150 + 6 * step, top=20, height=420) for step in range(4)]


class Dots:
    name = "dots"

    def __init__(self, shift=0):
        self.shift, self.given_boxes = shift, []

    def predict(self, images, boxes=None):
        found = [self._person(image[..., 0]) for image in images]
        self.given_boxes += zip(boxes, found, strict=True) if boxes else []
        return found

    def _person(self, image):
        dots = [cv2.moments(cv2.erode(np.uint8(image == level), np.ones((2, 2)), anchor=(0, 0))) for level in LEVELS]
        if not all(dot["m00"] for dot in dots):
            return Predictions.of()
        joints = np.array([(dot["m10"] / dot["m00"] + 1, dot["m01"] / dot["m00"] + 1) for dot in dots])
        (down_x, down_y), (left_x, left_y) = joints[11] - joints[5], joints[5] - joints[6]
        if left_x * down_y < left_y * down_x:  # A mirror image shows a person who faces us too.
            joints = joints[list(MIRROR)]
        return Predictions.of([*joints.min(axis=0) - 9, *joints.max(axis=0) + 9], joints + self.shift, 0.9, 0.8)


def picture(people):
    image = np.tile(np.linspace(0, 100, 640, dtype=np.uint8), (480, 1))
    for (x, y), level in zip(people.joints[0].round().astype(int), LEVELS, strict=True):
        image[y - 3 : y + 3, x - 3 : x + 3] = level
    return image


@pytest.fixture
def frames(project, tmp_path):
    (folder := tmp_path / "stills").mkdir()
    for number, people in enumerate(TRUTH):
        cv2.imwrite(folder / f"{number}.png", picture(people))
    thermdata.ingest(project, [folder])
    return list(project.frames.find())


def proposed(project):
    return Predictions.joined([project.proposals[frame.proposal_id].predictions for frame in project.frames.find()])


@pytest.mark.parametrize("effort", ["fast", "thorough"])
def test_it_proposes_and_does_so_anew_once_changed(project, frames, effort):
    truth = np.concatenate([people.joints for people in TRUTH])
    assert (
        str(thermdata.propose_people(project, weights=Dots(), effort=effort)) == "dots proposed 4 people in 4 frames."
    )
    assert proposed(project).joints == pytest.approx(truth, abs=1.5)
    thermdata.propose_people(project, weights=Dots(shift=5))
    assert proposed(project).joints == pytest.approx(truth + 5, abs=1)
    assert [model.name for model in project.models.all()] == ["dots"]


def test_a_box_and_a_click_work_with_it():
    model, images = CheckedModel(dots := Dots()), list(map(picture, TRUTH))
    tta, box = TTAPredictor(model, adapted=True), TRUTH[0].boxes[0]
    for found in (tta.in_box(images[0], box), tta.at_point(images[0], centres(box))):
        assert found.joints == pytest.approx(TRUTH[0].joints, abs=1.5)
    for boxes, found in dots.given_boxes:
        assert not len(found) or centres(boxes) == pytest.approx(centres(found.boxes), abs=15)


def test_a_model_that_changed_under_its_name_never_gets_the_old_score(project, frames):
    for frame, people in zip(frames, TRUTH, strict=True):
        label(project, frame.id, people)
    for frame, split in zip(frames, ["train", "train", "test", "test"], strict=True):
        project.frames.set_splits([frame.id], split)
    assert thermdata.score(project, weights=Dots(), split="all").oks > 0.99
    assert thermdata.score(project, weights=Dots(shift=15), split="test").oks < 0.8
    [model] = project.models.all()
    assert project.scores.predictions(model.id, frames[0].id).joints == pytest.approx(TRUTH[0].joints + 15, abs=1)
    better, worse = thermdata.compare(project, [Dots(), Dots(shift=15)]).models
    assert better.oks > 0.99 > 0.8 > worse.oks


def test_a_model_that_fails_midway_leaves_its_earlier_predictions_whole(project, frames, monkeypatch):
    def interrupt(activity, done, total):
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr("thermdata.workflows.scoring.score._STORED_TOGETHER", 1)
    for frame, people in zip(frames, TRUTH, strict=True):
        label(project, frame.id, people)
    thermdata.score(project, weights=Dots())
    with pytest.raises(KeyboardInterrupt):
        thermdata.score(project, weights=Dots(shift=15), progress=interrupt)
    assert project.scores.predictions(1, frames[0].id).joints == pytest.approx(TRUTH[0].joints, abs=1)


def test_what_needs_the_object_later_says_so(project, frames, small_weights, monkeypatch, tmp_path):
    thermdata.propose_people(project, weights=Dots())
    assert "dots aren't at hand" in str(thermdata.measure_uncertainty(project))
    label(project, frames[0].id, TRUTH[0])
    monkeypatch.setenv("THERMDATA_WEIGHTS", str(small_weights))
    result = thermdata.score(project)
    assert (result.model, "dots proposed last" in result.notes[-1]) == (small_weights.name, True)
    with pytest.raises(ThermdataError, match="needs a checkpoint"):
        thermdata.adopt(project, Dots())
    with pytest.raises(ThermdataError, match="needs a checkpoint"):
        thermdata.export_model(project, Dots(), tmp_path)
