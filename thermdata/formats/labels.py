"""What every format is read into and written from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from thermdata.formats.origins import Origins
from thermdata.pose import People, Predictions
from thermdata.support.names import readable
from thermdata.support.words import some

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
    doubts: tuple[str, ...] = ()
    """What was wrong with its entries, in sentences. It then holds what could be saved, for a person to check."""

    @property
    def name(self) -> str:
        """As the app will name its frame."""
        source = self.source or readable(self.path.name)
        return name_in_video(source, self.frame_index) if self.frame_index else source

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
    left_out: list[str] = field(default_factory=list)
    """A sentence for each entry that no frame can take, as when its image is missing."""


class Notes:
    """Gathers what the user should know: each fact once, with where it applies."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}
        self._left_out: list[str] = []

    def add(self, fact: str, *places: str) -> None:
        self._places.setdefault(fact, {}).update(dict.fromkeys(places))

    def sentences(self) -> list[str]:
        facts = self._places.items()
        return [readable(f"{fact}: {some(list(places))}." if places else f"{fact}.") for fact, places in facts]

    def leave_out(self, sentence: str) -> None:
        """Unlike facts, these are all listed."""
        self._left_out.append(readable(sentence))

    @property
    def left_out(self) -> list[str]:
        return list(self._left_out)

    def label_set(self, format: str, images: list[LabelledImage]) -> LabelSet:
        return LabelSet(format, images, self.sentences(), self.left_out)


def name_in_video(source: str, index: int) -> str:
    """As the app names a video's frame."""
    return f"{source}, frame {index}"
