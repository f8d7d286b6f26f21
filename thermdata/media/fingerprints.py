"""Fingerprints of frames, and finding the same footage by them.

A fingerprint is a picture reduced to 12×8 cells, with mean 0 and length 1, so size, contrast and compression hardly
change it. Two recordings of one scene have close fingerprints too. So a match must be much closer than the footage
comes to itself at another moment, and blank frames match nothing.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

_COLUMNS, _ROWS = 12, 8
CELLS = _COLUMNS * _ROWS
RECORD = np.dtype([("frame", "<i8"), ("index", "<i4"), ("time", "<f4"), ("cells", "<i2", CELLS)])
"""A source frame: the nearest kept frame, its own number and time, and its fingerprint."""
_SMALL = 12_000
"""The pixels to which a picture is halved before its cells are taken."""
BALL = np.dtype(("<f4", CELLS + 1))
_UNIT = 32767
_BLANK = 0.5
"""The least standard deviation of the cells of an 8-bit picture that shows something."""

_FARTHEST = 0.15
"""The greatest distance between the fingerprints of a frame and its copy."""
_CLEAR, _HOPELESS = 0.5, 3
"""A still's distance from a frame, as a share of that frame's distance from another moment."""
_ROUNDING = 1e-3
_MOMENT = 12
"""The frames of video from one moment to another."""
_STRETCH = 60
"""The frames on each side of a match over which two videos must change in step."""
_IN_STEP = 0.7
"""The least share of their changes that they have in common."""
_TRIES = 4
_RUN = 32
"""The frames that a search passes over at once, and from which it takes one to look for."""

_CHECKED_SIZE = 128, 96
_SAME_DETAIL = 0.6
"""The largest local difference between a picture and its copy, in standard deviations of the picture."""
_STRAY = 0.15
"""How far a copy may lie from its original, as a share of the way to another moment."""


def cells_of(pixels: NDArray[Any]) -> Floats:
    """(8, 12): a picture's mean brightness in overlapping cells. It runs on every frame of every video."""
    small: Any = pixels if pixels.dtype == np.uint8 else np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    if small.ndim == 3:
        small = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    while small.size > _SMALL and min(small.shape) > 1:
        small = cv2.resize(small, (small.shape[1] // 2, len(small) // 2))  # Far faster than one step by area.
    cells: Floats = _weights(_ROWS, len(small)) @ small.astype(np.float32) @ _weights(_COLUMNS, small.shape[1]).T
    return cells if pixels.dtype == np.uint8 else cells * 1000  # Raw values come in any unit.


def fingerprints(cells: Floats) -> NDArray[np.int16]:
    """(n, 96), from the cells of n pictures. A blank picture's is all zeros."""
    flat = cells.reshape(-1, CELLS).astype(np.float64)
    flat -= flat.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(flat, axis=1, keepdims=True)
    return np.asarray(np.rint(flat * _UNIT / np.where(lengths > _BLANK * CELLS**0.5, lengths, np.inf)), np.int16)


@dataclass(frozen=True, eq=False)
class Part:
    """The fingerprints of a stretch of one recording, of every source frame and not only the kept ones."""

    records: NDArray[np.void]
    stills: bool
    """Whether its frames are matched one by one, and not as a stretch of video."""

    @cached_property
    def points(self) -> Floats:
        return np.asarray(self.records["cells"] / np.float32(_UNIT), np.float32)

    @cached_property
    def shown(self) -> NDArray[np.bool_]:
        """Which frames aren't blank."""
        return np.asarray(self.records["cells"].any(axis=1))

    @cached_property
    def change(self) -> Floats:
        """Each frame's distance from the moment before it or the one after, whichever is less."""
        lag = min(_MOMENT, len(self.points) // 2) or 1
        steps = np.linalg.norm(self.points[lag:] - self.points[:-lag], axis=1)
        ends = np.full(lag, np.inf, np.float32)
        return np.asarray(np.minimum(np.r_[steps, ends], np.r_[ends, steps]) * self.shown, np.float32)

    @cached_property
    def landmarks(self) -> Rows:
        """The frame that changes most in each second or so."""
        step = min(_RUN, len(self.points) // 8) or 1
        rows = np.array([at + self.change[at : at + step].argmax() for at in range(0, len(self.points), step)])
        return np.asarray(rows[self.change[rows] > 0])

    def balls(self) -> Floats:
        """(n, 97): the centre and radius of a ball around all the fingerprints, and then of one around each run."""
        runs = [self.points, *(self.points[at : at + _RUN] for at in range(0, len(self.points), _RUN))]
        centres = [run.mean(axis=0) for run in runs]
        radii = [np.linalg.norm(run - centre, axis=1).max() for run, centre in zip(runs, centres, strict=True)]
        return np.asarray(np.c_[centres, radii], np.float32)

    def may_match(self, balls: Floats, *, stills: bool) -> NDArray[np.bool_]:
        """Which balls of other stills, or of other video, may hold a copy of one of these frames."""
        rows = np.flatnonzero(self.shown) if stills or self.stills else self.landmarks
        reach = _FARTHEST if stills or self.stills else self.reach(rows)[:, None]
        return np.asarray(
            (_distances(self.points[rows], balls[:, :-1]) <= balls[:, -1] + reach + _ROUNDING).any(axis=0)
        )

    def reach(self, rows: Rows) -> Floats:
        return np.asarray(np.minimum(self.change[rows], _FARTHEST), np.float32)

    def other_moments(self, row: int) -> list[int]:
        """The rows most like this one, at least a moment before it and after it, or as far as the part reaches."""
        gap, distances = 1 if self.stills else _MOMENT, np.linalg.norm(self.points - self.points[row], axis=1)
        rows = np.flatnonzero((distances > 0) | (not self.stills))  # A folder may hold one picture twice.
        last = len(self.points) - 1
        sides = rows[(rows < row) & (rows <= max(row - gap, 0))], rows[(rows > row) & (rows >= min(row + gap, last))]
        return [int(side[distances[side].argmin()]) for side in sides if len(side)]


class Alignment(NamedTuple):
    """Frame number n of one video is frame number `speed` × n + `start` of another."""

    speed: float
    start: float

    def __call__(self, index: Any) -> Any:
        return self.speed * index + self.start

    def rows(self, first: Part, second: Part) -> tuple[Rows, Rows]:
        """The rows of two parts that it puts together and that look alike."""
        wanted, theirs = self(first.records["index"]), second.records["index"]
        rows = np.searchsorted(theirs, wanted - 0.5).clip(max=len(theirs) - 1)
        alike = np.linalg.norm(first.points - second.points[rows], axis=1) < _FARTHEST
        found = np.flatnonzero((abs(theirs[rows] - wanted) <= 0.5) & alike)
        return found, rows[found]


def align(first: Part, second: Part) -> Iterator[tuple[int, int, Alignment]]:
    """Yield each landmark around which two videos change in step: its row, the other's, and their alignment there."""
    rows, failures = first.landmarks, 0
    nearest, distances = _nearest(first.points[rows], second.points)
    shares = distances / first.reach(rows)
    for at in shares.argsort(kind="stable")[: np.count_nonzero(shares < 1)]:
        row, theirs = int(rows[at]), int(nearest[at])
        around = Part(first.records[max(row - _STRETCH, 0) : row + _STRETCH], stills=False)
        index, their_index = int(first.records["index"][row]), int(second.records["index"][theirs])
        tried = (Alignment(speed, their_index - speed * index) for speed in _speeds(around, second, index, their_index))
        if alignment := next((one for one in tried if _in_step(around, second, one)), None):
            yield row, theirs, alignment
        elif (failures := failures + 1) == _TRIES:
            return


class Likeness(NamedTuple):
    """A still, and the frame of another part that is most like it."""

    doubt: float
    """Their distance, as a share of that frame's distance from another moment."""
    distance: float
    still: int
    frame: int

    @property
    def is_clear(self) -> bool:
        return self.doubt < _CLEAR


def match_stills(stills: Part, other: Part) -> list[Likeness]:
    """The stills that may be frames of another part, the surest first."""
    nearest, distances = _nearest(stills.points, other.points)
    rows = np.flatnonzero(stills.shown & (distances < _FARTHEST))
    frames = nearest[rows]
    apart = _distances(other.points[frames], other.points)
    apart[abs(frames[:, None] - np.arange(len(other.points))) < (1 if other.stills else _MOMENT)] = np.inf
    if other.stills:
        apart[apart < _ROUNDING] = np.inf
    doubts = distances[rows] / np.maximum(apart.min(axis=1), _ROUNDING)
    found = map(Likeness, doubts.tolist(), distances[rows].tolist(), rows.tolist(), frames.tolist())
    return sorted(one for one in found if one.doubt < _HOPELESS)


def same_picture(copy: NDArray[Any], original: NDArray[Any], other_moments: Iterable[NDArray[Any]] = ()) -> bool:
    """Whether two pictures agree everywhere, and the copy has what sets the original apart from other moments.

    In a scene where nothing moves, that is the sensor's noise, of which another recording has just half.
    """
    ours, theirs = _detail(copy), _detail(original)
    if abs(ours - theirs).max() > _SAME_DETAIL:
        return False
    for moment in map(_detail, other_moments):
        step = theirs - moment
        if abs(((ours - theirs) * step).sum()) >= _STRAY * (step * step).sum():
            return False
    return True


def _detail(pixels: NDArray[Any]) -> Floats:
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    small: Any = cv2.resize(values, _CHECKED_SIZE, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) if small.ndim == 3 else small, (0, 0), 1)
    return np.asarray((small - small.mean()) / (small.std() or 1), np.float32)


def _speeds(first: Part, second: Part, index: int, their_index: int) -> Iterator[float]:
    """The same frames, the same times at another frame rate, or whatever fits the nearest frames."""
    yield 1.0
    ours, theirs = (np.ptp(part.records["time"]) / (np.ptp(part.records["index"]) or 1) for part in (first, second))
    if ours and theirs:
        yield float(ours / theirs)
    steps = first.records["index"] - index
    if (far := abs(steps) >= _MOMENT // 2).any():
        nearest, _ = _nearest(first.points[far], second.points)
        yield float(np.median((second.records["index"][nearest] - their_index) / steps[far]))


def _in_step(first: Part, second: Part, alignment: Alignment) -> bool:
    """Changes are compared, since they hold nothing of the scene, nor of what an encoder does to it throughout."""
    ours, theirs = alignment.rows(first, second)
    if len(ours) < 3:
        return False
    lag = min(_MOMENT // 2, len(ours) // 2)
    one, other = ((points[lag:] - points[:-lag]).ravel() for points in (first.points[ours], second.points[theirs]))
    return bool(one @ other > _IN_STEP * max(one @ one, other @ other))


def _nearest(points: Floats, among: Floats) -> tuple[Rows, Floats]:
    centre = among.mean(axis=0)  # Near the origin, small distances survive rounding.
    rows = _distances(points - centre, among - centre).argmin(axis=1)
    return rows, np.linalg.norm(points - among[rows], axis=1)


def _distances(first: Floats, second: Floats) -> Floats:
    squares = first @ (-2 * second.T)
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.asarray(np.sqrt(squares.clip(min=0, out=squares), out=squares))


@lru_cache(64)
def _weights(cells: int, pixels: int) -> Floats:
    """(cells, pixels): a triangle for each cell, so that a shift by part of a pixel changes little."""
    places = (np.arange(pixels) + 0.5) * cells / pixels - 0.5
    weights = (1 - abs(places - np.arange(cells)[:, None])).clip(min=1e-9)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
