"""Score a pose model of your own on a project's labels. This one is torchvision's Keypoint R-CNN.

    python pipelines/own_model.py --project thermdata-project [--against run-1] [--propose]

To use another model, change the class below: thermdata needs only its `name` and its `predict`.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any

import torch
from torchvision.models.detection import keypointrcnn_resnet50_fpn

import thermdata


class KeypointRcnn:
    """A `thermdata.PoseModel`. There is nothing to inherit."""

    name = "keypoint-rcnn"

    def __init__(self) -> None:
        # torchvision fetches the weights on first use. Faint people are kept, as mAP counts them.
        self.network = keypointrcnn_resnet50_fpn(weights="DEFAULT", box_score_thresh=0.001, box_detections_per_img=20)
        self.network.eval()

    def predict(self, images: Sequence[Any], boxes: Sequence[Any] | None = None) -> list[thermdata.Predictions]:
        """From (h, w, 3) RGB bytes. It finds people by itself, so it has no use for `boxes`."""
        return [self._people(torch.from_numpy(image).permute(2, 0, 1) / 255) for image in images]

    @torch.inference_mode()
    def _people(self, image: torch.Tensor) -> thermdata.Predictions:
        [found] = self.network([image])
        return thermdata.Predictions.of(
            boxes=found["boxes"].numpy(),  # (n, 4): left, top, right and bottom, in pixels
            joints=found["keypoints"][..., :2].numpy(),  # (n, 17, 2), in COCO's order
            confidence=found["keypoints_scores"].sigmoid().numpy(),  # (n, 17)
            scores=found["scores"].numpy(),  # (n,)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--project", default=os.environ.get("THERMDATA_PROJECT", "thermdata-project"))
    parser.add_argument("--against", help="a run or other weights to compare it with, on the same frames")
    parser.add_argument("--propose", action="store_true", help="let it propose people too")
    options = parser.parse_args()

    project, model = thermdata.Project.open(options.project), KeypointRcnn()
    with thermdata.progress_bar() as progress:
        results: list[object] = [thermdata.score(project, weights=model, progress=progress)]
        if options.against:
            results.append(thermdata.compare(project, [options.against, model], progress=progress))
        if options.propose:
            results.append(thermdata.propose_people(project, weights=model, progress=progress))
    print(*results, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except thermdata.ThermdataError as error:
        sys.exit(f"Error: {error}")
