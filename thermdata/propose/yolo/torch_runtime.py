"""The network in PyTorch, in batches: on a GPU, or where converting it would take longer than the work."""

import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from thermdata.propose.ultralytics_setup import load_model
from thermdata.propose.views import Pixels
from thermdata.propose.yolo.decode import Candidates
from thermdata.propose.yolo.network import Network

_CPU_BATCH, _GPU_BATCH = 8, 32

_GPU = threading.RLock()
"""Held for all that touches the GPU, by any model: two threads on Apple's at once kill the process."""


def find_gpu() -> str | None:
    """Torch's name for the GPU, if there is one."""
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


class TorchRuntime:
    def __init__(self, model: Path | Any, device: str) -> None:
        """`model` is a checkpoint, or a loaded Ultralytics model, which is changed."""
        self._device, self.on_gpu = device, device != "cpu"
        self._turn = _GPU if self.on_gpu else nullcontext()
        with self._turn:
            self._network = Network(load_model(model) if isinstance(model, Path) else model).to(self._device)
        if self.on_gpu:
            weakref.finalize(self, _unload, self._network).atexit = False
        self.layout = self._network.layout
        name = torch.cuda.get_device_name() if device == "cuda" else "Apple GPU" if device == "mps" else "CPU"
        self.device = f"{name} (PyTorch)"

    def run(self, canvases: Iterable[Pixels], lowest_logit: float) -> Iterator[Candidates]:
        for _, alike in groupby(canvases, np.shape):
            while batch := list(islice(alike, _GPU_BATCH if self.on_gpu else _CPU_BATCH)):
                with self._turn:
                    owners, *fields = self._forward(np.stack(batch), lowest_logit)
                yield from (Candidates(*(field[owners == canvas] for field in fields)) for canvas in range(len(batch)))

    @torch.inference_mode()
    def _forward(self, *inputs: Any) -> list[Any]:
        """Arrays in and out, so that no tensor on the GPU outlives the call."""
        tensors = (torch.as_tensor(values, device=self._device) for values in inputs)
        return [output.cpu().numpy() for output in self._network(*tensors)]


def _unload(network: Network) -> None:
    """Free its memory on the GPU. Any thread may be the last to let go of a model."""
    with _GPU:
        network.cpu()
