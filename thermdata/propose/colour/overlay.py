"""Pictures in which a person can check an alignment."""

from collections.abc import Sequence

import cv2
import numpy as np

from thermdata.media.changes import grey
from thermdata.propose.colour.alignment import scaling, warped
from thermdata.propose.colour.choosing import ColourPicture
from thermdata.propose.views import Pixels, rgb, size_of

_WIDTH = 640
_LINE = 0, 230, 255


def outlined(thermal: Pixels, picture: ColourPicture) -> Pixels:
    """The thermal picture with the colour picture's edges drawn on it."""
    ours, theirs, inside = _alike(thermal, picture)
    smooth = cv2.GaussianBlur(grey(theirs), (5, 5), 1.2)
    strong = np.quantile(abs(cv2.Sobel(smooth, cv2.CV_32F, 1, 0)) + abs(cv2.Sobel(smooth, cv2.CV_32F, 0, 1)), 0.92)
    edges = (cv2.Canny(smooth, float(strong / 2), float(strong)) > 0) & (cv2.erode(inside, np.ones((7, 7))) > 0)
    return np.where(edges[..., None], _LINE, ours).astype(np.uint8)


def blended(thermal: Pixels, picture: ColourPicture) -> Pixels:
    ours, theirs, inside = _alike(thermal, picture)
    return np.where(inside[..., None], cv2.addWeighted(ours, 0.6, theirs, 0.5, 0), ours)


def overlay_sheet(pairs: Sequence[tuple[Pixels, ColourPicture]]) -> Pixels:
    """A column for each pair: outlined above, and blended below."""
    return np.hstack([np.vstack([outlined(*pair), blended(*pair)]) for pair in pairs])


def _alike(thermal: Pixels, picture: ColourPicture) -> tuple[Pixels, Pixels, Pixels]:
    """Both pictures in RGB, and the colour one's reach, at one size."""
    zoom = _WIDTH / size_of(thermal)[0]
    layers = (rgb(thermal), zoom), (rgb(picture.image), zoom / picture.zoom), (picture.reach, zoom)
    ours, theirs, inside = (warped(image, scaling(own), size_of(thermal) * zoom) for image, own in layers)
    return ours, theirs, inside
