"""Fitting an image to the network's input, and moving its answers back."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from thermdata.pose import Floats, Predictions
from thermdata.propose.decode import cut_to
from thermdata.propose.runtime import Pixels

PADDING = (114, 114, 114)


@dataclass(frozen=True, eq=False)
class Placement:
    """Where an image lies on its canvas. Each field is (2,): x, y."""

    size: Floats
    scale: Floats
    offset: Floats

    def undo(self, found: Predictions) -> Predictions:
        """From the canvas's pixels to the image's. Boxes are cut to the image; those left with no area go."""
        boxes = ((found.boxes.reshape(-1, 2, 2) - self.offset) / self.scale).reshape(-1, 4)
        return cut_to(replace(found, boxes=boxes, joints=(found.joints - self.offset) / self.scale), self.size)


def letterbox(image: Pixels, long_side: int, stride: int) -> tuple[Pixels, Placement]:
    """Scale (h, w) or (h, w, 3) to `long_side`, and centre it on the least RGB canvas of whole strides."""
    size = np.array(image.shape[1::-1], np.float64)
    scaled = np.maximum(np.rint(size * (long_side / size.max())), 1).astype(int)
    padding = -scaled % stride
    (left, top), (right, bottom) = (padding // 2).tolist(), (padding - padding // 2).tolist()
    canvas = cv2.resize(image, scaled.tolist(), interpolation=cv2.INTER_LINEAR)
    canvas = cv2.copyMakeBorder(canvas, top, bottom, left, right, cv2.BORDER_CONSTANT, value=PADDING)
    if canvas.ndim == 2:
        canvas = cv2.cvtColor(canvas, cv2.COLOR_GRAY2RGB)
    return np.asarray(canvas, np.uint8), Placement(size, scaled / size, np.array([left, top], np.float64))
