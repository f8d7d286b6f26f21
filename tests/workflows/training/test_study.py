import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest

from harness.projects import add_simulated, label, predicted, standing
from harness.serving import eventually
from thermdata import Project, ThermdataError, adopt, compare, export_model, propose_people, score, status, study
from thermdata.support.progress import silent
from thermdata.train import Settings, models
from thermdata.train.files import read_history
from thermdata.train.study.recipe import Recipe
from thermdata.train.study.results import Results
from thermdata.train.study.trial import TESTED
from thermdata.workflows.training.others import predict_others
from thermdata.workflows.training.planning import plan_study, studies

NAUGHTY = "<b>$x_1&.pt"


def simulated(folder):
    project = Project.create(folder)
    for seed, split in enumerate(["train", "train", "val", "test", "test", "test"]):
        add_simulated(project, seed, split, 2)
    return project


@pytest.fixture(scope="module")
def studied(tmp_path_factory, small_weights):
    """Two identical arms and a third, killed midway and then run again."""
    folder = tmp_path_factory.mktemp("study")
    project, recipe = simulated(folder / "project"), folder / "twins.toml"
    shutil.copy(small_weights, folder / NAUGHTY)
    losses = ["oks", "oks", "l2"]
    recipe.write_text(f"models = ['{NAUGHTY}']\nlosses = {losses}\nseeds = 2\nepochs = 3\nimgsz = 160\nbatch = 2")
    command = [sys.executable, "-m", "thermdata", "study", recipe, "--project", project.folder]
    second = project.runs.folder / "twins-arm2-seed0"
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as driver:
        try:
            eventually(lambda: read_history(second) or driver.poll() is not None, 120)
            workers = driver.children()
        finally:
            driver.kill()
        said = driver.stderr.read()
    assert not psutil.wait_procs(workers, 10)[1]
    first = (project.runs.folder / "twins-arm1-seed0/weights/best.pt").stat().st_mtime_ns
    label(project, add_simulated(project, 9, "test", 1)[0], standing(200))
    return project, recipe, study(project, recipe), said, first


def test_a_killed_study_goes_on_with_its_snapshot_and_repeats_nothing(studied):
    project, _, result, said, first = studied
    assert re.search(r"twins has 6 of 6 runs to go, 1 at a time: about \d+ (s|min)", said)
    assert (project.runs.folder / "twins-arm1-seed0/weights/best.pt").stat().st_mtime_ns == first
    assert len((project.runs.folder / "twins-arm2-seed0/results.csv").read_text().splitlines()) <= 1 + 3 + 1
    assert (result.name, result.problems, studies(project)[0].frames["test"]) == ("twins", [], 6)
    assert len({run.record["snapshot"] for run in project.runs.all()}) == 1


def test_identical_arms_show_no_clear_difference(studied, small_weights):
    _, _, result, *_ = studied
    baseline, twin, _ = result.arms
    assert (baseline["verdict"], twin["verdict"]) == ("baseline", "no clear difference")
    assert baseline["oks_low"] < baseline["oks"] == twin["oks"] < baseline["oks_high"]
    assert baseline["parameters"] == sum(one.numel() for one in models.starting_model(small_weights).parameters())
    assert baseline["ms_per_frame"] > 0


def test_the_report_is_one_page_whose_figures_are_those_of_score(studied):
    project, _, result, *_ = studied
    page = result.report.read_text("utf-8")
    assert "no clear difference" in page
    assert "&lt;b&gt;$x_1&amp;.pt" in page
    assert NAUGHTY not in page
    assert {source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}
    assert r"{oks (2)}" in result.report.with_name("arms.tex").read_text("utf-8")
    assert len(pd.read_csv(result.report.with_name("joints.csv"))) == 17 * 4
    runs = pd.read_csv(result.report.with_name("runs.csv"), index_col="run")
    frames = score(project, weights="twins-arm1-seed1", split="test").by_frame
    people = [person["oks"] for frame in frames if "-9" not in frame["source"] for person in frame["people"]]
    assert runs.oks["twins-arm1-seed1"] == pytest.approx(sum(people) / len(people), abs=0.02)


