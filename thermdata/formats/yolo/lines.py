"""The lines of YOLO label files to people."""

from pathlib import Path

import numpy as np

from thermdata.formats.bodies import Body, check_count, with_flags
from thermdata.formats.labels import Notes
from thermdata.formats.names import Skeleton
from thermdata.formats.text import read_text
from thermdata.formats.yolo.layout import Settings
from thermdata.pose import Floats
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.support.errors import ThermdataError


class LineParser:
    def __init__(self, settings: Settings, skeletons: dict[int, Skeleton], notes: Notes) -> None:
        self.names, self.skeletons, self.notes = settings.names, skeletons, notes
        self.values_per_point = settings.kpt_shape[1] if settings.kpt_shape else None

    def bodies(self, path: Path) -> list[Body]:
        """In shares of the image's size."""
        lines = [(number, line) for number, line in enumerate(read_text(path).splitlines(), 1) if line.strip()]
        check_count(len(lines), str(path))
        return [body for number, line in lines if (body := self._body(line, f"{path}, line {number}"))]

    def _body(self, line: str, where: str) -> Body | None:
        values = _numbers(line, where)
        number, names = int(values[0]), self.names
        if number != values[0] or number < 0 or (names and number not in names):
            raise ThermdataError(f"{where}: there is no class {values[0]:g}. Correct it.")
        if number not in self.skeletons:
            self.notes.add("Classes other than people were left out", names.get(number, str(number)))
            return None
        points, score = self._points(values[5:], self.skeletons[number], where)
        centre, size = values[1:3], values[3:5]
        body = Body(where, np.concatenate([centre - size / 2, centre + size / 2]), points, score)
        if max(np.abs(values[1:5]).max(), np.abs(body.placed).max(initial=0)) > 2:
            raise ThermdataError(
                f"{where}: coordinates must be shares of the image's width and height, from 0 to 1, not pixels or "
                "percentages. Divide them."
            )
        return body

    def _points(self, values: Floats, skeleton: Skeleton, where: str) -> tuple[Floats, float | None]:
        """(17, 3), and the score that follows them."""
        if not len(values):
            self.notes.add("Lines with a box alone were read as people without joints", where)
            return np.zeros((JOINT_COUNT, 3)), None
        count = len(skeleton.names)
        per_point, extra = divmod(len(values), count)
        if extra > 1 or per_point not in (2, 3) or per_point != (self.values_per_point or per_point):
            raise ThermdataError(
                f"{where}: there are {5 + len(values)} values, where a class, a box and a person's {count} joints make "
                f"{5 + count * (self.values_per_point or 3)}. Correct the line or, for another skeleton, list its "
                "points under `kpt_names` in data.yaml."
            )
        self.values_per_point = per_point  # So that a line cut short can't pass for one without flags.
        points = with_flags(values[: count * per_point].reshape(count, per_point), scored=bool(extra))
        return skeleton.pick(points), float(values[-1]) if extra else None


def _numbers(line: str, where: str) -> Floats:
    try:
        values = np.array(line.split(), float)
    except ValueError as error:
        raise ThermdataError(f"{where}: {error!s:.80}. Use decimal points, and spaces between values.") from error
    if len(values) < 5 or not np.isfinite(values).all():
        raise ThermdataError(f"{where}: a value is missing, NaN or infinite. Correct or remove the line.")
    return values
