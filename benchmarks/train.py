"""The whole command `thermdata train`, beside `YOLO.train` at its defaults and at its best documented settings.

    THERMDATA_TEST_DATA=DIR python benchmarks/train.py [--seeds 3] [--epochs N] [--weights W]

All fine-tune the same weights on the same simulated 640×512 frames at imgsz 640, validate after every epoch, and save
the best one: on a CPU 128 frames for 3 epochs at batch 16, and on CUDA 1,000 frames for 100 epochs at batch 40. Each
run is a process of its own, timed from its start to its end. thermdata's time includes scoring the run and its start
on every labelled frame, the test clips too, in a copy of the project that has no scores yet. The peer's checkpoints are
scored on those test clips afterwards, untimed. Its best settings take thermdata's optimiser and learning rate.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, stdev

sys.path.insert(0, str(Path(__file__).parents[1]))

from measuring import run_command

import thermdata
from harness.projects import add_simulated
from thermdata.propose.yolo.model import cuda_devices
from thermdata.simulate import Clip

CORES = os.cpu_count()
FRAMES_PER_CLIP = 4
BEST = {"cache": "ram", "rect": True, "plots": False, "optimizer": "AdamW", "momentum": 0.9, "warmup_epochs": 0}
if cuda_devices():
    CLIPS, EPOCHS, BATCH = {"train": 250, "val": 32, "test": 50}, 100, 40
    BEST |= {"amp": "bf16", "deterministic": False, "workers": CORES}
else:  # Ultralytics' bf16 and channels-last settings are for CUDA only.
    CLIPS, EPOCHS, BATCH = {"train": 32, "val": 8, "test": 30}, 3, 16

PEER = """
import torch
from thermdata.propose import ultralytics_setup  # Keeps it offline.
from ultralytics import YOLO
from ultralytics.utils import torch_utils

torch_utils.NUM_THREADS = {threads}
YOLO({weights!r}).train(data={data!r}, epochs={epochs}, batch={batch}, seed={seed}, save_dir={out!r}, **{settings})
"""


class Rendered(list):
    """A clip's chosen frames, drawn in another process."""

    frame = list.__getitem__


def render(seed):
    clip = Clip(seed)
    return Rendered(clip.frame(step * (len(clip) - 1) // (FRAMES_PER_CLIP - 1)) for step in range(FRAMES_PER_CLIP))


def simulate(project):
    splits = [split for split, clips in CLIPS.items() for _ in range(clips)]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for seed, clip in enumerate(pool.map(render, range(len(splits)))):
            add_simulated(project, seed, splits[seed], FRAMES_PER_CLIP, clip=clip)


def ours(project, out, given):
    """The seconds, the weights, and the learning rate that it chose."""
    shutil.copytree(project.folder, out)
    options = [f"--{name}={given[name]}" for name in ("epochs", "batch", "seed")]
    seconds, _ = run_command("train", "--project", out, "--model", given["weights"], *options)
    [run] = thermdata.Project.open(out).runs.all()
    return seconds, run.weights, run.record["learning_rate"]


def peer(out, given, threads, settings):
    began = time.perf_counter()
    code = PEER.format(**given, threads=threads, settings=settings, out=str(out))
    subprocess.run([sys.executable, "-c", code], check=True, cwd=out.parent, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began, out / "weights/best.pt"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--weights", type=Path)
    options = parser.parse_args()
    weights = options.weights or Path(os.environ["THERMDATA_TEST_DATA"], "weights/yolo11n-pose.pt")
    seconds, scores = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        simulate(project := thermdata.Project.create(Path(scratch, "project")))
        data = thermdata.export_labels(project, Path(scratch, "yolo"), format="yolo").folder / "data.yaml"
        judge = thermdata.Project.open(shutil.copytree(project.folder, Path(scratch, "judge")))
        print(f"Before training: OKS {thermdata.score(judge, weights=weights, split='test').oks:.3f}")

        def note(side, taken, trained):
            seconds[side].append(taken)
            scores[side].append(thermdata.score(judge, weights=trained, split="test").oks)
            print(f"Seed {seed}, {side}: {taken:.1f} s, OKS {scores[side][-1]:.3f}", flush=True)

        for seed in range(options.seeds):
            given = {"weights": str(weights), "data": str(data), "epochs": options.epochs, "batch": BATCH, "seed": seed}
            *result, rate = ours(project, Path(scratch, f"ours {seed}"), given)
            note("thermdata train", *result)
            best = BEST | {"lr0": rate, "nbs": BATCH, "weight_decay": 0}
            note("YOLO.train, best settings", *peer(Path(scratch, f"best {seed}"), given, CORES, best))
            # Ultralytics' own choice is all cores but one, and at most 8.
            note("YOLO.train, defaults", *peer(Path(scratch, f"stock {seed}"), given, min(8, max(1, CORES - 1)), {}))
    for side in seconds:
        spread = f" ± {stdev(scores[side]):.3f}" if options.seeds > 1 else ""
        ratio = mean(seconds[side]) / mean(seconds["thermdata train"])
        print(f"{side}: {mean(seconds[side]):.1f} s ({ratio:.2f}×), OKS {mean(scores[side]):.3f}{spread}")


if __name__ == "__main__":
    main()
