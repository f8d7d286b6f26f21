from copy import deepcopy

import pytest
import torch
from ultralytics.cfg import get_cfg

from tests.train.test_losses import batch_of
from thermdata.train import Loss, models
from thermdata.train.losses import PoseLoss
from thermdata.train.shortcuts import fold_batch_norm, use_sparse_head_gradients

IN_THE_CORNERS = (0, 0, (0.15, 0.2, 0.3, 0.4), True), (1, 0, (0.7, 0.6, 0.6, 0.8), True)


@pytest.mark.parametrize("rows", [IN_THE_CORNERS, [(0, 0, (0.5, 0.5, 0.4, 0.4), False)]], ids=["posed", "box alone"])
def test_the_loss_and_every_gradient_equal_those_of_the_plain_model(small_weights, rows):
    plain = models.starting_model(small_weights).train()
    plain.args = get_cfg()
    for layer in plain.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.eval()
    quick = deepcopy(plain)
    fold_batch_norm(quick)
    use_sparse_head_gradients(quick)
    batch = batch_of(*rows) | {"img": torch.rand(2, 3, 96, 128, generator=torch.Generator().manual_seed(0))}
    losses = []
    for model in (plain, quick):
        losses.append(PoseLoss(model, Loss.parse("oks+l1"))(model(batch["img"]), batch)[0].sum())
        losses[-1].backward()

    assert losses[1].item() == pytest.approx(losses[0].item(), rel=1e-4)
    assert sum(parameter.grad.norm() for parameter in plain.parameters() if parameter.grad is not None) > 1
    for (name, expected), actual in zip(plain.named_parameters(), quick.parameters(), strict=True):
        if expected.grad is not None:
            assert (actual.grad - expected.grad).norm() <= 2e-3 * expected.grad.norm() + 1e-3, name
