"""Done frames that are all but the same on both sides of a split, so that a score on one measures memory."""

import os
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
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
_REMEMBERED = 1024
"""Thumbnails: where somebody keeps still, many frames have the same likeliest originals."""

_Box = tuple[float, ...]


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


def _split_order(frame: Frame) -> int:
    return SPLITS.index(frame.split or "")


def _leak(one: Frame, other: Frame, relation: str) -> Leak:
    first, second = sorted((one, other), key=_split_order)
    return Leak(first, second, relation)


def _copies(done: Sequence[Frame]) -> Iterator[Leak]:
    seen: dict[str, Frame] = {}
    for frame in sorted(done, key=_split_order):
        if (original := seen.setdefault(frame.image, frame)).split != frame.split:
            yield _leak(original, frame, "a copy of")


def _neighbours(frames: Sequence[Frame]) -> Iterator[Leak]:
    """Of frames in order of time, those seconds apart in two splits with no gap of time blocks between."""
    timed = (frame for frame in frames if frame.timestamp is not None)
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
    thumbnails = lru_cache(_REMEMBERED)(partial(_thumbnails, project))
    for first, second in combinations(([f for f in places if f.split == split] for split in SPLITS), 2):
        if not first or not second:
            continue
        tree = KDTree([places[frame] for frame in first])
        _, nearest = tree.query([places[f] for f in second], _LIKELIEST, p=np.inf, distance_upper_bound=_SAME_PLACE)
        suspects = {
            frame: {first[row]: places[first[row]] for row in rows if row < len(first)}
            for frame, rows in zip(second, nearest.tolist(), strict=True)
            if rows[0] < len(first) and frame.id not in known
        }
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            yield from filter(None, pool.map(partial(_look_alike, thumbnails), suspects, suspects.values()))


def _look_alike(thumbnails: Callable[[str, _Box], Floats], frame: Frame, originals: dict[Frame, _Box]) -> Leak | None:
    for original, box in originals.items():
        if ((thumbnails(original.image, box) * thumbnails(frame.image, box)).sum(axis=1) > _SAME_PICTURE).all():
            return _leak(original, frame, "all but the same picture as")
    return None


def _place(frame: Frame, people: People) -> _Box:
    return tuple((people.boxes[people.areas.argmax()] / ((frame.width, frame.height) * 2)).clip(0, 1))


def _thumbnails(project: Project, image: str, box: _Box) -> Floats:
    """(2, pixels): the frame and the box, each with mean 0 and length 1."""
    with Image.open(project.frames.path(image)) as stored:
        grey = stored.convert("L")
    regions = None, tuple(np.multiply(box, grey.size * 2))
    pixels = np.array([grey.resize(_THUMBNAIL, Image.Resampling.BILINEAR, box) for box in regions], float).reshape(
        2, -1
    )
    pixels -= pixels.mean(axis=1, keepdims=True)
    return np.asarray(pixels / np.linalg.norm(pixels, axis=1, keepdims=True).clip(min=1))
