from unittest.mock import Mock

import pytest
import torch
from ultralytics.cfg import get_cfg

from tests.train.test_losses import batch_of
from tests.train.test_shortcuts import IN_THE_CORNERS
from thermdata.train import Loss, models
from thermdata.train.cuda_graph import CudaGraphStep, DenseAssigner
from thermdata.train.losses import PoseLoss, Targets


def model_from(weights, device, frozen):
    model = models.starting_model(weights).to(device).train()
    model.args = get_cfg()
    model.criterion = PoseLoss(model, Loss.parse("oks+l1"))
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train(not frozen)
    return model


def test_dense_assignment_and_spare_room_leave_the_loss_as_it_is(small_weights):
    model = model_from(small_weights, "cpu", frozen=True)
    tiny, overlapping = (1, 0, (0.2, 0.2, 0.05, 0.08), True), (1, 0, (0.6, 0.6, 0.6, 0.7), True)
    batch = batch_of(*IN_THE_CORNERS, tiny, overlapping)
    images = torch.rand(3, 3, 96, 128, generator=torch.Generator().manual_seed(0))
    expected, _ = model.criterion(model(images[:2]), batch)
    model.criterion.assigner = DenseAssigner(model.criterion.assigner)
    actual, _ = model.criterion.compute(model(images), Targets.of(batch, 2, shape=(3, 7)))
    assert expected.all()
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


def test_the_dense_assigners_methods_are_still_the_ones_that_ultralytics_calls(small_weights):
    model = model_from(small_weights, "cpu", frozen=True)
    assigner = model.criterion.assigner = DenseAssigner(model.criterion.assigner)
    spies = {name: Mock(wraps=getattr(assigner, name)) for name in ("select_candidates_in_gts", "get_box_metrics")}
    vars(assigner).update(spies)
    model.criterion(model(torch.zeros(2, 3, 96, 128)), batch_of(*IN_THE_CORNERS))
    assert all(spy.called for spy in spies.values())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize(("room", "frozen"), [(2, False), (2, True), (3, True)], ids=["learning", "frozen", "short"])
def test_replayed_steps_equal_plain_ones(small_weights, monkeypatch, room, frozen):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    plain, quick = (model_from(small_weights, "cuda", frozen) for _ in range(2))
    quick.loss = CudaGraphStep(quick, (room, 4, 96, 128), torch.float32, torch.amp.GradScaler(enabled=False))
    torch.manual_seed(0)
    for rows in (IN_THE_CORNERS, IN_THE_CORNERS[1:]):
        batch = {key: value.cuda() for key, value in batch_of(*rows).items()}
        batch["img"] = torch.rand(2, 3, 96, 128, device="cuda")
        for model in (plain, quick):
            model.zero_grad()
            model(batch)[0].sum().backward()
        for (name, expected), actual in zip(plain.named_parameters(), quick.parameters(), strict=True):
            if expected.grad is not None:
                assert (actual.grad - expected.grad).norm() <= 1e-2 * expected.grad.norm() + 1e-2, name
        torch.testing.assert_close(quick.state_dict(), plain.state_dict(), rtol=1e-3, atol=1e-3)
        for model in (plain, quick):
            model.model[0].conv.weight.data *= 1.1  # A replay must see a step's new weights.
