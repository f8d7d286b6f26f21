"""Where each person in a label came from, and which of their joints somebody touched."""

import json
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple


class Origin(StrEnum):
    MANUAL = "manual"
    """Placed with no model."""
    MODEL = "model"
    PROPAGATED = "propagated"
    """Carried over or copied from another frame."""
    IMPORTED = "imported"
    UNKNOWN = "unknown"
    """Not recorded, so a model may have helped."""


class Provenance(NamedTuple):
    origin: Origin = Origin.UNKNOWN
    model_id: int | None = None
    """The model that placed the person, or helped to propagate them."""
    touched: tuple[int, ...] = ()
    """The joints that somebody has placed, moved or flagged since."""
    accepted: bool = False
    """Whether somebody has accepted this person alone, in the filmstrip."""


class Aid(NamedTuple):
    """Something that a label's author had besides the picture. `Aid(Origin.MANUAL)` is somebody else's label."""

    origin: Origin
    model_id: int | None = None


def aids_in(provenance: Iterable[Provenance]) -> frozenset[Aid]:
    return frozenset(Aid(one.origin, one.model_id) for one in provenance) - {Aid(Origin.MANUAL)}


def aids_to_json(aids: Iterable[Aid]) -> str:
    return json.dumps(sorted(aids, key=str), separators=(",", ":"))


@lru_cache(1000)
def aids_from_json(text: str) -> frozenset[Aid]:
    return frozenset(Aid(Origin(origin), model_id) for origin, model_id in json.loads(text))


def to_json(provenance: Iterable[Provenance]) -> str:
    return json.dumps(list(provenance), separators=(",", ":"))


@lru_cache(1000)  # Most labels have one of a few.
def from_json(text: str) -> tuple[Provenance, ...]:
    return tuple(Provenance(Origin(one[0]), one[1], tuple(one[2]), *one[3:]) for one in json.loads(text))
