"""How good the model is on the val split after an epoch."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from ultralytics.utils.ops import xywh2xyxy

from thermdata.curate.scores import merit, score_frame
from thermdata.pose import People
from thermdata.pose.oks import known_mean
from thermdata.propose import Proposer
from thermdata.propose.torch_runtime import TorchRuntime
from thermdata.train.losses import CROWD


def validate(model: Any, batches: Iterable[dict[str, Any]], device: str, precision: torch.dtype) -> dict[str, float]:
    """`val_oks` counts a missed person as 0. `val_score` counts each false detection as 0 too. It uses up the model."""
    proposer, scores = Proposer(TorchRuntime(model, device, precision)), []
    for batch in batches:
        found = proposer.predict(batch["img"].permute(0, 2, 3, 1).numpy())
        scores += [score_frame(_people(batch, index), predictions) for index, predictions in enumerate(found)]
    oks = known_mean(np.concatenate([score.person_oks for score in scores]))
    return {"val_oks": float(oks), "val_score": merit(scores)}


def _people(batch: dict[str, Any], index: int) -> People:
    """One image's label, in the batch's pixels."""
    own, (height, width) = batch["batch_idx"] == index, batch["img"].shape[2:]
    boxes, points = xywh2xyxy(batch["bboxes"][own]).numpy(), batch["keypoints"][own].numpy()
    crowd = (batch["cls"][own] == CROWD).view(-1).numpy()
    return People.of(
        boxes * (width, height, width, height), points[..., :2] * (width, height), points[..., 2], crowd=crowd
    )