def test_each_arm_is_held_against_its_start_and_each_figure_is_a_pdf_and_a_png(studied, small_weights):
    project, _, result, *_ = studied
    [untrained] = result.references
    frames = score(project, weights=small_weights, split="test").by_frame
    people = [person["oks"] for frame in frames if "-9" not in frame["source"] for person in frame["people"]]
    assert (untrained["arm"], untrained["oks"]) == ("untrained", pytest.approx(sum(people) / len(people), abs=0.01))
    for arm in result.arms:
        assert arm["oks_against_untrained"] == pytest.approx(arm["oks"] - untrained["oks"])
        assert arm["oks_against_untrained_low"] < arm["oks_against_untrained"] < arm["oks_against_untrained_high"]
    assert project.runs.get("twins-arm3-seed0").record["start_oks"] == untrained["oks"]
    assert list(pd.read_csv(result.report.with_name("arms.csv")).kind) == ["arm"] * 3 + ["untrained"]
    for name in ("changes", "untrained", "curves", "speed", "frames"):
        assert result.report.with_name(f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert result.report.with_name(f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_arms_that_are_worse_than_their_start_are_said_to_be(studied, tmp_path):
    project = Project.open(shutil.copytree(studied[0].folder, tmp_path / "copy"))
    [plan] = studies(project)
    for trial in plan.trials:
        with np.load(trial.folder / TESTED) as stored:
            arrays = dict(stored)
        np.savez(trial.folder / TESTED, **arrays | {"joints": arrays["joints"] + 200})
    results = Results(plan)
    assert results.notes[0].startswith("Every arm scores a lower OKS than the untrained model")
    assert {results.verdict_on_training(arm) for arm in plan.arms} == {"worse"}


def test_another_model_joins_a_finished_study_and_its_missing_frames_count(studied, tmp_path):
    project = Project.open(shutil.copytree(studied[0].folder, tmp_path / "copy"))
    project.remove_recording(project.recordings.named("simulated-9").id)
    lacking, *frames = project.frames.find(split="test")
    people = project.labels.accepted([lacking, *frames])
    exact = {frame.id: predicted(label) for frame, label in zip(frames, people[1:], strict=True)}
    project.models.imported.add(project.models.imported.register("vitpose"), exact)
    recipe = studies(project)[0].recipe
    result = study(project, recipe | {"others": ["vitpose"]})

    row, posed = result.references[-1], [label.posed.sum() for label in people]
    assert (result.name, len(project.runs.all()), result.arms) == ("twins", 6, studied[2].arms)
    assert (row["arm"], row["baseline"], row["frames_without_predictions"]) == ("vitpose", "oks", 1)
    assert row["oks"] == pytest.approx(1 - posed[0] / sum(posed), abs=0.002)
    assert "vitpose has no predictions for 1 of the 6 test frames" in result.report.read_text("utf-8")

    project.models.imported.add(project.models.imported.register("elsewhere"), {1: predicted(people[0])})
    with pytest.raises(ThermdataError, match="elsewhere has no predictions for any of the study's 6 test frames"):
        predict_others(project, studies(project)[0], ["elsewhere"], silent)


def test_runs_that_diverge_are_reported_and_the_others_go_on(tmp_path, small_weights):
    project = simulated(tmp_path)
    # At this rate, fine-tuning with frozen batch norm overflows. Training from scratch doesn't.
    recipe = {"models": [str(small_weights), "yolov8n-pose.yaml"], "losses": ["l2"], "learning_rate": 1.0}
    result = study(project, recipe | {"seeds": 1, "epochs": 3, "imgsz": 64, "batch": 2})
    assert ([arm["seeds"] for arm in result.arms], result.problems) == ([0, 1], [])
    assert result.arms[0]["verdict"] == "diverged in 1 of 1 seeds"
    assert status(project).runs == {"study-arm1-seed0": "diverged", "study-arm2-seed0": "finished"}
    assert [row["arm"] for row in result.references] == [f"{small_weights.name} · untrained"]
    assert "Training diverged in epoch" in result.report.read_text("utf-8")


def test_only_a_model_that_is_no_worse_is_adopted_unasked(studied, tmp_path):
    project = studied[0]
    model = models.starting_model("yolov8n-pose.yaml")
    models.save(tmp_path / "blank.pt", model.yaml, model.state_dict(), Settings(imgsz=160))
    propose_people(project, weights=tmp_path / "blank.pt")
    assert adopt(project, "twins-arm1-seed1").adopted
    assert propose_people(project).model == "twins-arm1-seed1"

    refused = adopt(project, tmp_path / "blank.pt")
    assert (refused.adopted, refused.comparison.split) == (False, "val")
    assert "blank.pt does worse than twins-arm1-seed1" in str(refused)
    assert propose_people(project).model == "twins-arm1-seed1"
    tested = compare(project, ["twins-arm1-seed1", tmp_path / "blank.pt"])
    assert (tested.split, tested.models[1].oks) == ("test", 0)
    assert tested.models[1].oks_change == pytest.approx(-tested.models[0].oks, abs=1e-12)  # Summed in another order.
    assert adopt(project, tmp_path / "blank.pt", force=True).adopted
    assert propose_people(project).model == "blank.pt"


@pytest.mark.parametrize("format", ["onnx", "openvino"])
def test_an_exported_run_gives_the_answers_of_its_checkpoint(studied, tmp_path, format):
    import openvino
    import torch

    from thermdata.propose.ultralytics_setup import load_model

    project = studied[0]
    path = export_model(project, "twins-arm1-seed0", tmp_path, format=format).path
    assert list(tmp_path.iterdir()) == [path]
    image = torch.rand(1, 3, 160, 160, generator=torch.Generator().manual_seed(0))
    exact = {"INFERENCE_PRECISION_HINT": "f32"}
    output = openvino.Core().compile_model(next(path.glob("*.xml"), path), "CPU", exact)(image.numpy())[0]
    expected = load_model(project.runs.get("twins-arm1-seed0").weights)(image)[0]
    assert output == pytest.approx(expected.detach().numpy(), abs=0.01)
    with pytest.raises(ThermdataError, match="exists already"):
        export_model(project, "twins-arm1-seed0", tmp_path, format=format)


def test_a_leak_is_refused_with_its_remedy(tmp_path):
    project = simulated(tmp_path)
    add_simulated(project, 0, "test", 1)
    with pytest.raises(ThermdataError, match=r"is a copy of simulated-0.mp4, frame 0 \(train\).*thermdata split"):
        study(project, {"models": ["yolov8n-pose.yaml"]})
    assert (studies(project), status(project).runs) == ([], {})


def test_a_study_is_planned_anew_for_other_pixels_and_after_a_removal(tmp_path):
    project, recipe = simulated(tmp_path), Recipe.of({"models": ["yolov8n-pose.yaml"]})
    first, same = (plan_study(project, recipe, silent) for _ in range(2))
    assert first.created == same.created
    project.frames.set_image(project.frames[1], project.frames[2].image, None)
    assert plan_study(project, recipe, silent).snapshot != first.snapshot
    project.remove_recording(project.recordings.named("simulated-5").id)
    assert plan_study(project, recipe, silent).frames["test"] == 4


def test_each_split_needs_labels(project):
    add_simulated(project, 0, "train", 1)
    with pytest.raises(ThermdataError, match="No done frame in the val split"):
        study(project, {"models": ["yolov8n-pose.yaml"]})
