import pytest
import torch

from thermdata.train import models
from thermdata.train.labelling.loss import LabellingLoss


@pytest.fixture(scope="module")
def pull():
    """How hard a wrist is pulled back when it is off by a share of a drag."""
    loss = LabellingLoss(models.starting_model("yolov8n-pose.yaml"))

    def gradient(drags, weight=1, loose=0):
        offsets, actual = torch.zeros(1, 17, 2), torch.zeros(1, 17, 5)
        offsets[0, 9, 0], actual[0, 9] = drags * 0.57 * 0.124 * 53**0.5, torch.tensor([0, 0, weight, 1, loose])
        terms = loss.joint_terms(offsets.requires_grad_(), actual[..., 0], actual, torch.tensor([[100]]), torch.ones(1))
        return float(torch.autograd.grad(terms[0], offsets)[0].abs().sum())

    return gradient


def test_an_untouched_joint_is_hardly_pulled_until_it_would_need_a_drag(pull):
    assert pull(0.5, loose=1) == pytest.approx(0.1 * pull(0.5))
    assert pull(1.5, loose=1) > pull(1.5)


def test_a_joint_that_is_far_off_is_still_pulled_by_its_weight(pull):
    assert pull(10) > 0.1 * pull(1)
    assert pull(1, weight=0.3) == pytest.approx(0.3 * pull(1))
