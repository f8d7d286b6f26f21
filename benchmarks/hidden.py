"""Fits the prior for hidden joints on the simulator, and measures the product's on real images, with no learning.

    THERMDATA_TEST_DATA=FOLDER python benchmarks/hidden.py

The coefficients that it prints are `PRIOR` in thermdata/propose/hidden.py. The real images take no part in the fit.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import thermdata
from harness import judging
from thermdata.pose import Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import iou
from thermdata.pose.skeleton import BODY, OCCLUDED, SIGMAS, VISIBLE
from thermdata.propose.hidden import fit_hidden
from thermdata.simulate import Clip
from thermdata.store import LABELLED


def fit_prior():
    """On exact flags, with the joints moved as a model misplaces them. A confidence of 0.5 says nothing."""
    random, frames = np.random.default_rng(0), []
    for seed in range(2000, 2100):
        clip = Clip(seed, people=1 + seed % 4)
        for index in np.linspace(0, len(clip) - 1, 10, dtype=int):
            people = clip.frame(index).people
            errors = random.normal(0, 0.6, people.joints.shape) * SIGMAS[:, None] * np.sqrt(people.areas)[:, None, None]
            frames.append((Predictions.of(people.boxes, people.joints + errors, 0.5), people))
    return fit_hidden(frames, np.zeros(16))


def on_reference(folder):
    project = thermdata.Project.create(folder)
    thermdata.ingest(project, map(judging.video, judging.TUNING + judging.HELD_OUT))
    thermdata.propose_people(project, weights=judging.WEIGHTS)
    frames = judging.frames_of(project)
    judging.report("thermal reference", {key: _draft(project, frame) for key, frame in frames.items()})


def on_coco(folder):
    project, counts = thermdata.Project.create(folder), Counter()
    thermdata.import_labels(project, judging.DATA / "data/coco-people")
    thermdata.propose_people(project, weights=judging.WEIGHTS)
    frames = list(project.frames.find(states=LABELLED))
    for frame, label in zip(frames, project.labels.accepted(frames), strict=True):
        draft = _draft(project, frame)
        rows, columns = assign(iou(label.boxes[:, None], draft.boxes), 0.4)
        for name, flag in ("hidden", OCCLUDED), ("visible", VISIBLE):
            flagged = (draft.visibility[columns] == OCCLUDED)[(label.visibility[rows] == flag) & BODY]
            counts.update({name: len(flagged), f"{name} flagged": int(flagged.sum())})
    print("COCO's people", json.dumps(counts))


def _draft(project, frame):
    return project.proposals[frame.proposal_id].draft(frame)


if __name__ == "__main__":
    print("PRIOR =", tuple(np.round(fit_prior(), 2).tolist()))
    with tempfile.TemporaryDirectory() as temporary:
        on_reference(Path(temporary, "reference"))
        on_coco(Path(temporary, "coco"))
