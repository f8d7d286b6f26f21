"""One optimiser step for each batch, on the fastest device here."""

from typing import Any

import torch
from torch import Tensor, nn

from thermdata.train.losses import PoseLoss
from thermdata.train.settings import Loss
import os
from ultralytics.optim import MuSGD
E = lambda k, d: type(d)(os.environ.get(k, d))

WARM_UP = 0.05
"""The share of a run over which the learning rate rises. It then falls in a straight line to nothing."""


class Learner:
    def __init__(self, model: Any, loss: Loss, *, from_scratch: bool) -> None:
        self.device, self.precision = _hardware()
        layout = torch.contiguous_format if self.device.type == "mps" else torch.channels_last  # Wrong sums on MPS.
        self.model = model.to(self.device, memory_format=layout)
        self._from_scratch = from_scratch
        self._criterion = PoseLoss(self.model, loss)
        self._criterion.hyp.cls = E("CLS", 0.5)
        self._criterion.hyp.pose = E("POSE", 12.0)
        self._scaler = torch.amp.GradScaler(enabled=self.precision == torch.float16)
        ps = [p for p in model.parameters() if p.requires_grad]
        mu = [m.conv.weight for m in model.modules() if hasattr(m, "bn")][1:] if E("MU", 0.0) else []
        self._optimisers = [torch.optim.AdamW([p for p in ps if not any(p is q for q in mu)], E("LR", 1e-4), betas=(0.9, 0.99), weight_decay=E("WD", 0.01), fused=True)]
        if mu:
            self._optimisers.append(MuSGD([{"params": mu}], lr=E("MU", 0.0), momentum=0.9, nesterov=True, use_muon=True, muon=1, sgd=0))

    def step(self, batch: dict[str, Any], position: float) -> dict[str, float]:
        """Learn from a batch at `position` in the run, between 0 and 1. Returns the loss before the step."""
        self.model.train()
        if not self._from_scratch and not E("BN", 0):
            for module in self.model.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()
        batch = {key: value.to(self.device) for key, value in batch.items() if isinstance(value, Tensor)}
        with torch.autocast(self.device.type, self.precision, enabled=self.precision != torch.float32):
            output = self.model(batch["img"].contiguous(memory_format=torch.channels_last) / 255)
        # Decoded in 16 bits, joints would be rounded by up to 2 px.
        output = {key: output[key].float() for key in ("boxes", "scores", "kpts")} | {
            "feats": [grid.detach().float() for grid in output["feats"]]
        }
        losses, terms = self._criterion(output, batch)
        self.model.zero_grad()
        self._scaler.scale(losses.sum()).backward()
        for o in self._optimisers: self._scaler.unscale_(o)
        nn.utils.clip_grad_norm_(self.model.parameters(), 10)
        for o in self._optimisers:
            o.param_groups[0]["lr"] = o.defaults["lr"] * min(position / WARM_UP, (1 - position) / E("DECAY", 1 - WARM_UP), 1)
            self._scaler.step(o)
        self._scaler.update()
        return {"loss": float(sum(terms.values())), "pose_loss": float(terms["pose_loss"])}

    def state_dict(self) -> dict[str, Any]:
        return {"model": self.model.state_dict(), "optimisers": [o.state_dict() for o in self._optimisers]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)


def _hardware() -> tuple[torch.device, torch.dtype]:
    """The device, and the narrowest floats that it computes natively."""
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.float32
    return torch.device("cpu"), torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
