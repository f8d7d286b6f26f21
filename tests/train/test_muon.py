import torch

from thermdata.train.muon import Muon


def test_steps_about_as_far_along_a_weak_direction_as_along_a_strong_one():
    filters = torch.nn.Parameter(torch.zeros(2, 3, 3, 3))
    filters.grad = torch.zeros_like(filters)
    filters.grad[0, 1, 0, 2], filters.grad[1, 2, 1, 0] = 20, -1
    Muon([filters], lr=0.1, precision=torch.float32).step()
    torch.testing.assert_close(filters.detach(), -0.1 * filters.grad.sign(), rtol=0.35, atol=0)
