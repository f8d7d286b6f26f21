import math

import pytest
import torch
from ultralytics.cfg import get_cfg

from thermdata.train import Loss, models
from thermdata.train.losses import CROWD, PoseLoss

NOSE, LEFT_HIP = 0, 11

# One person has two labelled joints, off by (3, 4) and (0, -2); another has one, off by (-1, 0). Both areas are 400.
L1 = ((7 + 2) / 2 + 1) / 2
L2 = ((25 + 4) / 2 + 1) / 2
OKS = 1 - ((math.exp(-25 / 800 / 0.214**2) + math.exp(-4 / 800 / 0.052**2)) / 2 + math.exp(-1 / 800 / 0.052**2)) / 2


@pytest.fixture(scope="module")
def model():
    model = models.starting_model("yolov8n-pose.yaml")
    model.args = get_cfg()
    return model


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("oks", OKS),
        ("l1", 2.75),
        ("l2", 7.75),
        ("scaled_l1", 2.75 / 2),  # A tenth of the root of 400 is 2.
        ("oks+l1", 0.2 * OKS + 0.8 * L1),
        ("oks+l2", 0.2 * OKS + 0.8 * L2),
        ("0.5*oks+2*l1+0.1*l2", 0.5 * OKS + 2 * L1 + 0.1 * L2),
    ],
)
def test_values_worked_out_by_hand(model, name, expected):
    predicted, labelled = torch.full((2, 17, 2), 99.0), torch.zeros(2, 17, dtype=torch.bool)
    for person, joint, offset in [(0, LEFT_HIP, (3, 4)), (0, NOSE, (0, -2)), (1, NOSE, (-1, 0))]:
        predicted[person, joint], labelled[person, joint] = torch.tensor(offset), True
    loss = PoseLoss(model, Loss.parse(name))
    value = loss.position_loss(predicted, torch.zeros(2, 17, 2), labelled, torch.full((2, 1), 400.0))
    assert value.item() == pytest.approx(expected, rel=1e-5)


def batch_of(*rows):
    """Each row is an image's index, a class, a normalised centre and size, and whether there are joints."""
    random = torch.Generator().manual_seed(0)
    images, classes, boxes, posed = map(torch.tensor, zip(*rows, strict=True))
    joints = boxes[:, None, :2] + (torch.rand(len(rows), 17, 2, generator=random) - 0.5) * boxes[:, None, 2:]
    visibility = torch.arange(17)[:, None] % 3 * posed[:, None, None]
    keypoints = torch.cat([joints, visibility], 2)
    return {"batch_idx": images.float(), "cls": classes.float()[:, None], "bboxes": boxes, "keypoints": keypoints}


def compute(criterion, batch):
    """The five terms, and their sum's gradients, for a fixed output on two images of 128×96."""
    random = torch.Generator().manual_seed(1)
    grids = [torch.zeros(2, 1, 96 // stride, 128 // stride) for stride in (8, 16, 32)]
    output = {
        name: torch.randn(2, channels, 192 + 48 + 12, generator=random, requires_grad=True)
        for name, channels in {"boxes": 64, "scores": 1, "kpts": 51}.items()
    }
    terms, _ = criterion(output | {"feats": grids}, batch)
    gradients = torch.autograd.grad(terms.sum(), list(output.values()), materialize_grads=True)
    return terms.detach(), dict(zip(output, gradients, strict=True))


LEFT, RIGHT = (0.25, 0.5, 0.5, 1.0), (0.75, 0.5, 0.4, 0.8)


def test_oks_is_ultralytics_own_loss_in_value_and_gradient(model):
    batch = batch_of((0, 0, LEFT, True), (0, 0, RIGHT, True), (1, 0, RIGHT, True))
    ours, theirs = compute(PoseLoss(model, Loss(oks=1)), batch), compute(model.init_criterion(), batch)
    assert ours[0].all()
    torch.testing.assert_close(ours, theirs, rtol=1e-5, atol=1e-6)


def test_a_box_alone_teaches_the_box_and_nothing_about_joints(model):
    criterion = PoseLoss(model, Loss.parse("oks+l1"))
    posed, box_only = (0, 0, LEFT, True), (1, 0, RIGHT, False)
    terms, gradients = compute(criterion, batch_of(posed, box_only))
    assert gradients["boxes"][1].any()
    assert not gradients["kpts"][1].any()
    torch.testing.assert_close(terms[1:3], compute(criterion, batch_of(posed))[0][1:3])
    assert compute(criterion, batch_of(box_only))[0].isfinite().all()


@pytest.mark.parametrize("others", [[], [(1, 0, RIGHT, True)]])
def test_a_crowd_teaches_neither_presence_nor_absence(model, others):
    _, gradients = compute(PoseLoss(model, Loss(oks=1)), batch_of((0, CROWD, LEFT, False), *others))
    finest = gradients["scores"][:, 0, :192].view(2, 12, 16)
    assert not finest[0, :, :8].any()
    assert finest[0, :, 8:].all()
    assert finest[1].all()
    assert not gradients["boxes"][0].any()


def test_a_labelled_person_in_a_crowd_is_still_learnt(model):
    _, gradients = compute(
        PoseLoss(model, Loss(oks=1)), batch_of((0, CROWD, (0.5, 0.5, 1, 1), False), (0, 0, RIGHT, True))
    )
    assert 0 < gradients["scores"][0].count_nonzero() <= 10
    assert gradients["kpts"][0].any()
