"""Muon (Jordan et al., 2024), which trains convolutions from scratch in far fewer steps than AdamW.

torch's takes no convolutions, and Ultralytics' computes in bfloat16 even on CPUs that have to emulate it.
"""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_POLYNOMIAL = 3.4445, -4.775, 2.0315
_ITERATIONS = 3


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are all pushed towards 1, so that rare directions are learnt too."""

    def __init__(self, filters: list[torch.nn.Parameter], lr: float, precision: torch.dtype) -> None:
        super().__init__(filters, {"lr": lr})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for filters in group["params"]:
            if filters.grad is None:
                continue
            if not (state := self.state[filters]):
                state["momentum"] = torch.zeros_like(filters)
            direction = filters.grad.lerp(state["momentum"].lerp_(filters.grad, 1 - _MOMENTUM), _MOMENTUM)
            direction = direction.permute(0, 2, 3, 1)  # As it lies in memory, so nothing is copied.
            step = self._orthogonal(direction.flatten(1)).view(direction.shape)
            filters.permute(0, 2, 3, 1).sub_(step, alpha=group["lr"])

    def _orthogonal(self, matrix: Tensor) -> Tensor:
        """Newton-Schulz iteration."""
        a, b, c = _POLYNOMIAL
        matrix = (matrix / (matrix.norm() + 1e-12)).to(self._precision)
        for _ in range(_ITERATIONS):
            gram = matrix @ matrix.T
            matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
        return matrix
