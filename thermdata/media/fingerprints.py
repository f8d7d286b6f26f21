"""Fingerprints of frames, and finding the same footage by them.

A fingerprint is a picture reduced to 12×8 cells, with mean 0 and length 1, so size, contrast and compression hardly
change it. Two recordings of one scene have close fingerprints too. So a match must be much closer than the footage
comes to itself at another moment, and blank frames match nothing.
"""

from collections.abc import Iterator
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
_UNIT = 32767
_BLANK = 0.5
"""The least standard deviation of the cells of an 8-bit picture that shows something."""

_FARTHEST = 0.15
"""The greatest distance between the fingerprints of a frame and its copy."""
_CLOSER = 0.5
"""A copy's distance, as a share of the distance to another moment."""
_MOMENT = 12
"""The frames of video from one moment to another."""
_STRETCH = 60
"""The frames on each side of a match over which two videos must change in step."""
_IN_STEP = 0.8
"""The least correlation between their changes."""
_BALL = 32
"""The frames that a search passes over at once, and from which it takes one to look for."""

_CHECKED_SIZE = 128, 96
_SAME_DETAIL = 0.3
"""The largest local difference between a picture and its copy, in standard deviations of the picture."""


def cells_of(pixels: NDArray[Any]) -> Floats:
    """(8, 12): a picture's mean brightness in overlapping cells. It runs on every frame of every video."""
    small: Any = pixels if pixels.dtype == np.uint8 else np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    while small.shape[1] >= 160 and not (small.shape[0] | small.shape[1]) & 1:
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # Far faster than other ratios.
    if small.ndim == 3:
        small = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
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
        step = min(_BALL, len(self.points) // 8) or 1
        rows = np.array([at + self.change[at : at + step].argmax() for at in range(0, len(self.points), step)])
        return rows[self.change[rows] > 0]

    def balls(self) -> Floats:
        """(n, 97): the centre and radius of balls that hold all the fingerprints."""
        runs = [self.points[at : at + _BALL] for at in range(0, len(self.points), _BALL)]
        centres = [run.mean(axis=0) for run in runs]
        radii = [np.linalg.norm(run - centre, axis=1).max() for run, centre in zip(runs, centres, strict=True)]
        return np.asarray(np.c_[centres, radii], np.float32)

    def may_match(self, balls: Floats, *, stills: bool) -> NDArray[np.bool_]:
        """Which balls of other stills, or of other video, may hold a copy of one of these frames."""
        rows = np.flatnonzero(self.shown) if stills or self.stills else self.landmarks
        reach = _FARTHEST if stills or self.stills else self.reach(rows)[:, None]
        return np.asarray((_distances(self.points[rows], balls[:, :-1]) <= balls[:, -1] + reach + 1e-3).any(axis=0))

    def reach(self, rows: Rows) -> Floats:
        return np.asarray(np.minimum(_CLOSER * self.change[rows], _FARTHEST), np.float32)

    def apartness(self, rows: Rows) -> Floats:
        """These frames' distances from the nearest frame of another moment."""
        apart = abs(rows[:, None] - np.arange(len(self.points))) >= (1 if self.stills else _MOMENT)
        distances = _distances(self.points[rows], self.points)
        if self.stills:  # A folder may hold one picture twice.
            apart &= distances > 1e-3
        return np.asarray(np.where(apart, distances, np.inf).min(axis=1), np.float32)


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


def align(first: Part, second: Part) -> Iterator[tuple[int, Alignment]]:
    """Yield the number of each landmark around which two videos change in step, with their alignment there."""
    rows = first.landmarks
    nearest, distances = _nearest(first.points[rows], second.points)
    close = distances < first.reach(rows)
    for row, theirs in zip(rows[close].tolist(), nearest[close].tolist(), strict=True):
        around = Part(first.records[max(row - _STRETCH, 0) : row + _STRETCH], stills=False)
        index, their_index = int(first.records["index"][row]), int(second.records["index"][theirs])
        for speed in _speeds(around, second, index, their_index):
            if _in_step(around, second, alignment := Alignment(speed, their_index - speed * index)):
                yield index, alignment
                break


def match_stills(first: Part, second: Part) -> list[tuple[int, int]]:
    """The rows of two parts, one or both of stills, that seem to be the same picture. The surest come first."""
    if not first.stills:
        return [(ours, theirs) for theirs, ours in match_stills(second, first)]
    nearest, distances = _nearest(first.points, second.points)
    rows = np.flatnonzero(first.shown & (distances < _FARTHEST))
    apartness = second.apartness(nearest[rows])
    shares = distances[rows] / np.maximum(apartness, 1e-9) + (apartness < 1e-3)
    return [(int(rows[at]), int(nearest[rows[at]])) for at in shares.argsort(kind="stable") if shares[at] < _CLOSER]


def same_detail(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Whether two pictures agree everywhere, as they don't if somebody holds an arm another way."""
    ours, theirs = map(_detail, (first, second))
    return bool(abs(ours - theirs).max() < _SAME_DETAIL)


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
