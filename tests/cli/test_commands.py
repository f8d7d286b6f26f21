import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from thermdata import Project, import_labels
from thermdata.formats import LabelledImage, read_labels, write_labels
from thermdata.media import load_image
from thermdata.propose import Yolo

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(tmp_path):
    def run(*arguments, fails=False, program=("-m", "thermdata")):
        done = subprocess.run(
            [sys.executable, *program, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True
        )
        assert (done.returncode != 0, "Traceback" in done.stderr) == (fails, False), done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return run


def test_a_clip_goes_through_the_loop_from_the_command_line(run, clip_and_weights, tmp_path):
    clip, weights = clip_and_weights
    run("ingest", clip, "--every", 20)
    assert "already had 1 file" in run("ingest", clip)
    assert run("propose", "--weights", weights, "--json")["frames"] == 15
    assert run("export", "proposed", "--proposals", "--json")["frames"] == 15

    project = Project.open(tmp_path / "thermdata-project")
    frames = list(project.frames.find())
    exported = sum(len(image.predictions or ()) for image in read_labels(tmp_path / "proposed").images)
    assert exported == sum(len(project.proposals[frame.proposal_id].predictions) for frame in frames) > 0
    # Scores use one plain pass, so labels made from such a pass must score as perfect.
    paths = [project.frames.path(frame.image) for frame in frames]
    size = frames[0].width, frames[0].height
    model_labelled = [
        LabelledImage(path, *size, found.as_draft(*size))
        for path, found in zip(paths, Yolo(weights, exact=True).predict(map(load_image, paths)), strict=True)
    ]
    write_labels(tmp_path / "labels", model_labelled, format="coco")
    assert import_labels(project, tmp_path / "labels").new_frames == 0
    assert run("status", "--json").items() >= {"frames": 15, "labelled": 15}.items()
    scores = run("score", "--split", "all", "--json")
    assert min(scores["oks"], scores["body_oks"], scores["map50_95"]) > 0.99

    options = "--model", weights, "--loss", "l1", "--epochs", 1, "--imgsz", 160, "--propose"
    said = run(*options, program=[ROOT / "pipelines/retrain.py"])
    assert re.search(rf"Trained run-1 from {weights.name} with l1.*run-1 proposed", said, re.DOTALL)
    assert project.runs.get("run-1").record.keys() >= {"snapshot", "settings", "versions", "weights", "metrics"}
    assert "trained on" in run("score", "--weights", "run-1", "--split", "train")
    assert run("export", "yolo", "--format", "yolo", "--json")["frames"] == 15
    assert clip.stem in run("split")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("status --project nowhere", "There is no project in nowhere"),
        ("ingest [bold]typo.mp4", "[bold]typo.mp4"),
        ("propose", "Ingest some footage first"),
        ("train --loss l3", "'l3' is not a loss"),
        ("train", "nothing to train on"),
        ("train --resume run-9", "no run called run-9"),
        ("export out", "No frame is done"),
        ("queue 7", "no frame 7"),
        ("app --public-url example.org", "can't be the public URL"),
    ],
)
def test_a_mistake_gets_a_sentence(run, tmp_path, arguments, reason):
    Project.create(tmp_path / "thermdata-project")
    assert reason in run(*arguments.split(), fails=True)


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("thermdata.cli", "numpy streamlit"), ("thermdata.web.server", "torch fiftyone ultralytics openvino")],
)
def test_front_ends_start_without_heavy_libraries(run, module, heavy):
    loaded = run(program=["-c", f"import sys, {module}; print(*sys.modules)"]).split()
    assert not set(heavy.split()) & set(loaded)
