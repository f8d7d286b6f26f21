"""Done frames that are all but the same on both sides of a split, so that a score on one measures memory."""

import os
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations

import numpy as np
from PIL import Image

from thermdata.curate.splits import SPLITS
from thermdata.pose import Floats, People
from thermdata.store import LABELLED, Frame, Project
from thermdata.support.errors import remedy
from thermdata.support.words import count, frame_name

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
        first, second = (f"{frame_name(frame)} ({frame.split})" for frame in (self.first, self.second))
        return f"{second} is {self.relation} {first}"


@dataclass(frozen=True)
class Leaks:
    frame_ids: frozenset[int] = frozenset()
    """The done frames of val and test whose footage is also in an earlier split."""
    example: Leak | None = None

    def __bool__(self) -> bool:
        return bool(self.frame_ids)

    def __str__(self) -> str:
        return bool(self) * (
            f"The splits leak in {count(len(self.frame_ids), 'frame')}, where scores measure memory: {self.example}. "
            + remedy(
                command="Draw the splits anew with `thermdata split --redraw`, or exclude the copies.",
                app="Press “Redraw the splits” on the Ingest page, or exclude the copies.",
            )
        )


def known_leaks(project: Project, among: Container[int] | None = None) -> Leaks:
    """The leaks that the database shows. It reads no pixels, so it is cheap enough for every score."""
    found = {later: how for later, how in _known(project).items() if among is None or later in among}
    return Leaks(frozenset(found), next(_leaks(project, found), None))


def find_leaks(project: Project) -> list[Leak]:
    """The known leaks and those that only pixels show: one for each frame on the later side of train, val, test."""
    known = _known(project)
    done = [frame for frame in project.frames.find(states=LABELLED) if frame.split in SPLITS]
    alike = {leak.second.id: leak for leak in _look_alikes(project, done, known)}
    return [*alike.values(), *_leaks(project, known)]


def _known(project: Project) -> dict[int, tuple[int, str]]:
    """For each leaking frame, the frame of an earlier split that gives it away, and how they are related."""
    pairs = {
        "a neighbour of": project.overlaps.neighbours_across_splits(_NEIGHBOUR_SECONDS),
        "the same footage as": project.overlaps.twins_across_splits(done=True),
        "a copy of": project.overlaps.copies_across_splits(),
    }
    return {later: (earlier, relation) for relation, found in pairs.items() for earlier, later in found}


def _leaks(project: Project, known: dict[int, tuple[int, str]]) -> Iterator[Leak]:
    return (Leak(project.frames[first], project.frames[second], how) for second, (first, how) in known.items())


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
            return Leak(original, frame, "all but the same picture as")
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
