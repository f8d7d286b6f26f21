"""Ultralytics' pose trainer with the chosen loss, a fixed optimiser and batch size, and exact resuming."""

import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from ultralytics.models.yolo.pose import PoseTrainer
from ultralytics.utils.torch_utils import init_seeds

from thermdata.support.progress import Progress
from thermdata.train import augmentation, models
from thermdata.train.checkpoint import Checkpoint
from thermdata.train.cuda_graph import MOST_PAIRS, CudaGraphStep
from thermdata.train.dataset import DESCRIPTION, Dataset, MixedDataset
from thermdata.train.losses import PoseLoss
from thermdata.train.muon import MuonAdamW
from thermdata.train.settings import DivergedError, Loss, Settings
from thermdata.train.shortcuts import fold_batch_norm, use_sparse_head_gradients
from thermdata.train.snapshot import SPLITS, Example, read_snapshot
from thermdata.train.validation import Validation

FINE_TUNING_RATES = 3e-5, 2e-4
"""The lowest and highest peak rate. Ultralytics uses 2e-3, but even at 1e-4 a few dozen frames cause forgetting."""
FEW_FRAMES = 250
"""Above this many frames, the peak rate rises in proportion to them."""
FROM_SCRATCH_RATE = 1e-2
FROM_SCRATCH_DECAY = 1e-2
"""The weight decay of what AdamW trains from scratch. Muon and fine-tuning have none."""

WARM_UP = 0.05
"""The share of a run over which the learning rate rises. It then falls linearly to zero."""

_MOST_WORKERS = 12
_PINNED = {
    "patience": 0,
    "warmup_epochs": 0,
    "optimizer": "AdamW",
    "momentum": 0.9,
    "augmentations": [],  # Otherwise they depend on whether Albumentations is installed.
    "close_mosaic": 0,  # `_begin_epoch` closes it, before the epoch's seed is set.
}


