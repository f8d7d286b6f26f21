"""A project with one frame of each kind, and a look into its index."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata.pose.skeleton import ABSENT, MIRROR, OCCLUDED
from thermdata.support.progress import silent
from thermdata.workflows.browsing.database import connected

GOOD, OFF, HIDDEN, BACK, MISSED, FALSE, PROPOSED, BLIND = range(1, 9)


def fill(project):
    add_recording(project, "hall", 8, split="train")
    project.frames.set_splits([BLIND], "test", blind=[BLIND])
    one, two = standing(200), standing(200, 450)
    hidden = replace(one, visibility=one.visibility.copy())
    hidden.visibility[0, [13, 16]] = OCCLUDED, ABSENT
    back = replace(one, joints=one.joints[:, MIRROR])
    wrist_off = np.zeros((17, 2))
    wrist_off[9] = 80
    pairs = {
        GOOD: (one, predicted(one)),
        OFF: (one, predicted(one, wrist_off + 8)),
        HIDDEN: (hidden, predicted(one, 3)),
        BACK: (back, predicted(back, 5)),
        MISSED: (two, predicted(one)),
        FALSE: (one, predicted(two, 1)),
    }
    for frame_id, (people, _) in pairs.items():
        label(project, frame_id, people)
    add_proposals(project, [PROPOSED, BLIND], predicted(back))
    add_scores(project, "model.pt", {frame_id: found for frame_id, (_, found) in pairs.items()})
    return project


def add_scores(project, name, by_frame):
    model = project.models.register(name, name, name)
    project.scores.add_predictions(model.id, by_frame.items())
    project.scores.set_report(model.id, {})
    return model


@contextmanager
def samples_of(project):
    with connected(project, silent) as database:
        description = database.mongo.datasets.find_one({"name": database.index(project).name})
        yield database.mongo[description["sample_collection_name"]]


def indexed(project):
    with samples_of(project) as samples:
        return {sample["frame"]: sample for sample in samples.find()}
