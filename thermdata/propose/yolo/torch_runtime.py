"""The network in PyTorch, in batches: on a GPU, or where converting it would take longer than the work."""

from collections.abc import Iterable, Iterator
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


def find_gpu() -> str | None:
    """Torch's name for the GPU, if there is one."""
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


class TorchRuntime:
    def __init__(self, model: Path | Any, device: str) -> None:
        """`model` is a checkpoint, or a loaded Ultralytics model, which is changed."""
        self._device = torch.device(device)
        self._network = Network(load_model(model) if isinstance(model, Path) else model).to(self._device)
        self.layout, self.on_gpu = self._network.layout, device != "cpu"
        name = torch.cuda.get_device_name() if device == "cuda" else "Apple GPU" if device == "mps" else "CPU"
        self.device = f"{name} (PyTorch)"

    @torch.inference_mode()
    def run(self, canvases: Iterable[Pixels], lowest_logit: float) -> Iterator[Candidates]:
        for _, alike in groupby(canvases, np.shape):
            while batch := list(islice(alike, _GPU_BATCH if self.on_gpu else _CPU_BATCH)):
                inputs = (torch.as_tensor(values, device=self._device) for values in (np.stack(batch), lowest_logit))
                owners, *fields = [output.cpu().numpy() for output in self._network(*inputs)]
                yield from (Candidates(*(field[owners == canvas] for field in fields)) for canvas in range(len(batch)))
