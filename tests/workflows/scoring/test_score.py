import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from harness.projects import add_proposals, add_recording, add_simulated, label, predicted, standing
from thermdata import Project, ThermdataError, compare, export_labels, score
from thermdata.store import Action, Edit, Mode
from thermdata.store.runs import labels_of
from thermdata.workflows.proposing.models import find_model
from thermdata.workflows.scoring.reports import latest_report


@pytest.fixture
def weights_file(project, tmp_path):
    """Its predictions are stored already: right on the train frames, and missing one of two people on test."""
    (path := tmp_path / "model.pt").write_bytes(b"never loaded")
    model, _ = find_model(project, path)
    train, test = add_recording(project, "a", 2, split="train"), add_recording(project, "b", 1, split="test")
    project.proposals.add(model.id, [(train[0], predicted(standing(100)))])
    project.scores.add_predictions(model.id, [(frame, predicted(standing(100))) for frame in train + test])
    for frame in train:
        label(project, frame, standing(100))
    return path


def test_the_figures_are_the_test_splits_once_it_has_labels(project, weights_file):
    early = score(project)
    assert (early.model, early.split, early.oks) == ("model.pt", "all", 1)
    assert "test split has no labelled people" in early.notes[0]
    label(project, 3, standing(100, 400))
    result = score(project)
    assert (result.split, result.oks, result.missed, result.notes) == ("test", 0.5, 1, [])
    assert result.map50_95 == pytest.approx(51 / 101)


def test_all_frames_are_averaged_by_person_with_flattering_ones_apart(project, weights_file):
    label(project, 3, standing(100, 400))
    result = score(project, split="all")
    assert (result.oks, result.people, result.by_frame[0]["frame"]) == (0.75, 4, 3)
    assert {basis: row["frames"] for basis, row in result.by_basis.items()} == {"assisted": 1, "blind": 2}
    json.dumps(asdict(result), allow_nan=False)


def test_frames_that_a_runs_ancestor_trained_on_are_marked(project, weights_file):
    model, _ = find_model(project, weights_file)
    ancestor = project.models.register("first", "1", "first")
    for name, own, start, frames in [("first", ancestor, None, [2]), ("second", model, ancestor.id, [])]:
        run = project.runs.add(name, {"start_model_id": start}, labels_of(project.frames[frame] for frame in frames))
        project.runs.update(type(run)(**vars(run) | {"model_id": own.id}))
    assert [row["basis"] for row in score(project).by_frame] == ["trained nearby", "trained on"]


def test_labels_from_another_model_or_an_import_are_not_blind(project, weights_file):
    add_proposals(project, [3], predicted(standing(100)), "other.pt")
    label(project, 3)
    head = project.labels[project.frames[2].head_id]
    project.labels.save(
        Edit(frame_id=2, people=head.people, action=Action.ACCEPT, author="a", base=head.key, mode=Mode.IMPORT)
    )
    label(project, 2, action=Action.APPROVE)
    by_frame = score(project, weights=weights_file, split="all").by_frame
    assert [row["basis"] for row in by_frame] == ["assisted", "imported", "other model"]


@pytest.mark.parametrize(("split", "reason"), [("val", "No frame in the val split"), ("tset", "no split 'tset'")])
def test_a_split_with_nothing_to_score_is_refused(project, weights_file, split, reason):
    with pytest.raises(ThermdataError, match=reason):
        score(project, split=split)


@pytest.mark.parametrize(
    ("change", "outdated"),
    [
        (lambda project: add_proposals(project, [3], predicted(standing(100))), False),
        (lambda project: label(project, 1, standing(300)), False),
        (lambda project: label(project, 3, standing(300)), True),
        (lambda project: label(project, 3, action=Action.EXCLUDE), True),
        (lambda project: project.frames.set_splits([2], "test"), True),
        (lambda project: project.frames.set_image(project.frames[3], "another.jpg", None), True),
        (lambda project: project.remove_recording(2), True),
    ],
)
def test_a_kept_report_knows_when_its_frames_have_changed(project, weights_file, change, outdated):
    label(project, 3, standing(100))
    score(project)
    change(project)
    report = latest_report(project)
    assert report.outdated == outdated
    assert [row["frame"] for row in report.figures["by_frame"]] == [frame.id for frame in project.frames.each([3])]


def test_the_figures_are_those_of_yolo_predict_and_cocoeval(project, small_weights, tmp_path):
    from thermdata.propose import ultralytics_setup  # noqa: F401, I001
    from ultralytics import YOLO

    add_simulated(project, 3, "test", frames=6)
    ours = score(project, weights=small_weights)

    export_labels(project, tmp_path / "out")
    truth, yolo, results = COCO(tmp_path / "out/annotations/person_keypoints_test.json"), YOLO(small_weights), []
    frames, model = {frame.index: frame for frame in project.frames.find()}, find_model(project, small_weights)[0]
    for image in truth.dataset["images"]:
        [found] = yolo.predict(
            tmp_path / "out/images/test" / image["file_name"], conf=0.001, device="cpu", verbose=False
        )
        for joints, confidence in zip(found.keypoints.data, found.boxes.conf.tolist(), strict=True):
            results.append(
                {"image_id": image["id"], "category_id": 1, "score": confidence, "keypoints": joints.ravel().tolist()}
            )
        stored = project.scores.predictions(model.id, frames[image["frame_index"]].id).confident()
        assert stored.joints == pytest.approx(found.keypoints.data[: len(stored), :, :2].numpy(), abs=0.02)
    theirs = COCOeval(truth, truth.loadRes(results), "keypoints")
    for step in (theirs.evaluate, theirs.accumulate, theirs.summarize):
        step()
    assert 0.1 < ours.map50_95 == pytest.approx(theirs.stats[0], abs=1e-6)


@pytest.mark.parametrize("occasion", ["afresh", "a new frame", "a comparison"])
def test_an_earlier_releases_predictions_are_marked_and_never_mixed_with_new_ones(tmp_path, occasion):
    project = Project.open(shutil.copytree(Path(__file__).parents[2] / "store/format-1", tmp_path / "stored"))
    model, _ = find_model(project, "run-1")
    before = score(project, weights="run-1")
    assert before.rounded
    assert "earlier release" in str(before)
    if occasion == "a new frame":
        label(
            project, add_recording(project, "new", 1, split="train", size=(128, 102))[0], standing(60, top=5, height=90)
        )
    elif occasion == "a comparison":
        compare(project, ["run-1", "run-1"])
    assert not score(project, weights="run-1", afresh=occasion == "afresh").rounded
    assert project.scores.unscored(model.id) == 0


def test_a_label_that_began_from_the_labelling_model_is_assisted_for_every_model(project, weights_file):
    labelling = add_proposals(project, [3], predicted(standing(100)), "labelling model 1")
    project._database.write("UPDATE models SET labelling = 1, weights = NULL WHERE id = ?", [labelling.id])
    label(project, 3)
    result = score(project)
    assert (result.model, list(result.by_basis), len(result.notes)) == ("model.pt", ["assisted"], 1)
