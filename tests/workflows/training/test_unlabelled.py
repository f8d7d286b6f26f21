import json
from dataclasses import replace

import pytest

from harness.projects import add_recording, add_simulated, label, standing
from tests.train.test_trainer import same_weights
from thermdata import ThermdataError, retrain
from thermdata.curate.memory import Memory
from thermdata.curate.scores import Basis
from thermdata.propose import Yolo
from thermdata.propose.yolo.torch_runtime import TorchRuntime
from thermdata.store import LABELLED, Action
from thermdata.store.runs import labels_of
from thermdata.support.progress import silent
from thermdata.train import Settings, fit
from thermdata.train.snapshot import PSEUDO_LABELS, UNLABELLED, read_pseudo_labels, read_snapshot
from thermdata.train.study.recipe import Recipe
from thermdata.workflows.training.planning import plan_study
from thermdata.workflows.training.train import start_of
from thermdata.workflows.training.unlabelled import choose_unlabelled


def chosen(project):
    done = list(project.frames.find(states=LABELLED))
    return [frame.id for frame in choose_unlabelled(project, done, Settings(unlabelled=True))]


@pytest.fixture
def footage(project):
    """Labels in each split, and a recording of train that has none."""
    for seed, split in enumerate(["train", "val", "test"]):
        add_simulated(project, seed, split, 4)
    return add_simulated(project, 3, "train", 3, labelled=False)


def test_only_train_frames_without_a_label_are_taken(project):
    done, excluded, *free = add_recording(project, "walk", 4, split="train")
    label(project, done, standing(200))
    label(project, excluded, action=Action.EXCLUDE)
    for split in ("val", "test", "gap"):
        add_recording(project, split, 2, split=split)
    assert chosen(project) == free


def test_twins_copies_and_the_groups_of_held_out_frames_are_left_out(project):
    twin, copy, free = add_recording(project, "walk", 3, split="train")
    held_out = add_recording(project, "held out", 2, split="test", group="one sitting")
    add_recording(project, "later that day", 2, split="train", group="one sitting")
    project.overlaps.add_twins([(twin, held_out[0])])
    project.frames.set_image(project.frames[copy], project.frames[held_out[1]].image, None)
    assert chosen(project) == [free]


@pytest.mark.parametrize(
    ("splits", "taken"),
    [("train train gap val gap test", [0, 1]), ("train test train gap train", [4]), ("train val train", [])],
)
def test_in_time_blocks_a_gap_must_part_them_from_val_and_test(project, splits, taken):
    frames = add_recording(project, "long", len(splits.split()))
    other = project.frames[add_recording(project, "other", 1, split="gap")[0]].image
    for frame, split in zip(frames, splits.split(), strict=True):
        project.frames.set_splits([frame], split)
        if split == "train":  # Or it would be a copy of the blank frames of val and test.
            project.frames.set_image(project.frames[frame], other, None)
    if taken:
        assert chosen(project) == [frames[place] for place in taken]
    else:
        with pytest.raises(ThermdataError, match="no unlabelled frame that is apart from val and test"):
            chosen(project)


def test_a_short_recording_is_taken_whole_and_a_long_one_from_all_through(project):
    long, short = add_recording(project, "long", 160, split="train"), add_recording(project, "short", 4, split="train")
    assert chosen(project) == long[5::10] + short


def test_a_run_resumes_at_each_stage_and_remembers_what_it_pseudo_labelled(
    project, footage, small_weights, tmp_path, monkeypatch
):
    # Each conversion to OpenVINO takes seconds. Scoring does without, and the same teacher's is made once.
    monkeypatch.setattr("thermdata.workflows.scoring.score.Yolo", lambda file, exact: Yolo(TorchRuntime(file, "cpu")))
    monkeypatch.setattr("thermdata.train.teacher.forget", lambda weights: None)
    settings = {"model": small_weights, "epochs": 3, "imgsz": 160, "batch": 2, "unlabelled": True}
    for stage in ("Preparing the teacher", "epoch 3"):

        def interrupt(activity, done, total, stage=stage):
            if stage in activity:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            retrain(project, **settings, progress=interrupt)
    result = retrain(project, **settings)
    [run] = project.runs.all()

    assert "After epoch 1 it also learnt from its own pseudo-labels" in str(result)
    assert "nobody has checked" in json.loads((run.folder / PSEUDO_LABELS).read_text())["note"]
    assert len(read_pseudo_labels(run.folder, run.folder)) == run.record["images"]["pseudo-labelled"] == 3
    assert {(frame.head_id, frame.proposal_id) for frame in project.frames.each(footage)} == {(None, None)}
    assert {Memory(project, run.model_id).basis(frame) for frame in footage} == {Basis.TRAINED_ON}
    assert project.runs.labels(run) == labels_of(project.frames.find(states=LABELLED))

    steps = {}
    for unlabelled in (True, False):
        same = replace(Settings(**run.record["settings"]), unlabelled=unlabelled)

        def count(activity, done, total, unlabelled=unlabelled):
            steps[unlabelled] = done

        other = fit(tmp_path / str(unlabelled), start=start_of(run), settings=same, data=run.folder, progress=count)
        assert other.details["history"][0] == run.record["history"][0] or other.details["device"] != "cpu"
        if other.details["device"] == "cpu":  # A GPU's sums aren't repeatable.
            assert (other.details["history"] == run.record["history"]) == unlabelled
            assert same_weights(other.weights, run.weights) or not unlabelled
    assert steps == {True: 6, False: 6}

    project.frames.set_splits(footage, "test")
    add_simulated(project, 4, "train", 1, labelled=False)
    with pytest.raises(ThermdataError, match="run-1 trained on or near 3 frames of val or test"):
        retrain(project, **settings | {"model": "run-1"})


def test_it_is_an_axis_of_a_study_whose_baseline_is_the_same_arm_without(project, footage):
    recipe = Recipe.of({"models": ["yolov8n-pose.yaml"], "losses": ["oks", "l1"], "unlabelled": [True, False]})
    plan = plan_study(project, recipe, silent)
    assert (plan.unlabelled, len(read_snapshot(plan.folder, UNLABELLED))) == (footage, 3)
    assert {arm.label: plan.baseline(arm).label for arm in plan.arms} == {
        "oks · labels alone": "oks · labels alone",
        "oks · with pseudo-labels": "oks · labels alone",
        "l1 · labels alone": "oks · labels alone",
        "l1 · with pseudo-labels": "l1 · labels alone",
    }
