"""Done frames that are all but the same on both sides of a split, so that a score on one measures memory."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise

import numpy as np
from PIL import Image

from thermdata.curate.splits import SPLITS
from thermdata.pose import Floats, People
from thermdata.store import LABELLED, Frame, Project

_NEIGHBOUR_SECONDS = 5
_SAME_PLACE = 0.02
"""How far the edges of a copy's box may lie from the original's, as a share of the frame."""
_LIKELIEST = 3
_THUMBNAIL = 48, 48
_SAME_PICTURE = 0.98
"""The correlation between two thumbnails, of the whole frame and of the person alike."""


@dataclass(frozen=True)
class Leak:
    first: Frame
    second: Frame
    relation: str

    def __str__(self) -> str:
        first, second = (
            f"frame {frame.index} of {frame.source} ({frame.split})" for frame in (self.first, self.second)
        )
        return f"{second} is {self.relation} {first}"


def find_leaks(project: Project) -> list[Leak]:
    """At most one for each frame on the later side, in the order train, val, test."""
    frames = list(project.frames.find())
    done = [frame for frame in frames if frame.state in LABELLED and frame.split in SPLITS]
    plain = {leak.second.id: leak for leak in (*_neighbours(frames), *_copies(done))}
    return list(({leak.second.id: leak for leak in _look_alikes(project, done, plain)} | plain).values())


def _leak(one: Frame, other: Frame, relation: str) -> Leak:
    first, second = sorted((one, other), key=lambda frame: SPLITS.index(frame.split or ""))
    return Leak(first, second, relation)


def _copies(done: Sequence[Frame]) -> Iterator[Leak]:
    seen: dict[str, Frame] = {}
    for frame in sorted(done, key=lambda frame: SPLITS.index(frame.split or "")):
        if (original := seen.setdefault(frame.image, frame)).split != frame.split:
            yield _leak(original, frame, "a copy of")


def _neighbours(frames: Sequence[Frame]) -> Iterator[Leak]:
    """Seconds apart in a video, without the gap that lies between time blocks."""
    timed = sorted((f for f in frames if f.timestamp is not None), key=lambda frame: (frame.recording_id, frame.id))
    for (_, in_a_split), stretch in groupby(timed, lambda frame: (frame.recording_id, frame.split in SPLITS)):
        for one, other in pairwise(frame for frame in stretch if in_a_split and frame.state in LABELLED):
            if one.split != other.split and abs((other.timestamp or 0) - (one.timestamp or 0)) < _NEIGHBOUR_SECONDS:
                yield _leak(one, other, "a neighbour of")


def _look_alikes(project: Project, done: Sequence[Frame], known: Container[int]) -> Iterator[Leak]:
    """Frames that were saved again or resized, and neighbours that came as loose stills.

    Pixels are read only where the labels put somebody in the same place, and not for the `known` frames.
    """
    from scipy.spatial import KDTree

    labels = zip(done, project.labels.accepted(done), strict=True)
    places = {frame: _place(frame, people) for frame, people in labels if len(people)}
    for first, second in combinations(([f for f in places if f.split == split] for split in SPLITS), 2):
        if not first or not second:
            continue
        tree = KDTree([places[frame] for frame in first])
        _, nearest = tree.query([places[f] for f in second], _LIKELIEST, p=np.inf, distance_upper_bound=_SAME_PLACE)
        for frame, rows in zip(second, nearest, strict=True):
            originals = (first[row] for row in rows if row < len(first))
            if frame.id in known:
                continue
            if original := next((one for one in originals if _alike(project, one, frame, places[one])), None):
                yield _leak(original, frame, "all but the same picture as")


def _place(frame: Frame, people: People) -> tuple[float, ...]:
    return tuple((people.boxes[people.areas.argmax()] / ((frame.width, frame.height) * 2)).clip(0, 1))


def _alike(project: Project, one: Frame, other: Frame, box: tuple[float, ...]) -> bool:
    return bool(((_thumbnails(project, one, box) * _thumbnails(project, other, box)).sum(axis=1) > _SAME_PICTURE).all())


def _thumbnails(project: Project, frame: Frame, box: tuple[float, ...]) -> Floats:
    """(2, pixels): the frame and the box, each with mean 0 and length 1."""
    with Image.open(project.frames.path(frame.image)) as stored:
        grey = stored.convert("L")
    regions = None, tuple(np.multiply(box, grey.size * 2))
    pixels = np.array([grey.resize(_THUMBNAIL, Image.Resampling.BILINEAR, box) for box in regions], float).reshape(
        2, -1
    )
    pixels -= pixels.mean(axis=1, keepdims=True)
    return np.asarray(pixels / np.linalg.norm(pixels, axis=1, keepdims=True).clip(min=1))
