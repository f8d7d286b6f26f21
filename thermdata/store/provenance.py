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


def to_json(provenance: Iterable[Provenance]) -> str:
    return json.dumps(list(provenance), separators=(",", ":"))


@lru_cache(1000)  # Most labels have one of a few.
def from_json(text: str) -> tuple[Provenance, ...]:
    return tuple(Provenance(Origin(origin), model_id, tuple(touched)) for origin, model_id, touched in json.loads(text))
