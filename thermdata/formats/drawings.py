"""Turns images with loose shapes into labels, for the readers of CVAT, Label Studio and LabelMe files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import mul
from typing import Any

from thermdata.formats.bodies import collect
from thermdata.formats.labels import LabelSet, Notes, Split
from thermdata.formats.origins import Origins
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.shapes import Shape, check_names, people_of
from thermdata.pose import People, Predictions
from thermdata.support.errors import ThermdataError


@dataclass(frozen=True)
class Drawing:
    image: ImageRef
    shapes: list[Shape] | None
    """None if nobody has labelled the image."""
    by_model: bool = False
    split: Split | None = None
    origins: Origins | None = None
    unconfirmed: bool = False
    """Whether the file leaves open that these are a proposal which nobody has looked at."""


def read_drawings(
    format: str,
    drawings: Sequence[Drawing],
    where: str,
    search: Search,
    notes: Notes,
    *,
    by_stem: bool = False,
    percent: bool = False,
) -> LabelSet:
    """With `percent`, places are hundredths of the image's size."""
    if any(drawing.shapes for drawing in drawings) or not any(drawing.origins for drawing in drawings):
        check_names((shape for drawing in drawings for shape in drawing.shapes or ()), where, notes)
    images = search.find([drawing.image for drawing in drawings], notes, by_stem=by_stem)
    for row, (drawing, image) in enumerate(zip(drawings, images, strict=True)):
        if drawing.shapes is None:
            notes.add("Images that nobody had labelled were read as not labelled", drawing.image.name)
            images[row] = replace(image, split=drawing.split)
            continue
        shapes, scale = drawing.shapes, (image.width / 100, image.height / 100) * 2
        if percent:
            shapes = [Shape(shape.name, tuple(map(mul, shape.place, scale)), *shape[2:]) for shape in shapes]
        people, predictions = _label_or_proposal(drawing, shapes, notes)
        facts: dict[str, Any] = {"split": drawing.split, "origins": drawing.origins, "unconfirmed": drawing.unconfirmed}
        images[row] = replace(image, people=people, predictions=predictions, **facts)
    return LabelSet(format, images, notes.sentences())


def _label_or_proposal(drawing: Drawing, shapes: list[Shape], notes: Notes) -> tuple[People | None, Predictions | None]:
    name, origins = drawing.image.name, drawing.origins
    if not drawing.by_model:
        people, _ = collect(people_of(shapes, name, notes, by_model=False), labelled=True, notes=notes)
        assert people is not None
        if not (drawing.unconfirmed and origins and origins.proposal and origins.is_unchanged(people)):
            if not people and not origins:
                notes.add("Images without people were read as having nobody in them", name)
            return people, None
    return collect(people_of(shapes, name, notes, by_model=True), labelled=False, notes=notes)


@contextmanager
def reading(where: str, tool: str) -> Iterator[None]:
    """Report a missing key or a wrong type as a file that isn't as the tool writes it."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else f"{error!s:.120}"
        raise ThermdataError(f"{where} isn't as {tool} writes it: {fault}. Correct it, or export it again.") from error
