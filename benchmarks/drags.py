"""How many corrections proposals need on real thermal video, beside `YOLO.predict` and `YOLO.track`.

    THERMDATA_TEST_DATA=DIR python benchmarks/drags.py alone | turned | dense CLIP [--no-learning]

All use the same weights, and the thermal reference with its own judge (see harness/judging.py). A drag is a labelled
body joint that is proposed with KS < 0.85; every joint of a missed person counts.

alone   The proposals with no labels. `thorough` and `YOLO.predict` see only the reference's frames, so `thorough`'s
        identities go back to those of `fast`. `YOLO.track` is BoT-SORT on every kept frame.
turned  The people found in the reference's frames, upright and turned by 90°.
dense   A simulated annotator with 1.5 px of jitter labels a dense run from no labels, helped as in the app: frames
        ahead are proposed anew, labels are carried over, and the project learns whenever that is due. A round that is
        due is taken to last for one more frame.
"""

import argparse
import sys
import tempfile
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import thermdata
from harness import judging
from harness.judging import DENSE, HELD_OUT, TUNING, WEIGHTS, frames_of, proposed, report, yolo_predict
from harness.projects import label
from thermdata.media import load_image
from thermdata.propose import TTAPredictor, Yolo
from thermdata.propose.views import View, size_of
from thermdata.store import Method
from thermdata.store.proposals import Options
from thermdata.workflows.labelling.annotate import open_frame
from thermdata.workflows.learning.status import is_learning_due
from thermdata.workflows.proposing.carry import carry_over
from thermdata.workflows.proposing.improving import improvement
from thermdata.workflows.proposing.models import find_model, weights_of
from thermdata.workflows.proposing.proposer import Proposer


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["alone", "turned", "dense"])
    parser.add_argument("clip", nargs="?", choices=list(DENSE), default="0114_1609")
    parser.add_argument("--no-learning", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = thermdata.Project.create(scratch)
        thermdata.ingest(project, map(judging.video, [options.clip] if options.part == "dense" else TUNING + HELD_OUT))
        project.frames.set_splits([frame.id for frame in project.frames.find()], "train")  # So that none is blind.
        if options.part == "dense":
            dense(project, options.clip, learning=not options.no_learning)
        else:
            {"alone": alone, "turned": turned}[options.part](project)


def alone(project):
    frames = frames_of(project)
    report("YOLO.predict", dict(zip(frames, yolo_predict(images(project, frames.values())), strict=True)))
    tracked = {}
    for source, group in groupby(project.frames.find(), lambda frame: frame.source):
        last = max(index for name, index in frames if name == source)
        kept = {(source, frame.index): frame for frame in group if frame.index <= last}
        tracked |= zip(
            kept, yolo_predict(images(project, kept.values()), track=True, tracker="botsort.yaml"), strict=True
        )
    report("YOLO.track", tracked)
    thermdata.propose_people(project, weights=WEIGHTS)
    report("fast", proposed(project))
    proposer = Proposer(project, find_model(project, WEIGHTS)[0].id, WEIGHTS)
    for frame in frames.values():
        proposer.propose([frame], Method.THOROUGH, Options())
    report("thorough", proposed(project))


def turned(project):
    frames, tta = frames_of(project), TTAPredictor(Yolo(WEIGHTS))
    upright = list(images(project, frames.values()))
    for name, find in {"YOLO.predict": yolo_predict, "thorough": lambda some: map(tta.people, some)}.items():
        report(f"{name}, upright", dict(zip(frames, find(upright), strict=True)))
        views = [View.whole(size_of(image), turn=(90, -90)[row % 2]) for row, image in enumerate(upright)]
        found = map(View.undo, views, find(map(View.draw, views, upright)))
        report(f"{name}, turned", dict(zip(frames, found, strict=True)))


def dense(project, clip, learning):
    run = {key: frame for key, frame in frames_of(project).items() if key[1] in DENSE[clip]}
    report("YOLO.predict", dict(zip(run, yolo_predict(images(project, run.values())), strict=True)))
    thermdata.propose_people(project, weights=WEIGHTS)
    proposer = lru_cache(1)(lambda model: Proposer(project, model.id, weights_of(project, model)))
    shown, random, last = {}, np.random.default_rng(0), None
    if learning:
        thermdata.learn(project)
    for key, frame in run.items():
        if better := improvement(project, project.frames[frame.id]):
            proposer(better.model).propose([frame], better.method, better.options)
        if last:
            next(carry_over(project, last.id), None)
        if learning and is_learning_due(project):
            thermdata.learn(project)
        view = open_frame(project, frame.id, annotator="simulated")
        people, provenance = judging.corrected(key, view, random)
        label(project, frame.id, people, author="simulated", provenance=provenance)
        shown[key], last = view.people, frame
    halves = list(shown.items())[: len(shown) // 2], list(shown.items())[len(shown) // 2 :]
    for name, part in zip(("annotator, first half", "annotator, second half"), halves, strict=True):
        report(name, dict(part))
    report("annotator", shown)
    report("the model alone, as it was", {key: one for key, one in proposed(project).items() if key in run})


def images(project, frames):
    return (load_image(project.frames.path(frame.image)) for frame in frames)


if __name__ == "__main__":
    main()
