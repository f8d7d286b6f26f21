"""The lines of YOLO label files to people.

A line is a class, a box and the points. Ultralytics' `save_txt` has a confidence in place of each flag, and may add the
person's score, a track id, or both.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from math import nan
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from thermdata.formats.bodies import Body, check_count, refuse_misread, with_flags
from thermdata.formats.labels import Notes
from thermdata.formats.names import Skeleton
from thermdata.formats.text import MALFORMED, read_text
from thermdata.formats.yolo.layout import Settings
from thermdata.formats.yolo.write import PROPOSALS
from thermdata.pose import NO_TRACK, Floats
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.support.errors import ThermdataError

Key = TypeVar("Key")
Line = Sequence[Any]
"""Its values, as text or as numbers."""

SAMPLE = 200
"""How many lines show how a data set lays them out."""


class LineParser:
    def __init__(self, settings: Settings, skeletons: dict[int, Skeleton], notes: Notes) -> None:
        self._names, self._skeletons, self._notes = settings.names, skeletons, notes
        self._per_point = settings.kpt_shape[1] if settings.kpt_shape else None
        self._has_scores = False

    def read(self, files: Mapping[Key, Path]) -> dict[Key, list[Body]]:
        """The people in each file, in shares of the image's size."""
        self.learn_layout(line for path in files.values() for line in _lines_in(path) or ())
        bodies = {key: self._file(path) for key, path in files.items()}
        refuse_misread(chain.from_iterable(bodies.values()))
        return bodies

    def learn_layout(self, lines: Iterable[Line]) -> None:
        """See how most lines go, so that one that is cut short can't pass for another layout."""
        per_point, scores = Counter[int](), 0
        for values in map(_numbers, islice(filter(None, lines), SAMPLE)):
            if len(values) > 5 and (skeleton := self._skeletons.get(values[0])):
                each, extra = divmod(len(values) - 5, len(skeleton.names))
                if each in (2, 3) and extra <= 2:
                    per_point[each] += 1
                    scores += bool(extra and 0 < values[-extra] < 1)
        self._has_scores = 2 * scores > per_point.total()
        self._per_point = self._per_point or max(per_point, key=per_point.__getitem__, default=None)

    def bodies(self, lines: Sequence[Line], where: str, *, kind: str = "line", scored: bool = False) -> list[Body]:
        """One image's people. `scored` says that a last value of 1 is a score, and no track id."""
        check_count(sum(map(bool, lines)), where)
        found = (
            self._body(_numbers(line), f"{where}, {kind} {number}", f"{kind.capitalize()} {number}", scored)
            for number, line in enumerate(lines, 1)
            if line
        )
        return [body for body in found if body]

    def _file(self, path: Path) -> list[Body]:
        if (lines := _lines_in(path)) is None:
            return [Body.empty(str(path)).faulty("the label file isn't UTF-8 text", "Save it as UTF-8.")]
        return self.bodies(lines, str(path), scored=PROPOSALS in path.parts[-3:-1])

    def _body(self, values: Floats, where: str, entry: str, scored: bool) -> Body | None:
        lost = not np.isfinite(values).all()
        if len(values) < 5 or (lost and not np.isfinite(values[0])):
            advice = "A line is a class's number, a box and the points, with spaces between the values."
            return Body.empty(where, entry).faulty("it doesn't begin with a class and a box", advice)
        number, names = int(values[0]), self._names
        if number != values[0] or number < 0 or (names and number not in names):
            return Body.empty(where, entry).faulty(f"there is no class {values[0]:g}", "Correct it.")
        if number not in self._skeletons:
            self._notes.add("Classes other than people were left out", names.get(number, str(number)))
            return None
        if lost:
            values = np.where(np.isfinite(values), values, nan)
        centre, size = values[1:3], values[3:5]
        box = np.concatenate([centre - size / 2, centre + size / 2])
        body = self._posed(box, values[5:], self._skeletons[number], where, entry, scored)
        if lost:
            body = _without_nan(body)
        if max(np.abs(values[1:5]).max(), np.abs(body.placed).max(initial=0)) > 2:
            return Body.empty(where, entry).faulty(
                "its coordinates aren't shares of the image's width and height, from 0 to 1",
                "They must be, and not pixels or percentages: divide them.",
            )
        return body

    def _posed(self, box: Floats, values: Floats, skeleton: Skeleton, where: str, entry: str, scored: bool) -> Body:
        """With the points, score and track in `values`, which follow the box."""
        count, per_point = len(skeleton.names), self._per_point or 3
        if not 0 <= len(values) - count * per_point <= 2:
            alone = Body(where, box, np.zeros((JOINT_COUNT, 3)), entry=entry)
            if not len(values):
                self._notes.add("Lines with a box alone were read as people without joints", where)
                return alone
            return alone.faulty(
                f"there are {5 + len(values)} values, where a class, a box and {count} points make "
                f"{5 + count * per_point}",
                "Correct the line or, for another skeleton, list its points under `kpt_names` in data.yaml.",
            )
        last: list[float] = values[count * per_point :].tolist()
        score, track = None, NO_TRACK
        if len(last) == 2 or (last and (scored or self._has_scores or not last[0].is_integer())):
            score = last.pop(0)
        if last:
            track = int(last[0]) if last[0].is_integer() else NO_TRACK - 1
        points = skeleton.pick(
            with_flags(values[: count * per_point].reshape(count, per_point), scored=score is not None)
        )
        flags = set(points[:, 2].tolist())
        # A label that has lost a value has coordinates among its flags too, but then flags among its coordinates.
        if score is None and not flags <= {0, 1, 2} and min(flags) >= 0 and max(flags) <= 1 and points.max() < 2:
            self._notes.add("Lines with confidences but no score were read as a model's, with a score of 1", where)
            score = 1
        body = Body(where, box, points, score, False, track, entry)
        return body if np.isnan(values).any() else body.in_range()


def _without_nan(body: Body) -> Body:
    points = np.where(np.isnan(body.points).any(axis=1, keepdims=True), 0, body.points)
    mended = replace(body, box=np.zeros(4) if np.isnan(body.box).any() else body.box, points=points)
    # Some tools write NaN for the place of an absent joint.
    if mended.box is body.box and np.array_equal(points[:, 2], body.points[:, 2]):
        return mended
    return mended.faulty("a value is NaN or no number, so its point or box was left out")


def _lines_in(path: Path) -> list[list[str]] | None:
    """None if it isn't text."""
    try:
        return [line.split() for line in read_text(path).splitlines()]
    except ThermdataError:
        return None


def _numbers(line: Line) -> Floats:
    """With NaN for a value that is no number."""
    try:
        return np.array(line, float).reshape(len(line))
    except MALFORMED:
        return np.array([_number(value) for value in line] if isinstance(line, list) else [])


def _number(value: Any) -> float:
    try:
        return float(value.replace(",", ".") if isinstance(value, str) else value)  # As some locales write it.
    except MALFORMED:
        return nan
