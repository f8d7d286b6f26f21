"""`thermdata select` beside every-nth-frame and random picks on a simulated pool with rare hard poses, and its speed.

    THERMDATA_TEST_DATA=DIR python benchmarks/selection.py [--seeds 0 1 2] [--only picks|training|speed] [--keep DIR]

A hard pose is one whose torso the simulator tilts by 45 degrees or more. Each seed has a pool of its own, in which one
clip in five has crouching and lying among its activities. The start model is the given weights fine-tuned on other
clips that have neither. It proposes, each arm picks frames in one go, the simulator labels them, and every arm trains
from the start model for the same number of optimiser steps. All are scored on the same test clips.

The target: with FEW labels, select's mean OKS on hard poses is at least that of both other arms with twice as many.
"""

import argparse
import os
import pickle
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

import thermdata
from thermdata.curate.scored import Scorer
from thermdata.curate.scores import score_frame
from thermdata.curate.uncertainty import uncertainties
from thermdata.simulate import FPS, HEIGHT, WIDTH, Clip
from thermdata.store import Action, Edit, Mode, Project
from thermdata.workflows.proposing.models import find_model

HARD_TILT = 45
EASY, HARD = ("walk", "stand", "turn", "sit"), ("walk", "stand", "turn", "sit", "crouch", "lie")
POOL_CLIPS, HARD_ONE_IN, EVERY = 40, 5, 5
FEW = 48
ARMS = (("select", FEW), ("every nth", 2 * FEW), ("random", 2 * FEW), ("every nth", FEW), ("random", FEW))
IMGSZ, BATCH, STEPS = 192, 16, 120
MANY_FRAMES, MANY_LABELS, MANY_PICKS = 50_000, 2_000, 200


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", choices=["picks", "training", "speed"], help="`picks` trains no arm.")
    parser.add_argument("--keep", type=Path, help="Keep the clips, start model and proposals here, to use again.")
    options = parser.parse_args()
    if not (options.weights or "THERMDATA_TEST_DATA" in os.environ):
        parser.error("set THERMDATA_TEST_DATA, or give --weights")
    weights = options.weights or Path(os.environ["THERMDATA_TEST_DATA"], "weights/yolo11n-pose.pt")
    with tempfile.TemporaryDirectory() as temporary:
        scratch, kept = Path(temporary), options.keep or Path(temporary)
        start = start_model(kept / "start", weights)
        if options.only != "speed":
            compare(kept, scratch, start, options.seeds, train=options.only != "picks")
        if options.only in (None, "speed"):
            time_many(*pool(kept, options.seeds[0], start), scratch / "many")


def compare(kept, scratch, start, seeds, *, train):
    results = {arm: [] for arm in ARMS}
    for seed in seeds:
        original, truth = pool(kept, seed, start)
        frames = list(original.frames.find(split="train"))
        hard = {frame.id for frame in frames if (truth[frame.recording, frame.index][1] >= HARD_TILT).any()}
        on_hard, on_others, people = oks(original, start, truth)
        print(f"\nSeed {seed}: {len(hard)} of {len(frames)} frames are hard, and {people} test people.")
        rank_by_uncertainty(original, frames, truth)
        print(f"{'Arm':10} {'Labels':>6} {'Hard':>5} {'Hard OKS':>9} {'Other OKS':>10}")
        print(f"{'start':10} {0:6} {0:5} {on_hard:9.3f} {on_others:10.3f}", flush=True)
        for name, labels in ARMS:
            project = Project.open(shutil.copytree(original.folder, scratch / f"{seed} {name} {labels}"))
            picked = pick(project, name, labels, seed)
            assert len(picked) == labels
            figures = np.nan, np.nan
            if train:
                label(project, picked, truth)
                epochs = STEPS * BATCH // labels
                run = thermdata.retrain(project, model=start, epochs=epochs, imgsz=IMGSZ, batch=BATCH, seed=seed)
                figures = oks(project, run.name, truth)[:2]
            results[name, labels].append((sum(frame.id in hard for frame in picked), *figures))
            print("{:10} {:6} {:5} {:9.3f} {:10.3f}".format(name, labels, *results[name, labels][-1]), flush=True)
            shutil.rmtree(project.folder)
    print(f"\nMean and standard deviation over {len(seeds)} seeds: hard frames picked, hard OKS, other OKS")
    means = {arm: np.mean(rows, axis=0) for arm, rows in results.items()}
    for arm, rows in results.items():
        spreads = np.std(rows, axis=0, ddof=len(rows) > 1)
        print("{:10} {:6}".format(*arm), *map("{:9.3f} ± {:.3f}".format, means[arm], spreads))
    if train:
        met = means["select", FEW][1] >= max(means[name, 2 * FEW][1] for name in ("every nth", "random"))
        print(f"The same hard OKS from half the labels: {'met' if met else 'MISSED'}")


def rank_by_uncertainty(project, frames, truth):
    doubt = uncertainties(project, frames)
    ranked = sorted(frames, key=lambda frame: -doubt[frame.id].value)
    pairs = ((truth[f.recording, f.index][0], project.proposals[f.proposal_id].predictions) for f in ranked)
    fifths = np.array_split(np.array([score_frame(*pair).oks for pair in pairs], float), 5)
    print("True OKS by fifth of the pool, the most uncertain first:", *(f"{np.nanmean(one):.3f}" for one in fifths))


def pick(project, arm, labels, seed):
    if arm == "select":
        return [project.frames[one.frame] for one in thermdata.select(project, labels, seed=seed).frames]
    frames, rng = list(project.frames.find(split="train")), random.Random(seed)
    if arm == "random":
        return rng.sample(frames, labels)
    first = rng.random()
    return [frames[int((first + number) * len(frames) / labels)] for number in range(labels)]


