"""Two speed-ups for fine-tuning with frozen batch norm. Neither changes the outputs or the gradients.

Only `forward` of single layers is replaced, as Ultralytics' own `fuse` does. The parameters stay as they are.
"""

from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad
from ultralytics.nn.modules import Conv

_REACH = 2
"""A head's branch is two 3×3 convolutions and a 1×1, so a cell's output depends on the cells this far around it."""
_WINDOWS_AT_A_TIME = 32
"""oneDNN compiles a kernel for each shape, so the number of windows is rounded up to a multiple of this."""


def fold_batch_norm(model: Any) -> None:
    for layer in model.modules():
        if isinstance(layer, Conv):
            layer.forward = MethodType(_folded, layer)


def use_sparse_head_gradients(model: Any) -> None:
    """Backpropagate through the box and joint branches only where needed. Shapes vary, so it is for a CPU only."""
    head = model.model[-1]
    for branch in (*head.cv2, *head.cv4):
        branch.forward = MethodType(_with_sparse_gradient, branch)


def _folded(layer: Any, features: Tensor) -> Tensor:
    """Apply frozen batch norm, a scale and a shift, to the filters instead of the far larger features."""
    conv, norm = layer.conv, layer.bn
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    filters, bias = conv.weight * scale.view(-1, 1, 1, 1), norm.bias - norm.running_mean * scale
    output: Tensor = layer.act(conv2d(features, filters, bias, conv.stride, conv.padding, conv.dilation, conv.groups))
    return output


def _with_sparse_gradient(branch: nn.Sequential, features: Tensor) -> Any:
    return _SparseGradient.apply(features, branch)


class _SparseGradient(torch.autograd.Function):
    """A backward pass over just the cells that have a gradient: about ten a person, of thousands."""

    @staticmethod
    def forward(context: Any, features: Tensor, branch: nn.Sequential) -> Any:
        context.branch, context.autocast = branch, torch.is_autocast_enabled("cpu")
        context.save_for_backward(features)
        return nn.Sequential.forward(branch, features)  # type: ignore[no-untyped-call]

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        [features], [gradient], (first, second, last) = context.saved_tensors, gradients, context.branch
        _, _, height, width = features.shape
        cells = gradient.any(dim=1).nonzero()
        count = len(cells)
        image, row, column = pad(cells, (0, 0, 0, -count % _WINDOWS_AT_A_TIME or _WINDOWS_AT_A_TIME)).T[..., None, None]
        steps = torch.arange(-_REACH, _REACH + 1)
        rows, columns = row + steps[:, None], column + steps
        inside = ((rows >= 0) & (rows < height) & (columns >= 0) & (columns < width))[:, None]
        places = image, rows.clamp(0, height - 1), columns.clamp(0, width - 1)
        windows = features.detach().permute(0, 2, 3, 1)[places].requires_grad_()
        with torch.enable_grad(), torch.autocast("cpu", enabled=context.autocast):
            output = last(second(first(windows.permute(0, 3, 1, 2) * inside) * inside))[:count, :, _REACH, _REACH]
        output.backward(gradient.permute(0, 2, 3, 1)[tuple(cells.T)])  # This reaches the branch's parameters too.
        total = torch.zeros_like(features)
        total.permute(0, 2, 3, 1).index_put_(places, windows.grad, accumulate=True)
        return total, None