class Trainer(PoseTrainer):  # type: ignore[misc]
    def __init__(
        self,
        folder: Path,
        data: Path,
        start: Path | str,
        settings: Settings,
        progress: Progress,
        *,
        until: int,
        pseudo: Sequence[Example] = (),
    ) -> None:
        """It goes on from the last saved epoch, and stops after the epoch `until`, counted from 1."""
        self._start, self._settings, self._progress = start, settings, progress
        self.until, self.pseudo = until, pseudo
        self.examples = {split: read_snapshot(data, split) for split in SPLITS}
        self.saved = Checkpoint(folder, {"settings": asdict(settings), "from_scratch": models.is_architecture(start)})
        self._state = self.saved.state
        settings.check_same_as(self._state["settings"])
        fine_tuning_rate = np.clip(FINE_TUNING_RATES[0] * len(self.examples["train"]) / FEW_FRAMES, *FINE_TUNING_RATES)
        rate = settings.learning_rate or (FROM_SCRATCH_RATE if self._state["from_scratch"] else float(fine_tuning_rate))
        device, self.precision = hardware()
        arguments = {
            **{name: getattr(settings, name) for name in ("epochs", "imgsz", "batch", "seed")},
            "model": str(start),
            "save_dir": str(folder),
            "lr0": rate,
            "weight_decay": FROM_SCRATCH_DECAY if self._state["from_scratch"] else 0,
            "plots": False,
            "nbs": settings.batch,  # Every batch is a step; on small data, accumulating to 64 leaves hardly any.
            "device": device,
            "amp": {torch.bfloat16: "bf16", torch.float16: True}.get(self.precision, False) if device == "0" else False,
            "deterministic": False,
            "workers": min(max((os.cpu_count() or 1) - 2, 1), _MOST_WORKERS),
        }
        super().__init__(overrides=arguments | augmentation.ARGUMENTS[settings.augmentation] | _PINNED)
        self.add_callback("on_train_start", Trainer._capture_cuda_graph)
        self.add_callback("on_train_epoch_start", Trainer._begin_epoch)
        self.add_callback("on_train_batch_start", Trainer._begin_step)
        self.add_callback("on_train_batch_end", Trainer._check_loss)

    # Data

    def get_dataset(self) -> dict[str, Any]:
        # Ultralytics needs a val loader. Where there is nothing to validate on, it gets one that is never read.
        train, val = self.examples["train"], self.examples["val"]
        return DESCRIPTION | {"train": train, "val": val or train[:1]}

    def build_dataset(self, img_path: Any, mode: str = "train", batch: int | None = None) -> Dataset:
        self._progress("Loading images", 0, 0)
        kind = self._settings.augmentation if mode == "train" else None
        if kind and self.pseudo:
            return MixedDataset(img_path, self.pseudo, self.args, self.stride, augmentation=kind)
        return Dataset(img_path, self.args, self.stride, augmentation=kind)

    def get_dataloader(self, dataset_path: Any, batch_size: int = 16, rank: int = 0, mode: str = "train") -> Any:
        """Keep the batch size for validation. Ultralytics would double it, which may not fit beside the CUDA graph."""
        return super().get_dataloader(dataset_path, self.batch_size, rank, mode)

    def preprocess_batch(self, batch: dict[str, Any]) -> dict[str, Any]:
        batch |= super().preprocess_batch(batch)
        if self.device.type == "cpu":
            # Ultralytics offers bfloat16 and channels-last on CUDA only. Its autocast block resets this switch.
            torch.set_autocast_enabled("cpu", self.precision == torch.bfloat16)
            batch["img"] = batch["img"].contiguous(memory_format=torch.channels_last)
        return batch

    # The model and how it learns

    def setup_model(self) -> None:
        resumed = self._state.get("architecture")
        self.model = models.build(resumed) if resumed else models.starting_model(self._start)
        self._state["architecture"] = self.model.yaml
        if self.device.type == "cpu":
            self.model.to(memory_format=torch.channels_last)
        if not self._state["from_scratch"]:
            fold_batch_norm(self.model)
            if self.device.type == "cpu":
                use_sparse_head_gradients(self.model)

    def set_model_attributes(self) -> None:
        super().set_model_attributes()
        self.model.criterion = PoseLoss(self.model, Loss.parse(self._settings.loss))

    def build_optimizer(self, model: Any, **options: Any) -> Any:
        if self._state["from_scratch"]:
            return MuonAdamW(model, self.args.lr0, self.precision, weight_decay=self.args.weight_decay)
        return super().build_optimizer(model, **options)

    def _model_train(self) -> None:
        super()._model_train()
        for layer in self.model.modules():
            if isinstance(layer, nn.BatchNorm2d) and not self._state["from_scratch"]:
                layer.eval()  # The statistics of a few similar frames would undo the pretraining.

    def _capture_cuda_graph(self) -> None:
        """This must come before the loader starts, whose thread for pinning memory would break the capture."""
        width, height = self.train_loader.dataset.canvas
        people = max(len(example.people) for example in self.examples["train"]) * (4 if self.args.mosaic else 1)
        people = max([people, *(4 * len(example.people) for example in self.pseudo)])
        shape = self.train_loader.batch_size, people, height, width
        if self.device.type == "cuda" and prod(shape) <= MOST_PAIRS:
            self._model_train()
            self.model.loss = CudaGraphStep(self.model, shape, self.precision, self.scaler)

    def _begin_epoch(self) -> None:
        closing = self.args.mosaic and self.epoch >= self.epochs - augmentation.EPOCHS_WITHOUT_MOSAIC
        if closing:
            self.args.mosaic = 0.0
            self._close_dataloader_mosaic()
        # Each epoch has its own seed, so that a resumed run draws what an unbroken one would.
        seed = int(np.random.SeedSequence([self._settings.seed, self.epoch]).generate_state(1)[0])
        init_seeds(seed)
        self.train_loader.generator.manual_seed(seed)
        if closing or not self.train_loader.num_workers:
            self.train_loader.reset()
        self._step = self.epoch * len(self.train_loader)
        self._oom_retries = 3  # As if it had tried already: short of memory, Ultralytics would halve the batch.

    def _begin_step(self) -> None:
        self._report()
        position = (self._step + 0.5) / (self.epochs * len(self.train_loader))
        for group in self.optimizer.param_groups:
            group["lr"] = group["initial_lr"] * min(position / WARM_UP, (1 - position) / (1 - WARM_UP))
        self._step += 1

    def _check_loss(self, *more: torch.Tensor) -> None:
        if not all(values.isfinite().all() for values in (self.loss, *more)):
            raise DivergedError(
                f"Training diverged in epoch {self.epoch + 1}: the loss or the weights are no longer finite. "
                f"Start a new run with a lower learning rate, or a loss other than {self._settings.loss}."
            )

    def _report(self) -> None:
        activity = f"Training, epoch {self.epoch + 1} of {self.epochs}"
        self._progress(activity, self._step, self.epochs * len(self.train_loader))

    # After each epoch

    def validate(self) -> tuple[dict[str, Any], None]:
        """Validate by OKS instead of mAP, and save the checkpoint."""
        self._check_loss(torch.nn.utils.get_total_norm(self.model.parameters(), torch.inf))
        self._report()
        losses = {"loss": float(sum(self.tloss.values())), "pose_loss": float(self.tloss["pose_loss"])}
        parts = {name: part.state_dict() for name, part in self._parts().items()} | {"updates": self.ema.updates}
        scores = self._validation(parts["ema"]) if self._validation else {"val_oks": None, "val_score": None}
        self.saved.save_epoch({"epoch": self.epoch + 1} | losses | scores, parts)
        self.stop = len(self.saved.history) == self.until
        return {}, None

    @cached_property
    def _validation(self) -> Validation | None:
        if any(example.people.posed.any() for example in self.examples["val"]):
            return Validation(deepcopy(self.ema.ema), self.test_loader, self.precision)
        return None

    def save_model(self) -> bool:
        """Write no last.pt: `validate` has saved the checkpoint."""
        return True

    def resume_training(self, ckpt: None) -> None:
        if self.saved.history:
            parts = self._state.pop("parts")
            for name, part in self._parts().items():
                part.load_state_dict(parts[name])
            self.ema.updates, self.start_epoch = parts["updates"], len(self.saved.history)

    def _parts(self) -> dict[str, Any]:
        return {"model": self.model, "ema": self.ema.ema, "optimizer": self.optimizer, "scaler": self.scaler}

    def final_eval(self) -> None:
        """Every epoch has been validated already."""


def hardware() -> tuple[str, torch.dtype]:
    """The device, as Ultralytics names it, and the lowest precision that it supports natively."""
    if torch.cuda.is_available():
        return "0", torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    return "cpu", torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
