"""Thermal augmentation and the size-scaled loss against `oks+l1` with stock augmentation, as a study.

    THERMDATA_TEST_DATA=DIR python benchmarks/augmentation.py simulated|real [--keep DIR]

`simulated` has the simulator's exact labels. `real` has the thermal reference, which is model-labelled, and tests on
its held-out clips. Clips are never shared between splits.
Error is 1 − OKS. The target: a quarter less of it on occluded or rotated people, and no loss on the others.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

import thermdata
from harness.judging import HELD_OUT, TUNING, WEIGHTS, frames_of, reference, video
from harness.projects import add_simulated
from thermdata.store import Action, Edit, Mode
from thermdata.train.study.results import EASY, HARD

SIMULATED = {"train": (40, 6), "val": (8, 5), "test": (40, 6)}
"""Clips, and frames of each."""
REAL = {"train": TUNING[:-2], "val": TUNING[-2:], "test": HELD_OUT}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", choices=["simulated", "real"])
    parser.add_argument("--losses", nargs="+", default=["oks+l1"])
    parser.add_argument("--augmentations", nargs="+", default=["stock", "light", "thermal"])
    for name, default in {"seeds": 3, "epochs": 20, "imgsz": 256, "batch": 16}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--keep", type=Path, help="keep the project here, or go on with it")
    recipe = vars(parser.parse_args())
    data, keep = recipe.pop("data"), recipe.pop("keep")
    recipe["models"] = [str(WEIGHTS)]
    with tempfile.TemporaryDirectory() as scratch:
        project = thermdata.Project.create(keep or scratch)
        if not len(project.frames):
            (simulate if data == "simulated" else model_label)(project)
        result = thermdata.study(project, recipe, parallel=os.cpu_count(), announce=print)
        print(result)
        slices = pd.read_csv(result.report.with_name("slices.csv"))
    for name in (HARD, EASY):
        rows = slices[slices.slice == name]
        print(f"\n{name}: {rows.people.iloc[0]} people")
        for row in rows.itertuples():
            error = (1 - row.oks) / (1 - rows.oks.iloc[0]) - 1
            change = f"{row.oks_change:+.3f} [{row.oks_change_low:+.3f}, {row.oks_change_high:+.3f}]".replace("nan", "")
            print(f"  {row.arm:40} OKS {row.oks:.3f}  error {error:+.0%}  change {change}")


def simulate(project):
    splits = [(split, frames) for split, (clips, frames) in SIMULATED.items() for _ in range(clips)]
    for seed, (split, frames) in enumerate(splits):
        add_simulated(project, seed, split, frames)


def model_label(project):
    splits = {video(clip): split for split, clips in REAL.items() for clip in clips}
    thermdata.ingest(project, splits)
    for key, frame in frames_of(project).items():
        project.frames.set_splits([frame.id], splits[video(frame.recording)])
        by_a_model = {"author": "reference", "mode": Mode.IMPORT, "base": None}
        project.labels.save(Edit(frame_id=frame.id, people=reference()[key], action=Action.ACCEPT, **by_a_model))


if __name__ == "__main__":
    main()
