import io
import json

import pytest
import torch
import yaml
from PIL import Image

from harness.projects import add_recording, label, standing
from tests.store.write_fixture import TINY as ARCHITECTURE
from thermdata import ThermdataError, active_round, retrain, score, score_out_of_fold, status
from thermdata.train.files import STATE
from thermdata.train.snapshot import read_snapshot

TINY = {"model": "tiny-pose.yaml", "epochs": 2, "imgsz": 64, "batch": 2}


@pytest.fixture(autouse=True)
def architecture(tmp_path, monkeypatch):
    (tmp_path / TINY["model"]).write_text(ARCHITECTURE)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def labelled(project):
    """Each recording's people stand at an x of their own."""
    for x, (name, split) in enumerate([("a", "train"), ("b", "train"), ("c", "test")], start=200):
        for frame in add_recording(project, name, 2, split=split):
            label(project, frame, standing(x))
    return project


def trained_on(folder):
    return {example.people.joints[0, 0, 0] for example in read_snapshot(folder, "train")}


def stop_at(stage, workflow, project, **more):
    def interrupt(activity, done, total):
        if stage in activity:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        workflow(project, **TINY, **more, progress=interrupt)


def redraw(project, frame_id, grey):
    """Give a frame other pixels, as a change of tone does."""
    Image.new("L", (640, 512), grey).save(data := io.BytesIO(), "JPEG")
    project.frames.set_image(project.frames[frame_id], project.frames.keep_image(data.getvalue(), ".jpg"), None)


def test_an_interrupted_run_is_resumed_and_can_be_scored_out_of_fold(labelled):
    stop_at("epoch 2", retrain, labelled)
    assert status(labelled).runs == {"run-1": "unfinished"}
    run = retrain(labelled, **TINY)
    assert (status(labelled).runs, run.scores.split) == ({"run-1": "finished"}, "test")
    assert trained_on(run.weights.parents[1]) == {200, 201}

    fair = score_out_of_fold(labelled, "run-1")
    assert (fair.model, {basis: row["frames"] for basis, row in fair.by_basis.items()}) == (
        "run-1 out of fold",
        {"blind": 6},
    )
    assert [trained_on(fold) for fold in sorted(run.weights.parents[1].glob("folds/*"))] == [{201}, {200}]


def test_a_round_goes_on_with_the_very_run_after_a_stop_at_any_stage(labelled):
    add_recording(labelled, "d", 2, split="train")
    stop_at("Taking a snapshot", active_round, labelled, key="press")
    for x, stage in enumerate(["Loading images", "epoch 2", "Finding people", "Scoring", "mirror images"], start=300):
        stop_at(stage, active_round, labelled, key="press")
        label(labelled, 1, standing(x))
    said = []
    result = active_round(labelled, **TINY, key="press", progress=lambda activity, *_: said.append(activity))
    assert status(labelled).runs == {"run-1": "finished"}
    assert trained_on(result.run.weights.parents[1]) == {200, 201}
    assert not any("epoch" in activity for activity in said)


def test_a_run_that_is_stopped_while_it_is_scored_is_not_trained_again(labelled):
    stop_at("Finding people", retrain, labelled)
    assert retrain(labelled, **TINY).name == "run-1"
    stop_at("Loading images", retrain, labelled)
    assert status(labelled).runs == {"run-1": "finished", "run-2": "unfinished"}


def test_a_run_on_other_pixels_is_not_used_again(labelled):
    stop_at("Loading images", retrain, labelled, again=False)
    label(labelled, 5, standing(300))  # Of the test split, which a run doesn't see.
    stop_at("Loading images", retrain, labelled, again=False)
    assert list(status(labelled).runs) == ["run-1"]
    redraw(labelled, 1, 90)
    stop_at("Loading images", retrain, labelled, again=False)
    assert list(status(labelled).runs) == ["run-2", "run-1"]


def test_the_weight_decay_on_record_is_the_one_that_was_used(labelled):
    stop_at("epoch 2", retrain, labelled)
    folder = labelled.runs.folder / "run-1"
    groups = torch.load(folder / STATE, weights_only=True)["parts"]["optimizer"]["param_groups"]
    retrain(labelled, **TINY)
    records = json.loads((folder / "training.json").read_text()), yaml.safe_load((folder / "args.yaml").read_text())
    assert [record["weight_decay"] for record in records] == [groups[0]["weight_decay"]] * 2 == [0.01] * 2


def test_a_leak_neither_chooses_the_epoch_nor_is_forgotten_when_its_original_goes(labelled):
    for frame in add_recording(labelled, "d", 2, split="val"):
        label(labelled, frame, standing(203))
    for frame, grey in {1: 90, 5: 90, 2: 99, 7: 99}.items():
        redraw(labelled, frame, grey)
    run = retrain(labelled, **TINY)
    assert (run.record["images"]["val"], run.scores.frames) == (1, 1)
    assert "The splits leak in 2 frames" in str(run)
    labelled.remove_recording(labelled.recordings.named("a").id)
    assert [row["frame"] for row in score(labelled, weights="run-1").by_frame] == [6]


def test_folds_keep_copies_together_and_follow_a_removal(labelled):
    for x, name in enumerate("de", start=203):
        label(labelled, add_recording(labelled, name, 1, split="train")[0], standing(x))
    for frame in (1, 7):
        redraw(labelled, frame, 90)
    folds = retrain(labelled, **TINY | {"epochs": 1}).weights.parents[1] / "folds"
    labelled.remove_recording(labelled.recordings.named("e").id)
    assert score_out_of_fold(labelled, "run-1").frames == 7
    assert [trained_on(fold) for fold in sorted(folds.iterdir())] == [{201}, {200, 203}]
    labelled.remove_recording(labelled.recordings.named("b").id)
    with pytest.raises(ThermdataError, match="fewer than two separate groups"):
        score_out_of_fold(labelled, "run-1")


@pytest.mark.parametrize("name", ["../elsewhere", "weights.pt", ""])
def test_a_runs_name_cannot_be_a_path(labelled, name):
    with pytest.raises(ThermdataError, match="can't be called"):
        retrain(labelled, **TINY, name=name or " ")
