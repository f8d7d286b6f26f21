"""A whole run with validation, beside `YOLO.train` at its defaults and at its best documented settings.

    THERMDATA_TEST_DATA=DIR python benchmarks/train.py [--seeds 3] [--epochs N] [--weights W]

All fine-tune the same weights on the same simulated 640×512 frames at imgsz 640, validate after every epoch, and save
the best one: on a CPU 128 frames for 3 epochs at batch 16, and on CUDA 1,000 frames for 100 epochs at batch 40. Each
run is a process of its own, timed from its start to its end. Afterwards, and untimed, thermdata scores every
checkpoint on other clips.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, stdev

sys.path.insert(0, str(Path(__file__).parents[1]))

import thermdata
from harness.projects import add_simulated
from thermdata.propose.yolo.model import cuda_devices
from thermdata.simulate import Clip

CORES = os.cpu_count()
FRAMES_PER_CLIP = 4
BEST = {"cache": "ram", "rect": True, "plots": False}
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
OURS = """
from pathlib import Path
import thermdata
from thermdata.train import Settings, fit, write_snapshot
from thermdata.workflows.exchange.export import labelled_images

project = thermdata.Project.open({project!r})
write_snapshot(Path({out!r}), labelled_images(project, list(project.frames.find())))
fit(Path({out!r}), start=Path({weights!r}), settings=Settings(epochs={epochs}, batch={batch}, seed={seed}))
"""
SIDES = {
    "thermdata": (OURS, {}),
    # Ultralytics' own choice is all cores but one, and at most 8.
    "YOLO.train, defaults": (PEER, {"settings": {}, "threads": min(8, max(1, CORES - 1))}),
    "YOLO.train, best settings": (PEER, {"settings": BEST, "threads": CORES}),
}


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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--weights", type=Path)
    options = parser.parse_args()
    weights = options.weights or Path(os.environ["THERMDATA_TEST_DATA"], "weights/yolo11n-pose.pt")
    with tempfile.TemporaryDirectory() as scratch:
        project = thermdata.Project.create(Path(scratch, "project"))
        simulate(project)
        data = thermdata.export_labels(project, Path(scratch, "yolo"), format="yolo").folder / "data.yaml"
        given = {"weights": str(weights), "data": str(data), "project": str(project.folder), "epochs": options.epochs}
        print(f"Before training: OKS {thermdata.score(project, weights=weights, split='test').oks:.3f}")
        seconds, scores = ({side: [] for side in SIDES} for _ in range(2))
        for seed in range(options.seeds):
            for side, (script, more) in SIDES.items():
                out, began = Path(scratch, f"{side} {seed}"), time.perf_counter()
                code = script.format(**given, **more, batch=BATCH, seed=seed, out=str(out))
                subprocess.run([sys.executable, "-c", code], check=True, cwd=scratch, stdout=subprocess.DEVNULL)
                seconds[side].append(time.perf_counter() - began)
                scores[side].append(thermdata.score(project, weights=out / "weights/best.pt", split="test").oks)
                print(f"Seed {seed}, {side}: {seconds[side][-1]:.1f} s, OKS {scores[side][-1]:.3f}", flush=True)
    for side in SIDES:
        spread = f" ± {stdev(scores[side]):.3f}" if options.seeds > 1 else ""
        ratio = mean(seconds[side]) / mean(seconds["thermdata"])
        print(f"{side}: {mean(seconds[side]):.1f} s ({ratio:.2f}×), OKS {mean(scores[side]):.3f}{spread}")


if __name__ == "__main__":
    main()
