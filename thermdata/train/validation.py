"""How good the model is on the val split after an epoch."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from ultralytics.utils.ops import xywh2xyxy

from thermdata.curate.scores import penalised_oks, score_frame
from thermdata.pose import CONFIDENT, People, Predictions
from thermdata.pose.oks import known_mean
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.propose.fusion import non_max_suppression
from thermdata.propose.yolo.decode import Candidates, Layout, decode, lowest_logit
from thermdata.train.losses import CROWD


class Validation:
    def __init__(self, model: Any, batches: Iterable[dict[str, Any]], precision: torch.dtype) -> None:
        """Scores sets of parameters on these batches. `model` is changed."""
        self._model, self._batches, self._precision = model.eval(), batches, precision
        self._device = next(model.parameters()).device
        self._head = model.model[-1]
        self._head.training = True  # It then leaves decoding to us, who do it in float64.

    @torch.no_grad()
    def __call__(self, parameters: dict[str, torch.Tensor]) -> dict[str, float]:
        """`val_oks` counts a missed person as 0. `val_score` counts each false detection as 0 too."""
        self._model.load_state_dict(parameters)
        scores = [
            score_frame(_people(batch, index), found)
            for batch in self._batches
            for index, found in enumerate(self._predict(batch["img"]))
        ]
        oks = known_mean(np.concatenate([score.person_oks for score in scores]))
        return {"val_oks": float(oks), "val_score": penalised_oks(scores)}

    def _predict(self, images: torch.Tensor) -> Iterator[Predictions]:
        pixels = images.to(self._device).contiguous(memory_format=torch.channels_last) / 255
        with torch.autocast(self._device.type, self._precision, self._precision != torch.float32):
            outputs = self._model(pixels)
        grids = [np.indices(grid.shape[2:]).reshape(2, -1).T for grid in outputs["feats"]]
        cells = np.concatenate([np.insert(grid, 0, level, axis=1) for level, grid in enumerate(grids)])
        image, cell = (outputs["scores"][:, 0] > lowest_logit(CONFIDENT)).nonzero().T
        logits, sides, joints = (outputs[n][image, :, cell].float().cpu().numpy() for n in ("scores", "boxes", "kpts"))
        sides, joints = sides.reshape(-1, 4, self._head.reg_max), joints.reshape(-1, JOINT_COUNT, 3)
        layout = Layout(max(images.shape[2:]), self._head.stride.tolist())
        found, owners = decode(Candidates(cells[cell.cpu().numpy()], logits[:, 0], sides, joints), layout), image.cpu()
        return (non_max_suppression(found[owners.numpy() == index], CONFIDENT) for index in range(len(images)))


def _people(batch: dict[str, Any], index: int) -> People:
    """One image's label, in the batch's pixels."""
    own, (height, width) = batch["batch_idx"] == index, batch["img"].shape[2:]
    boxes, points = xywh2xyxy(batch["bboxes"][own]).numpy(), batch["keypoints"][own].numpy()
    crowd = (batch["cls"][own] == CROWD).view(-1).numpy()
    return People.of(
        boxes * (width, height, width, height), points[..., :2] * (width, height), points[..., 2], crowd=crowd
    )
