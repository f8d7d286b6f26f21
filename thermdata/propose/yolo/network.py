"""A pose checkpoint with a sparse head, which gives the same answers sooner.

Nearly a third of a nano model's time goes on a box and joints for each of its thousands of grid cells, though
only the few cells that score as a person are used. Here those branches run on just these cells.
"""

from math import ceil
from typing import Any

import torch
from torch import Tensor, nn

from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.propose.yolo.decode import Layout

_LUMA = torch.tensor([0.299, 0.587, 0.114]).view(1, 3, 1, 1)


class Network(nn.Module):
    def __init__(self, model: Any) -> None:
        """Takes over an Ultralytics `PoseModel`, which is changed."""
        super().__init__()
        head = model.model[-1]
        head.end2end = False  # As YOLO.predict does; a head that has only its NMS-free half keeps it.
        model.fuse(verbose=False).requires_grad_(False)
        _take_bytes(next(module for module in model.modules() if isinstance(module, nn.Conv2d)))

        branches = head.one2one if head.end2end else head.one2many
        joint_layers, yolo26 = branches["pose_head"], "kpts_head" in branches
        if yolo26:
            joint_layers = [[*layers, last] for layers, last in zip(joint_layers, branches["kpts_head"], strict=True)]
        self.body, self.levels, self.bins = model.model[:-1], head.f, head.reg_max
        self.scores = branches["cls_head"]
        self.sides = nn.ModuleList(_SparseBranch(*layers) for layers in branches["box_head"])
        self.joints = nn.ModuleList(_SparseBranch(*layers) for layers in joint_layers)

        strides = [int(stride) for stride in head.stride]
        image_size = ceil(torch.tensor(model.args["imgsz"]).max().item() / max(strides)) * max(strides)
        joint_gain, joint_origin = (1, 0.5) if yolo26 else (2, 0)
        self.layout = Layout(image_size, strides, joint_gain, joint_origin, model.yaml.get("labelling", False))
        self.eval()

    def forward(self, canvases: Tensor, lowest_logit: Tensor) -> tuple[Tensor, ...]:
        """From (b, h, w, 3) uint8 RGB: each candidate's canvas, (n,), then the fields of `Candidates`."""
        found = []
        for level, features in enumerate(self._features(canvases)):
            logits = self.scores[level](features).amax(dim=1)
            canvas, row, column = (logits > lowest_logit).nonzero().unbind(dim=1)
            patches, inside = _surroundings(features, canvas, row, column)
            found.append(
                (
                    canvas,
                    torch.stack([row * 0 + level, row, column], dim=1),
                    logits.flatten()[(canvas * logits.shape[1] + row) * logits.shape[2] + column],
                    self.sides[level](patches, inside).reshape(-1, 4, self.bins),
                    self.joints[level](patches, inside).reshape(-1, JOINT_COUNT, 3),
                )
            )
        return tuple(torch.cat(parts) for parts in zip(*found, strict=True))

    def _features(self, canvases: Tensor) -> list[Tensor]:
        outputs = [canvases.permute(0, 3, 1, 2).float()]

        def output_of(layer: int) -> Tensor:
            return outputs[layer if layer < 0 else layer + 1]

        for layer in self.body:
            outputs.append(layer(output_of(layer.f) if isinstance(layer.f, int) else list(map(output_of, layer.f))))
        return list(map(output_of, self.levels))


class _SparseBranch(nn.Module):
    """Two 3×3 convolutions and a 1×1, evaluated at single cells."""

    def __init__(self, first: Any, second: Any, last: nn.Conv2d) -> None:
        super().__init__()
        self.first = nn.Sequential(_as_linear(first.conv), first.act)
        self.rest = nn.Sequential(_as_linear(second.conv), second.act, _as_linear(last))
        self.width = 9 * second.conv.in_channels

    def forward(self, patches: Tensor, inside: Tensor) -> Tensor:
        output: Tensor = self.rest((self.first(patches) * inside).reshape(-1, self.width))
        return output


def _surroundings(features: Tensor, canvas: Tensor, row: Tensor, column: Tensor) -> tuple[Tensor, Tensor]:
    """The 3×3 patches around the 9 neighbours of n cells, (9n, 9c), and which neighbours are on the grid, (9n, 1)."""
    _, channels, height, width = features.shape
    step = torch.arange(9, device=features.device)
    down, across = step // 3 - 1, step % 3 - 1
    rows = row[:, None, None] + (down[:, None] + down)
    columns = column[:, None, None] + (across[:, None] + across)
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    places = ((canvas[:, None, None] * height + rows) * width + columns) * inside
    values = features.permute(0, 2, 3, 1).reshape(-1, channels).index_select(0, places.flatten())
    patches = values * inside.reshape(-1, 1)  # Convolutions pad with zeros.
    return patches.reshape(-1, 9 * channels), inside[:, :, 4].reshape(-1, 1)


def _as_linear(convolution: nn.Conv2d) -> nn.Linear:
    """The same weights, for one patch flattened as (row, column, channel)."""
    weight = convolution.weight.permute(0, 2, 3, 1).flatten(1)
    linear = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    linear.load_state_dict({"weight": weight, "bias": convolution.bias}, assign=True)
    return linear


def _take_bytes(first: nn.Conv2d) -> None:
    """Make the first convolution take RGB from 0 to 255, even if it was trained on one channel."""
    first.weight.data = first.weight * (_LUMA if first.in_channels == 1 else 1) / 255
