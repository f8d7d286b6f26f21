import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from ultralytics import YOLO

from thermdata.formats import LabelledImage
from thermdata.pose.oks import known_mean, match
from thermdata.propose.ultralytics_setup import load_model
from thermdata.simulate import Clip
from thermdata.support.errors import ThermdataError
from thermdata.train import LOSSES, Settings, fit, models, write_snapshot

SCRATCH = "yolov8n-pose.yaml"
TINY = Settings(loss="l1", epochs=3, imgsz=64, batch=2)


@pytest.fixture
def run(tmp_path, images):
    write_snapshot(tmp_path / "run", images)
    return tmp_path / "run"


def same_weights(first, second):
    first, second = load_model(first).state_dict(), load_model(second).state_dict()
    return all(torch.equal(first[name], second[name]) for name in first)


def test_a_run_is_quiet_reports_each_batch_and_keeps_to_its_folder(run, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    before, reports = set(tmp_path.iterdir()), []
    trained = fit(run, start=SCRATCH, settings=TINY, progress=lambda *report: reports.append(report))

    assert capfd.readouterr() == ("", "")
    assert set(tmp_path.iterdir()) == before
    assert {report[1:] for report in reports if "epoch" in report[0]} == {(done, 6) for done in range(7)}
    details = json.loads(json.dumps(trained.details))
    assert details["images"] == details["people"] == {"train": 4, "val": 2}
    assert details["loss_units"] == {"l1": "grid cells"}
    assert [row["epoch"] for row in details["history"]] == [1, 2, 3]
    assert all(0 <= row["val_oks"] <= 1 for row in details["history"])
    assert len((run / "results.csv").read_text().splitlines()) == 1 + 3
    assert fit(run, start=SCRATCH, settings=TINY, progress=pytest.fail) == trained


def test_a_run_optimises_the_selected_loss(tmp_path, images):
    """With the same seed and one step, the reported terms add up as stated, and each loss moves the model its way."""
    first_loss, heads = {}, set()
    for name in LOSSES:
        write_snapshot(tmp_path / name, images[:4])
        trained = fit(tmp_path / name, start=SCRATCH, settings=Settings(loss=name, epochs=1, imgsz=64))
        first_loss[name] = trained.details["history"][0]["pose_loss"]
        heads.add(torch.nn.utils.parameters_to_vector(load_model(trained.weights).parameters()).numpy().tobytes())
    assert first_loss["oks+l1"] == pytest.approx(0.2 * first_loss["oks"] + 0.8 * first_loss["l1"], rel=1e-5)
    assert first_loss["oks+l2"] == pytest.approx(0.2 * first_loss["oks"] + 0.8 * first_loss["l2"], rel=1e-5)
    assert len(set(first_loss.values())) == len(heads) == len(LOSSES)


def test_a_few_frames_without_a_val_split_are_learnt_and_the_last_epoch_is_kept(tmp_path, images):
    write_snapshot(tmp_path / "run", images[:4])
    details = fit(tmp_path / "run", start=SCRATCH, settings=Settings(epochs=10, imgsz=64)).details
    assert details["best_epoch"] == 10
    assert details["history"][-1]["val_oks"] is None
    assert details["history"][-1]["pose_loss"] < 0.85 * details["history"][0]["pose_loss"]


def test_fine_tuning_on_a_few_frames_helps_on_other_clips_and_keeps_the_best_epoch(tmp_path, weights, monkeypatch):
    # As YOLO.predict computes. In bfloat16, a person may fall on the other side of the confidence threshold.
    monkeypatch.setattr("thermdata.train.trainer.hardware", lambda: ("cpu", torch.float32))
    images = []
    for seed in range(16):
        frame, path = Clip(seed).frame(100), tmp_path / f"{seed}.png"
        Image.fromarray(frame.image).save(path)
        images.append(LabelledImage(path, 640, 512, frame.people, split="train" if seed < 8 else "val"))

    def val_oks(checkpoint):
        results = YOLO(checkpoint).predict([image.path for image in images[8:]], imgsz=160, verbose=False)
        pairs = zip(images[8:], results, strict=True)
        return known_mean(
            np.vstack([match(image.people, found.keypoints.xy.cpu().numpy())[1] for image, found in pairs])
        ).mean()

    write_snapshot(tmp_path / "run", images)
    trained = fit(tmp_path / "run", start=weights, settings=Settings(epochs=6, imgsz=160, batch=4))
    history = trained.details["history"]
    best = history[trained.details["best_epoch"] - 1]
    assert best["val_score"] == max(row["val_score"] for row in history)
    assert val_oks(trained.weights) == pytest.approx(best["val_oks"], abs=0.01)
    assert best["val_oks"] > val_oks(weights)


KILLED_RUN = """
import sys, pathlib
from thermdata.train import Settings, fit

def wait_for_the_kill(activity, done, total):
    if (done, total) == (3, 6):
        print("halfway through epoch 2", flush=True)
        sys.stdin.read()

fit(pathlib.Path(sys.argv[1]), start={start!r}, settings={settings!r}, progress=wait_for_the_kill)
"""


def test_resumes_after_a_kill_and_a_move_as_if_never_stopped(run, tmp_path, images):
    command = [sys.executable, "-c", KILLED_RUN.format(start=SCRATCH, settings=TINY), str(run)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "halfway through epoch 2\n"
            with pytest.raises(ThermdataError, match="being trained already"):
                fit(run, start=SCRATCH, settings=TINY)
        finally:
            process.kill()
    moved = run.rename(tmp_path / "Ada's [moved] rün")
    half_written = moved / "weights/.0123abcd.resume.pt"
    half_written.write_bytes(b"PK")

    with pytest.raises(ThermdataError, match="began with loss l1"):
        fit(moved, start=SCRATCH, settings=replace(TINY, loss="oks"))
    activities = set()
    resumed = fit(moved, start=SCRATCH, settings=TINY, progress=lambda activity, *_: activities.add(activity))
    assert activities == {"Loading images", "Training, epoch 2 of 3", "Training, epoch 3 of 3"}
    assert not half_written.exists()

    if resumed.details["device"] != "cpu":
        return  # A GPU's sums aren't repeatable.
    write_snapshot(run, images)
    unbroken = fit(run, start=SCRATCH, settings=TINY)
    assert resumed.details == unbroken.details
    assert same_weights(resumed.weights, unbroken.weights)


def test_a_cancel_passes_through_and_the_run_goes_on_without_its_starting_file(run, tmp_path):
    start = tmp_path / "start.pt"
    model = models.starting_model(SCRATCH)
    models.save(start, model.yaml, model.state_dict(), TINY)

    def cancel(activity, done, total):
        if "epoch 3" in activity:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit(run, start=start, settings=TINY, progress=cancel)
    start.unlink()
    assert len(fit(run, start=start, settings=TINY).details["history"]) == 3


PLAIN_ULTRALYTICS = """
import sys
sys.modules["thermdata"] = None
import numpy
from ultralytics import YOLO
from ultralytics.nn import tasks

for tasks.SAFE_LOAD in (True, False):
    model = YOLO(sys.argv[1])
    [result] = model.predict(numpy.zeros((96, 128, 3), "uint8"), conf=1e-6, max_det=1, verbose=False)
    print(model.task, model.names, model.overrides["imgsz"], list(result.keypoints.data.shape))
"""


def test_the_weights_load_in_plain_ultralytics_with_and_without_restricted_unpickling(run):
    trained = fit(run, start=SCRATCH, settings=replace(TINY, epochs=1))
    output = subprocess.check_output([sys.executable, "-c", PLAIN_ULTRALYTICS, trained.weights], text=True)
    assert output.splitlines()[-2:] == ["pose {0: 'person'} 64 [1, 17, 3]"] * 2
    assert str(run).encode() not in trained.weights.read_bytes()


def test_fine_tuning_on_a_cpu_takes_every_shortcut_and_leaves_the_statistics_frozen(run, small_weights, monkeypatch):
    """These lean on Ultralytics' internals, and would be lost without a sign if those changed."""
    monkeypatch.setattr("thermdata.train.trainer.hardware", lambda: ("cpu", torch.bfloat16))
    calls = []

    def note(layer, _, output):
        if isinstance(output, torch.Tensor) and output.grad_fn and output.shape[-2:] == (8, 8) and len(output) == 2:
            channels_last = output.is_contiguous(memory_format=torch.channels_last)
            calls.append((type(layer).__name__, output.grad_fn.name(), output.dtype, channels_last))

    with torch.nn.modules.module.register_module_forward_hook(note):
        trained = fit(run, start=small_weights, settings=replace(TINY, epochs=1))

    layers, gradients, precisions, layouts = map(set, zip(*calls, strict=True))
    assert "Conv" in layers
    assert "BatchNorm2d" not in layers
    assert "_SparseGradientBackward" in gradients
    assert (precisions, layouts) == ({torch.bfloat16}, {True})
    before, after = (load_model(path).state_dict() for path in (small_weights, trained.weights))
    for name in (name for name in before if "running_" in name):
        torch.testing.assert_close(after[name].float(), before[name].float())


def test_short_of_memory_a_run_fails_rather_than_halve_its_batch(run, monkeypatch):
    batches = []

    def run_out(self, outputs, labels):
        batches.append(len(labels.boxes))
        raise RuntimeError("CUDA out of memory")

    monkeypatch.setattr("thermdata.train.losses.PoseLoss.compute", run_out)
    with pytest.raises(ThermdataError, match="too little free memory for batch 2"):
        fit(run, start=SCRATCH, settings=TINY)
    assert batches == [2]


def test_divergence_is_a_readable_failure(run, tmp_path):
    model = models.starting_model(SCRATCH)
    model.model[0].conv.weight.data *= 1e38
    models.save(tmp_path / "huge.pt", model.yaml, model.state_dict(), TINY)
    with pytest.raises(ThermdataError, match="Training diverged in epoch"):
        fit(run, start=tmp_path / "huge.pt", settings=TINY)
    assert not (run / "weights/best.pt").exists()


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        ("yolov99-pose.yaml", "not a pose architecture"),
        ("yolov8n.yaml", "not a pose architecture"),
        ("yolo26n-pose.yaml", "a loss of its own"),
        ("missing.pt", "There is no file"),
    ],
)
def test_refuses_a_start_that_it_cannot_train(run, start, reason):
    with pytest.raises(ThermdataError, match=reason):
        fit(run, start=start, settings=TINY)
