"""A training step's forward pass, loss and backward pass, captured as a CUDA graph.

A small model has thousands of short kernels. Launching them from Python takes several times as long as running them.
"""

from typing import Any

import torch
from torch import Tensor
from ultralytics.utils.tal import TaskAlignedAssigner

from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.train.losses import Targets

MOST_PAIRS = 2**31
"""The limit on people × pixels in a batch. Above it, `DenseAssigner` would take gigabytes, and no graph is used."""

_WARM_UP_STEPS = 2


class CudaGraphStep:
    """Replaces `model.loss`. A call also sets the gradients, so `backward` on the loss that it returns does nothing."""

    def __init__(self, model: Any, shape: tuple[int, int, int, int], precision: torch.dtype, scaler: Any) -> None:
        """`shape` is the most images in a batch, the most people in one, and its height and width."""
        count, people, height, width = shape
        self._model, self._capacity, self._precision, self._scaler = model, (count, people), precision, scaler
        self._parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        with torch.device("cuda"):
            self._images = torch.rand(count, height, width, 3, dtype=precision).permute(0, 3, 1, 2)
            empty = (torch.zeros(count, people, *rest) for rest in ((4,), (JOINT_COUNT, 3), (1,)))
            self._labels = Targets._make([*empty, torch.ones(count, 1, 1, dtype=torch.bool)])
        model.criterion.assigner = DenseAssigner(model.criterion.assigner)

        statistics = [buffer.clone() for buffer in model.buffers()]
        self._graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UP_STEPS):
                self._step()
        with torch.cuda.graph(self._graph, stream=stream):
            self._loss, self._terms, self._gradients = self._step()
        for buffer, before in zip(model.buffers(), statistics, strict=True):
            buffer.copy_(before)  # Undo what batch norm learnt from the warm-up steps.

    def __call__(self, batch: dict[str, Any]) -> tuple[Tensor, dict[str, Tensor]]:
        images = batch["img"]
        # A short last batch is padded with the previous images, which the loss ignores.
        self._images[: len(images)] = images
        for place, values in zip(self._labels, Targets.of(batch, len(images), self._capacity), strict=True):
            place.copy_(values)
        self._graph.replay()
        for parameter, gradient in zip(self._parameters, self._gradients, strict=True):
            parameter.grad = gradient
        return self._loss.clone().requires_grad_(), {name: term.clone() for name, term in self._terms.items()}

    def _step(self) -> tuple[Tensor, dict[str, Tensor], list[Tensor]]:
        with torch.autocast("cuda", self._precision, self._precision != torch.float32, cache_enabled=False):
            loss, terms = self._model.criterion.compute(self._model(self._images), self._labels)
        self._model.zero_grad()
        self._scaler.scale(loss.sum()).backward()
        return loss.detach(), terms, [parameter.grad for parameter in self._parameters]


class DenseAssigner(TaskAlignedAssigner):  # type: ignore[misc]
    """Ultralytics' assignment with fixed shapes and no transfers to or from the host, as a CUDA graph requires."""

    def __init__(self, like: Any) -> None:
        super().__init__(like.topk, like.num_classes, like.alpha, like.beta, like.stride)

    def select_candidates_in_gts(self, points: Tensor, boxes: Tensor, present: Tensor, eps: float = 1e-9) -> Tensor:
        middles = (boxes[..., None, :2] + boxes[..., None, 2:]) / 2
        reach = (boxes[..., None, 2:] - boxes[..., None, :2]).clamp(min=self.stride_val) / 2
        return ((points - (middles - reach) > eps) & (middles + reach - points > eps)).all(3) & present.bool()

    def get_box_metrics(self, scores: Tensor, found: Tensor, _: Tensor, boxes: Tensor, inside: Tensor) -> Any:
        overlaps = self.iou_calculation(boxes[:, :, None], found[:, None]) * inside
        return scores.transpose(1, 2) ** self.alpha * overlaps**self.beta, overlaps
