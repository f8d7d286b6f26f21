from pathlib import Path

import numpy as np
import torch
from ultralytics.cfg import get_cfg

from harness.projects import predicted, standing
from thermdata.pose import People, Predictions
from thermdata.train import Loss, models
from thermdata.train.losses import UNKNOWN, PoseLoss
from thermdata.train.snapshot import Example
from thermdata.train.teacher import pseudo_labels


def frames(*recordings):
    return [Example(Path(str(n)), "", 640, 512, People.of(), {"recording": one}) for n, one in enumerate(recordings)]


def test_faint_people_and_those_of_nearby_frames_are_ignored_and_doubted_joints_are_left_out():
    first = Predictions.joined([predicted(standing(100)), predicted(standing(300), score=0.2)])
    first.confidence[0, :5] = 0.1
    found = [first, predicted(standing(500)), Predictions.of(), predicted(standing(300))]
    labels = {frame.path.name: people for frame, people in pseudo_labels(frames(1, 1, 1, 2), found)}

    assert list(labels) == ["0", "1", "3"]
    assert labels["0"].crowd.tolist() == [False, True, True]
    assert np.array_equal(labels["0"].boxes, standing(100, 300, 500).boxes)
    assert labels["0"].labelled[0].tolist() == [False] * 5 + [True] * 12
    assert labels["3"].crowd.tolist() == [False]


def test_a_joint_that_the_teacher_doubted_teaches_nothing(small_weights):
    model = models.starting_model(small_weights)
    model.args = get_cfg()
    offsets, logits = torch.ones(1, 17, 2, requires_grad=True), torch.zeros(1, 17, requires_grad=True)
    actual = torch.zeros(1, 17, 3)
    actual[0, :2, 2] = torch.tensor([2, UNKNOWN])
    sum(PoseLoss(model, Loss(l1=1)).joint_terms(offsets, logits, actual, torch.ones(1, 1), torch.ones(1))).backward()
    assert offsets.grad[0, :3, 0].sign().tolist() == [1, 0, 0]
    assert logits.grad[0, :3].sign().tolist() == [-1, 0, 1]
