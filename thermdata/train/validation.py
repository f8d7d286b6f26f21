"""How good the model is on the val split after an epoch."""

from typing import Any

import numpy as np
import torch
from ultralytics.data.augment import LetterBox
from ultralytics.utils.nms import non_max_suppression

from thermdata.pose import CONFIDENT
from thermdata.pose.oks import known_mean, match
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.progress import Progress
from thermdata.train.images import Images


@torch.no_grad()
def validate(model: Any, images: Images, batch: int, progress: Progress) -> dict[str, float]:
    """`val_oks` counts a missed person as 0. `val_score` counts each surplus prediction as 0 too."""
    model.eval()
    device = next(model.parameters()).device
    letterbox = LetterBox(images.canvas[::-1], scaleup=False, center=False)
    similarities: list[float] = []
    surplus = 0
    for first in range(0, len(images), batch):
        progress("Validating", first, len(images))
        indices = range(first, min(first + batch, len(images)))
        pixels = torch.from_numpy(np.stack([letterbox(image=images.pixels(index)) for index in indices]))
        output, _ = model(pixels.to(device).flip(3).permute(0, 3, 1, 2) / 255)
        for index, cells in zip(indices, output.cpu(), strict=True):
            [found] = non_max_suppression(cells[None], CONFIDENT, iou_thres=0.7, nc=1)
            people = images.people[index]
            _, joint_similarity = match(people[people.posed], found[:, 6:].reshape(-1, JOINT_COUNT, 3)[..., :2].numpy())
            similarities.extend(known_mean(joint_similarity))
            surplus += 0 if people.crowd.any() else max(len(found) - len(people), 0)
    total = float(sum(similarities))
    return {"val_oks": total / len(similarities), "val_score": total / (len(similarities) + surplus)}
