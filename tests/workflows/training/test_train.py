import pytest

from harness.projects import add_recording, label, standing
from thermdata import ThermdataError, retrain, score_out_of_fold, status
from thermdata.train.snapshot import read_snapshot

TINY = {"model": "yolov8n-pose.yaml", "epochs": 2, "imgsz": 64, "batch": 2}


@pytest.fixture
def labelled(project):
    """Each recording's people stand at an x of their own."""
    for x, (name, split) in enumerate([("a", "train"), ("b", "train"), ("c", "test")], start=200):
        for frame in add_recording(project, name, 2, split=split):
            label(project, frame, standing(x))
    return project


def trained_on(folder):
    return {example.people.joints[0, 0, 0] for example in read_snapshot(folder, "train")}


def test_an_interrupted_run_is_resumed_and_can_be_scored_out_of_fold(labelled):
    def interrupt(activity, done, total):
        if total and done and "poch" in activity.lower():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        retrain(labelled, **TINY, progress=interrupt)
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


@pytest.mark.parametrize("name", ["../elsewhere", "weights.pt", ""])
def test_a_runs_name_cannot_be_a_path(labelled, name):
    with pytest.raises(ThermdataError, match="can't be called"):
        retrain(labelled, **TINY, name=name or " ")
