"""What moves between two frames: the camera, and things in front of it. A cut is where nothing can be followed."""

from dataclasses import dataclass

import cv2
import numpy as np

from thermdata.media.changes import grey
from thermdata.pose import Floats
from thermdata.propose.views import Pixels, size_of

_SIDE = 160
_FOLLOWED = 0.2
"""The share of corners that must move as one. Between unrelated scenes, about a tenth do."""
_CORRELATED = 0.7
_CHANGE = 20
"""Grey levels by which a cell must differ from all that were near it."""
_AROUND = 6
_MOMENT = 0.002
"""The most of a picture that changes so from one frame of a film to the next."""


@dataclass(frozen=True)
class Motion:
    camera: Floats
    """(2, 3): takes a point of the background from the first frame to the second."""
    moved: Floats
    """(n, 4): a box around each spot of the second frame where something has come that the camera doesn't explain."""


def _shrunk(image: Pixels) -> Pixels:
    small = grey(image)
    while max(small.shape) > _SIDE * 1.5 and min(small.shape) > 1:
        small = np.asarray(cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    return small


def motion(before: Pixels, after: Pixels, *, filmed: bool = True) -> Motion | None:
    """None across a cut. Frames that aren't known to be `filmed` a moment apart must also differ very little."""
    if before.shape[:2] != after.shape[:2]:
        return None
    first, second = _shrunk(before), _shrunk(after)
    camera = _camera(first, second)
    if camera is None:
        # Too bare a scene has no corners. This test alone won't do: warm people who walk outweigh a dim background.
        if cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0] < _CORRELATED:
            return None
        camera = np.eye(2, 3)
    expected = cv2.warpAffine(first, camera, second.shape[::-1], second.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    near, now = np.ones((3, 3)), second - np.float32(cv2.mean(second)[0] - cv2.mean(expected)[0])
    changed = (now - _CHANGE > cv2.dilate(expected, near)) | (now + _CHANGE < cv2.erode(expected, near))
    cells = np.argwhere(cv2.erode(changed.astype(np.uint8), np.ones((2, 2))))[:, ::-1]
    if not filmed and len(cells) > _MOMENT * second.size:
        return None
    scale = size_of(after) / size_of(second)
    camera[:, 2] *= scale
    return Motion(camera, np.hstack([(cells - _AROUND) * scale, (cells + _AROUND) * scale]))


def _camera(first: Pixels, second: Pixels) -> Floats | None:
    corners = cv2.goodFeaturesToTrack(first, 60, 0.01, 8)
    if corners is None or len(corners) < 10:
        return None
    followed, *_ = cv2.calcOpticalFlowPyrLK(first, second, corners, corners.copy(), winSize=(15, 15), maxLevel=2)
    camera, agree = cv2.estimateAffinePartial2D(corners, followed, ransacReprojThreshold=1.5, maxIters=200)
    return np.asarray(camera) if agree.mean() >= _FOLLOWED else None
