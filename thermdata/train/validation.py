"""How good the model is on the val split after an epoch."""

from collections.abc import Iterable
from typing import Any

import torch
from ultralytics.utils.nms import non_max_suppression
from ultralytics.utils.ops import xywh2xyxy

from thermdata.pose import CONFIDENT, People
from thermdata.pose.oks import known_mean, match
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.train.losses import CROWD


@torch.no_grad()
def validate(model: Any, batches: Iterable[dict[str, Any]]) -> dict[str, float]:
    """`val_oks` counts a missed person as 0. `val_score` counts each surplus prediction as 0 too."""
    device = next(model.parameters()).device
    similarities: list[float] = []
    surplus = 0
    for batch in batches:
        output, _ = model(batch["img"].to(device) / 255)
        for index, cells in enumerate(output.cpu()):
            [found] = non_max_suppression(cells[None], CONFIDENT, iou_thres=0.7, nc=1)
            people = _people(batch, index)
            _, joint_similarity = match(people[people.posed], found[:, 6:].reshape(-1, JOINT_COUNT, 3)[..., :2].numpy())
            similarities.extend(known_mean(joint_similarity))
            surplus += 0 if people.crowd.any() else max(len(found) - len(people), 0)
    total = float(sum(similarities))
    return {"val_oks": total / len(similarities), "val_score": total / (len(similarities) + surplus)}


def _people(batch: dict[str, Any], index: int) -> People:
    """One image's label, in the batch's pixels."""
    own, (height, width) = batch["batch_idx"] == index, batch["img"].shape[2:]
    boxes, points = xywh2xyxy(batch["bboxes"][own]).numpy(), batch["keypoints"][own].numpy()
    crowd = (batch["cls"][own] == CROWD).view(-1).numpy()
    return People.of(
        boxes * (width, height, width, height), points[..., :2] * (width, height), points[..., 2], crowd=crowd
    )
