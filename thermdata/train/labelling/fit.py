"""The labelling model's training loop."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

import thermdata.propose.ultralytics_setup  # noqa: F401
from thermdata.support.progress import Progress
from thermdata.train import models
from thermdata.train.labelling.loss import LabellingLoss
from thermdata.train.labelling.tiles import Pool, Tiler
from thermdata.train.muon import MuonAdamW
from thermdata.train.settings import DivergedError, Settings
from thermdata.train.shortcuts import fold_batch_norm, use_sparse_head_gradients
from thermdata.train.trainer import hardware

_BATCH = 4
_FROZEN_LAYERS = 2
_RATE, _MUON_RATE = 4e-4, 2e-3
"""Muon's is a share of each filter's own size. Five times as much loses most of the gain."""
_WARM_UP_STEPS = 10


def fit(
    start: Path, target: Path, pools: Sequence[Pool], *, image_size: int, steps: int, seed: int, progress: Progress
) -> None:
    """Fine-tune the checkpoint `start` into `target`. Batch norm keeps its statistics."""
    name, precision = hardware()
    device = torch.device("cuda" if name == "0" else name)
    precision = precision if precision == torch.bfloat16 else torch.float32  # Float16 would need a gradient scaler.
    layout = torch.contiguous_format if name == "mps" else torch.channels_last
    model = models.starting_model(start).eval().to(device, memory_format=layout)
    model.model[:_FROZEN_LAYERS].requires_grad_(False)
    model.model[-1].training = True  # The head alone, which then leaves its output undecoded.
    fold_batch_norm(model)
    if name == "cpu":
        use_sparse_head_gradients(model)
    tiler, loss = Tiler(pools, image_size, seed), LabellingLoss(model)
    optimizer = MuonAdamW(model, _RATE, precision, relative=_MUON_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / _WARM_UP_STEPS, 1) * min((1 - step / steps) / 0.8, 1)
    )
    for step in range(steps):
        progress("Learning", step, steps)
        canvases = [tiler.canvas() for _ in range(_BATCH)]
        images = torch.from_numpy(np.stack([canvas.image for canvas in canvases])).to(device).permute(0, 3, 1, 2)
        with torch.autocast(device.type, torch.bfloat16, enabled=precision == torch.bfloat16):
            outputs = model(images.contiguous(memory_format=layout) / 255)
        if not (total := loss.of_canvases(outputs, canvases)).isfinite():
            raise DivergedError("Learning diverged, so the proposer stays as it is. Start from other weights.")
        total.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    settings = Settings(epochs=1, imgsz=image_size, batch=_BATCH, seed=seed)
    models.save(target, model.yaml | {"labelling": True}, model.state_dict(), settings)
