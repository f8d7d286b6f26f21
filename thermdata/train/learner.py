"""One optimiser step for each batch, on the fastest device here."""

from typing import Any

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv

from thermdata.train.losses import PoseLoss
from thermdata.train.muon import Muon
from thermdata.train.settings import Loss, Settings

FINE_TUNING_RATE = 3e-5
"""Ultralytics' would be 2e-3. Already at 1e-4, a few dozen frames make a model forget half of what it knew."""
FROM_SCRATCH_RATE = 1e-2

WARM_UP = 0.05
"""The share of a run over which the learning rate rises. It then falls in a straight line to nothing."""


class Learner:
    def __init__(self, model: Any, settings: Settings, *, from_scratch: bool) -> None:
        self.device, self.precision = _hardware()
        self._layout = torch.contiguous_format if self.device.type == "mps" else torch.channels_last  # Wrong on MPS.
        self.model = model.to(self.device, memory_format=self._layout)
        self.rate = settings.learning_rate or (FROM_SCRATCH_RATE if from_scratch else FINE_TUNING_RATE)
        self._from_scratch = from_scratch
        self._criterion = PoseLoss(model, Loss.parse(settings.loss))
        self._scaler = torch.amp.GradScaler(enabled=self.precision == torch.float16)
        # Muon suits the hidden layers: neither the first, nor the outputs, which are plain `nn.Conv2d`.
        filters = [layer.conv.weight for layer in model.modules() if from_scratch and isinstance(layer, Conv)][1:]
        taken = set(filters)
        rest = [parameter for parameter in model.parameters() if parameter.requires_grad and parameter not in taken]
        self._optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(rest, self.rate, (0.9, 0.99), fused=True)]
        if filters:
            self._optimisers.append(Muon(filters, 2 * self.rate, self.precision))

    def step(self, batch: dict[str, Any], position: float) -> dict[str, float]:
        """Learn from a batch at `position` in the run, between 0 and 1. Returns the loss before the step."""
        total, terms = self._loss(batch)
        self.model.zero_grad()
        self._scaler.scale(total).backward()  # type: ignore[no-untyped-call]
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(self.model.parameters(), max_norm=10)
        share = min(position / WARM_UP, (1 - position) / (1 - WARM_UP))
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = share * optimiser.defaults["lr"]
            self._scaler.step(optimiser)
        self._scaler.update()
        return {"loss": float(sum(terms.values())), "pose_loss": float(terms["pose_loss"])}

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {type(part).__name__: part for part in (self.model, *self._optimisers)}

    def _loss(self, batch: dict[str, Any]) -> tuple[Tensor, dict[str, Tensor]]:
        self.model.train()
        if not self._from_scratch:
            for layer in self.model.modules():
                if isinstance(layer, nn.BatchNorm2d):
                    layer.eval()  # The statistics of a few similar frames would undo the pretraining.
        batch = {key: value.to(self.device) for key, value in batch.items() if isinstance(value, Tensor)}
        with torch.autocast(self.device.type, self.precision, enabled=self.precision != torch.float32):
            output = self.model(batch["img"].contiguous(memory_format=self._layout) / 255)
        # Decoded in 16 bits, joints would be rounded by up to 2 px.
        exact = {key: output[key].float() for key in ("boxes", "scores", "kpts")}
        losses, terms = self._criterion(exact | {"feats": [grid[:, :1].float() for grid in output["feats"]]}, batch)
        return losses.sum(), terms


def _hardware() -> tuple[torch.device, torch.dtype]:
    """The device, and the narrowest floats that it computes natively."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float16
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.float32
    return torch.device("cpu"), torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
