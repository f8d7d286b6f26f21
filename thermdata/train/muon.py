"""Muon (Jordan et al., 2024), which trains convolutions from scratch in far fewer steps than AdamW.

torch's takes no convolutions, and Ultralytics' computes in bfloat16 even on CPUs that have to emulate it.
"""

from typing import Any

import torch
from torch import Tensor
from ultralytics.nn.modules import Conv

_MOMENTUM = 0.9
_POLYNOMIAL = 3.4445, -4.775, 2.0315
_ITERATIONS = 3


class MuonAdamW(torch.optim.AdamW):
    """Muon, which orthogonalises the momentum, for hidden convolutions; AdamW for all other parameters."""

    def __init__(
        self,
        model: Any,
        lr: float,
        precision: torch.dtype,
        *,
        relative: float | None = None,
        weight_decay: float = 0.01,
    ) -> None:
        """`relative` is Muon's rate as a share of each filter's own size, for filters that are trained already."""
        # Neither the first layer nor the outputs, which are plain `nn.Conv2d`, are hidden.
        filters = [layer.conv.weight for layer in model.modules() if isinstance(layer, Conv)][1:]
        hidden = set(filters)
        rest = [parameter for parameter in model.parameters() if parameter.requires_grad and parameter not in hidden]
        # A fused optimiser must itself skip a float16 step that overflowed, which Muon's part doesn't do.
        fused = precision != torch.float16
        groups: list[dict[str, Any]] = [
            {"params": rest},
            {"params": filters, "lr": relative or 2 * lr, "weight_decay": 0},
        ]
        super().__init__(groups, lr, (0.9, 0.99), weight_decay=weight_decay, fused=fused)
        self._precision = precision
        self._scales = {one: _orthogonal_scale(one.detach()) if relative else 1 for one in filters}

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[1]
        for filters in group["params"]:
            if filters.grad is None:
                continue
            if not (state := self.state[filters]):
                state.update(momentum=torch.zeros_like(filters), step=torch.zeros(()))  # AdamW expects a step.
            direction = filters.grad.lerp(state["momentum"].lerp_(filters.grad, 1 - _MOMENTUM), _MOMENTUM)
            direction = direction.permute(0, 2, 3, 1)  # As it lies in memory, so nothing is copied.
            step = self._orthogonal(direction.flatten(1)).view(direction.shape)
            filters.permute(0, 2, 3, 1).sub_(step, alpha=group["lr"] * self._scales[filters])
            filters.grad = None  # So AdamW passes over it.
        return super().step(closure)

    def _orthogonal(self, matrix: Tensor) -> Tensor:
        """Push the singular values towards 1, by Newton-Schulz iteration."""
        a, b, c = _POLYNOMIAL
        matrix = (matrix / (matrix.norm() + 1e-12)).to(self._precision)
        for _ in range(_ITERATIONS):
            gram = matrix @ matrix.T
            matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
        return matrix


def _orthogonal_scale(filters: Tensor) -> float:
    """The factor that gives an orthogonal matrix of the filters' shape their root mean square."""
    return float(filters.square().mean().sqrt() * max(filters.flatten(1).shape) ** 0.5)
