"""Studies on the thermal reference, which is model-labelled. They report on its held-out clips."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import thermdata
from harness.judging import HELD_OUT, WEIGHTS, frames_of, reference, video
from thermdata.store import Action, Edit, Mode
from thermdata.train.study.results import EASY, HARD

SPLITS = {
    "train": ("0117_1620", "0112_1707", "0114_1551", "0115_1829", "0111_1803"),
    "val": ("0118_1904", "1204_1139"),
    "test": HELD_OUT,
}


def add_reference(project, splits=SPLITS):
    """Every fifth frame of these clips, each clip whole in its split, with the reference's labels accepted."""
    split_of = {clip: split for split, clips in splits.items() for clip in clips}
    thermdata.ingest(project, map(video, split_of))
    for recording in project.recordings.all():
        frames = project.frames.find(recording_id=recording.id)
        project.frames.set_splits([frame.id for frame in frames], split_of[recording.name])
    for key, frame in frames_of(project).items():
        by_a_model = {"author": "reference", "mode": Mode.IMPORT, "base": None}
        project.labels.save(Edit(frame_id=frame.id, people=reference()[key], action=Action.ACCEPT, **by_a_model))


def parser_of(description, **numbers):
    """With an option for each of these numbers of a recipe."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in numbers.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=float if "rate" in name else int, default=default)
    parser.add_argument("--parallel", type=int, default=1, help="runs at a time")
    parser.add_argument("--keep", type=Path, help="keep the project here, or go on with it")
    return parser


def run_study(fill, *, keep, parallel, **recipe):
    """Run a study from the shared weights on a project that `fill` fills. Returns three of its tables."""
    with tempfile.TemporaryDirectory() as scratch:
        project = thermdata.Project.create(keep or scratch)
        if not len(project.frames):
            fill(project)
        result = thermdata.study(project, recipe | {"models": [str(WEIGHTS)]}, parallel=parallel, announce=print)
        print(result)
        return [pd.read_csv(result.report.with_name(f"{name}.csv")) for name in ("arms", "slices", "runs")]


def print_errors(slices, measure):
    """Each row's error, 1 − `measure`, against the first arm's, on hard people and on the others."""
    for name in (HARD, EASY):
        if len(rows := slices[slices.slice == name]):
            print(f"\n{name}: {rows.people.iloc[0]} people")
        for _, row in rows.iterrows():
            error = (1 - row[measure]) / (1 - rows[measure].iloc[0]) - 1
            change = interval(row, f"{measure}_change")
            print(f"  {row.arm:40} {measure} {row[measure]:.3f}  error {error:+.0%}  change {change}")


def interval(row, name, spec="+.3f"):
    value, low, high = (row[name + suffix] for suffix in ("", "_low", "_high"))
    return "" if pd.isna(value) else f"{value:{spec}}" + ("" if pd.isna(low) else f" ({low:{spec}} to {high:{spec}})")
