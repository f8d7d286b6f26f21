import torch
from torch import nn
from ultralytics.nn.modules import Conv

from thermdata.train.muon import MuonAdamW


def test_a_hidden_filter_steps_as_far_in_a_rare_direction_as_in_a_common_one():
    model = nn.Sequential(Conv(3, 2), Conv(2, 2))
    first, hidden = (layer.conv.weight for layer in model)
    before = first.detach().clone(), hidden.detach().clone()
    first.grad, hidden.grad = torch.ones_like(first), torch.diag(torch.tensor([10.0, 1.0]))[..., None, None]
    MuonAdamW(model, 0.01, torch.float32).step()
    assert torch.allclose(before[0] - first, torch.tensor(0.01), atol=1e-3)
    steps = (before[1] - hidden).squeeze().diag() / 0.02
    assert ((steps > 0.6) & (steps < 1.3)).all()