def oks(project, weights, truth):
    """The mean over the test split's hard people and over its others, and how many are hard."""
    thermdata.score(project, weights=weights, split="test")
    scorer, frames = Scorer(project, find_model(project, weights)[0]), list(project.frames.find(split="test"))
    scores = np.concatenate([scorer.score(project.labels[frame.accepted_id]).person_oks for frame in frames])
    hard = np.concatenate([truth[frame.recording, frame.index][1] for frame in frames]) >= HARD_TILT
    return np.nanmean(scores[hard]), np.nanmean(scores[~hard]), int(hard.sum())


def start_model(folder, weights):
    if not (folder / "start.pt").exists():
        shutil.rmtree(folder, ignore_errors=True)
        project = Project.create(folder)
        truth = add_clips(project, "train", {100 + number: EASY for number in range(60)}, every=60)
        label(project, project.frames.find(), truth)
        run = thermdata.retrain(project, model=weights, epochs=10, imgsz=IMGSZ, batch=BATCH)
        shutil.copyfile(run.weights, folder / "start.pt")
    return folder / "start.pt"


def pool(kept, seed, start):
    project, truth = simulate(kept, seed)
    thermdata.propose_people(project, weights=start)
    thermdata.measure_uncertainty(project)
    return project, truth


def simulate(kept, seed):
    """A project with a pool and the labelled test clips, and each frame's true people and tilts."""
    folder = kept / f"pool-{seed}"
    if not (folder / "truth").exists():
        shutil.rmtree(folder, ignore_errors=True)
        project = Project.create(folder)
        truth = add_clips(project, "test", {500 + number: ("walk", "crouch", "lie") for number in range(40)}, every=30)
        label(project, project.frames.find(), truth)
        clips = {1000 * (seed + 1) + number: EASY if number % HARD_ONE_IN else HARD for number in range(POOL_CLIPS)}
        truth |= add_clips(project, "train", clips, every=EVERY)
        (folder / "truth").write_bytes(pickle.dumps(truth))
    return Project.open(folder), pickle.loads((folder / "truth").read_bytes())


def add_clips(project, split, activities_by_seed, *, every):
    """Only the frames that ingest would keep are rendered, as a slow video with their true times."""
    truth = {}

    def write(seed):
        clip = Clip(seed, activities=activities_by_seed[seed])
        with av.open(f"{videos}/{seed}.mp4", "w") as container:
            stream = container.add_stream("libx264", Fraction(FPS, every), options={"crf": "18", "preset": "ultrafast"})
            stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
            for index, frame in enumerate(map(clip.frame, range(0, len(clip), every))):
                truth[str(seed), index] = frame.people, frame.tilt
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "gray")))
            container.mux(stream.encode())

    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as videos, ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(write, activities_by_seed))
        thermdata.ingest(project, [videos], every=1)
    added = [frame.id for frame in project.frames.find() if (frame.recording, frame.index) in truth]
    project.frames.set_splits(added, split)
    return truth


def label(project, frames, truth):
    with project.transaction():
        for frame in frames:
            people = truth[frame.recording.split()[0], frame.index][0]
            how = {"action": Action.ACCEPT, "author": "simulator", "base": None, "mode": Mode.IMPORT}
            project.labels.save(Edit(frame_id=frame.id, people=people, **how))


def time_many(original, truth, folder):
    """The pool over and over. Each copy has image files of its own, so none is known for a copy without reading it."""
    project = Project.create(folder)
    model, frames = project.models.register("start", "start", None), list(original.frames.find(split="train"))
    series = original.series.read(frames)
    rows, sources = {frame_id: row for row, frame_id in enumerate(series.ids)}, {}
    with project.transaction():
        for number in range(MANY_FRAMES):
            copy, frame = number // len(frames), frames[number % len(frames)]
            if (name := f"{frame.recording} {copy}") not in sources:
                recording = project.recordings.add(name, kind="video", group=None, tone="{}")
                sources[name] = recording.id, project.recordings.add_source(recording.id, name=name, file=name)
            image = f"{frame.image[:2]}{copy}-{frame.image}"
            project.frames.path(image).parent.mkdir(parents=True, exist_ok=True)
            project.frames.path(image).symlink_to(original.frames.path(frame.image))
            where = {"index": frame.index, "timestamp": frame.timestamp, "size": (WIDTH, HEIGHT), "split": "train"}
            added = project.frames.add(*sources[name], image=image, **where)
            proposed, flipped = (batch[rows[frame.id]] for batch in (series.proposed, series.flipped))
            project.proposals.add(model.id, [(added, proposed)])
            project.scores.add_predictions(model.id, [(added, proposed)])
            project.proposals.add_flips([(project.frames[added].proposal_id, flipped)])
    everything = list(project.frames.find())
    label(project, everything[: MANY_LABELS * 25 : 25], truth)
    project.scores.set_report(model.id, {})

    began = time.perf_counter()
    uncertainties(project, everything[:10_000])
    print(f"\nUncertainty of 10,000 frames: {time.perf_counter() - began:.2f} s")
    print(f"thermdata select {MANY_PICKS} on {MANY_FRAMES:,} frames with {MANY_LABELS:,} labelled, whole process:")
    for _ in range(3):
        began, before = time.perf_counter(), os.times()
        command = [sys.executable, "-m", "thermdata", "select", str(MANY_PICKS), "--project", folder]
        said = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[0]
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        print(f"  {time.perf_counter() - began:.1f} s, {cpu:.1f} s of CPU. {said}")


if __name__ == "__main__":
    main()
