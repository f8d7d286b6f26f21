"""Where a label came from, as a record that goes with its image through files and other tools.

Those tools keep the record as it is while people edit the shapes. So it also holds the people as they were written,
and whatever differs from them has been changed elsewhere.
"""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from thermdata.pose import Floats, People
from thermdata.pose.assignment import assign
from thermdata.pose.matching import likeness
from thermdata.pose.people import MAX_PEOPLE
from thermdata.pose.skeleton import JOINT_COUNT

MANUAL, MODEL, IMPORTED = "manual", "model", "imported"

_SAME_PIXELS = 0.05
"""CVAT rounds to hundredths of a pixel."""
_SAME_PERSON = 0.1
_TELLING_JOINTS = 3
"""This many joints of one person don't fall on a model's by chance."""
_POINTS, _WIDTH = slice(5, None), 5 + 3 * JOINT_COUNT


class PersonOrigin(NamedTuple):
    origin: str
    model: str | None = None
    touched: tuple[int, ...] = ()
    accepted: bool = False


@dataclass(frozen=True, eq=False)
class Origins:
    people: tuple[PersonOrigin, ...]
    aids: tuple[tuple[str, str | None], ...] = ()
    """The origin and the model of all that its authors had besides the picture."""
    models: Mapping[str, str] = field(default_factory=dict)
    """The hash of the weights of each model that is named."""
    proposal: bool = False
    written: Floats | None = None
    """The people as they were written, in a record that has been read; see `table_of`."""

    @classmethod
    def of_proposal(cls, people: int, models: Mapping[str, str]) -> Self:
        """`models` are the one that proposed, if it is known, and then any that it descends from."""
        aids = tuple((MODEL, name) for name in models) or ((MODEL, None),)
        return cls((PersonOrigin(*aids[0]),) * people, aids, models, proposal=True)

    @property
    def proposer(self) -> str | None:
        return self.aids[0][1] if self.proposal and self.aids else None

    def to_json(self, written: People) -> dict[str, Any]:
        return {
            "people": [person._asdict() for person in self.people],
            "aids": self.aids,
            "models": self.models,
            "proposal": self.proposal,
            "written": base64.b64encode(table_of(written).astype("<f4").tobytes()).decode(),
        }

    @classmethod
    def from_json(cls, record: Any) -> Self:
        """A damaged one raises whatever a missing key or a wrong type does."""
        models = {name: str(digest) for name, digest in record["models"].items()}
        people = tuple(
            PersonOrigin(str(one["origin"]), one["model"], tuple(map(_joint, one["touched"])), bool(one["accepted"]))
            for one in record["people"]
        )
        aids = tuple((str(origin), model) for origin, model in record["aids"])
        written = np.frombuffer(base64.b64decode(record["written"]), "<f4").reshape(len(people), _WIDTH)
        named = {one[1] for one in (*people, *aids)} - {None}
        if not named <= models.keys() or len(people) > MAX_PEOPLE or not np.isfinite(written).all():
            raise ValueError
        return cls(people, aids, models, bool(record["proposal"]), written.astype(np.float64))

    def is_unchanged(self, people: People) -> bool:
        return self.written is not None and _order(table_of(people), self.written) is not None

    def updated(self, people: People) -> Self:
        """The origins of these people, who may since have been reordered, edited, added or deleted elsewhere."""
        assert self.written is not None
        now, then, imported = table_of(people), self.written, (*self.aids, (IMPORTED, None))
        if (order := _order(now, then)) is not None:
            own = tuple(self.people[row] for row in order)
            return replace(self, people=own, aids=imported if self.proposal else self.aids)
        found = [PersonOrigin(IMPORTED)] * len(people)
        for row, before in zip(*assign(likeness(people, _people_in(then)), _SAME_PERSON), strict=True):
            differs, person = np.abs(now[row] - then[before]) > _SAME_PIXELS, self.people[before]
            if not differs.any():
                found[row] = person
            elif person.origin != MANUAL:  # Nobody can tell what helped the change, so a manual one counts as imported.
                moved = np.flatnonzero(differs[_POINTS].reshape(-1, 3).any(axis=1)).tolist()
                found[row] = PersonOrigin(person.origin, person.model, tuple(sorted({*person.touched, *moved})))
        return replace(self, people=tuple(found), aids=imported)


def table_of(people: People) -> Floats:
    """(n, 56): each person's box, whether it is a crowd's, and x, y and flag of each joint; zeros for an absent one."""
    table = np.empty((len(people), _WIDTH))
    table[:, :4], table[:, 4] = people.boxes, people.crowd
    points = table[:, _POINTS].reshape(-1, JOINT_COUNT, 3)
    points[..., :2], points[..., 2] = people.joints, people.visibility
    points[~people.labelled] = 0
    return table


def is_same(first: People, second: People, *, boxes: bool = True) -> bool:
    """Equal but for order, rounding, tracks and where absent joints lie."""
    columns = slice(None) if boxes else _POINTS
    return _order(table_of(first)[:, columns], table_of(second)[:, columns]) is not None


def began_from(people: People, draft: People) -> bool:
    """Whether somebody still has several joints exactly where the draft put them."""
    for joints, labelled in zip(people.joints, people.labelled, strict=True):
        still = (np.abs(draft.joints - joints) <= _SAME_PIXELS).all(axis=2) & draft.labelled & labelled
        if (still.sum(axis=1) >= _TELLING_JOINTS).any():
            return True
    return False


def _order(now: Floats, then: Floats) -> list[int] | None:
    """For each row of `now`, its own equal row of `then`. None if the two don't have the same rows."""
    if len(now) != len(then):
        return None
    if np.abs(now - then).max(initial=0) <= _SAME_PIXELS:
        return list(range(len(now)))
    order, free = [], np.ones(len(then), bool)
    for row in now:
        if not (equal := free & (np.abs(then - row).max(axis=1) <= _SAME_PIXELS)).any():
            return None
        order.append(int(equal.argmax()))
        free[order[-1]] = False
    return order


def _people_in(table: Floats) -> People:
    points = table[:, _POINTS].reshape(-1, JOINT_COUNT, 3)
    return People.of(table[:, :4], points[..., :2], points[..., 2] > 0, crowd=table[:, 4] > 0)


def _joint(number: int) -> int:
    return range(JOINT_COUNT).index(int(number))
