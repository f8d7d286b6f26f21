"""What every format is read into and written from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from thermdata.formats.origins import Origins
from thermdata.pose import People, Predictions

Split = Literal["train", "val", "test"]

UNSPLIT = "unsplit"
"""Stands in file and folder names for the split of images that have none."""

MAYBE_UNSEEN = (
    "CVAT also lists the images that nobody has opened, so those with nothing on them were read as not labelled"
)


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    """The image file."""
    width: int
    height: int
    people: People | None
    """`People.of()` means that nobody is there, None that the image isn't labelled."""
    predictions: Predictions | None = None
    split: Split | None = None
    source: str | None = None
    """The original file's name."""
    frame_index: int | None = None
    group: str | None = None
    known: int | None = None
    """The id of the `KnownFrame` that has its name and size."""
    origins: Origins | None = None
    """Of its people, or else of its predictions."""
    unconfirmed: bool = False
    """Whether it was read from a tool that writes a proposal which nobody has looked at as it writes a label."""

    @property
    def proposal(self) -> Predictions | None:
        """The predictions, where there is no label to write instead."""
        return self.predictions if self.people is None else None


@dataclass(frozen=True)
class LabelSet:
    format: str
    images: list[LabelledImage]
    notes: list[str]
    """What was left out, changed or assumed."""


class Notes:
    """Gathers what the user should know: each fact once, with where it applies."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}

    def add(self, fact: str, *places: str) -> None:
        self._places.setdefault(fact, {}).update(dict.fromkeys(places))

    def sentences(self) -> list[str]:
        return [f"{fact}: {some(list(places))}." if places else f"{fact}." for fact, places in self._places.items()]


def some(names: list[str], limit: int = 3) -> str:
    """The first few names, and how many follow."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")
