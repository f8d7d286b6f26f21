"""Turns images with loose shapes into labels, for the readers of CVAT, Label Studio and LabelMe files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import mul

from thermdata.formats.bodies import Collected, collect
from thermdata.formats.labels import LabelSet, Notes, Split
from thermdata.formats.origins import Origins
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.shapes import Shape, check_names, people_of
from thermdata.formats.text import MALFORMED, why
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
    doubts: Sequence[str] = ()
    """Why some of its shapes couldn't be read."""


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
    if not any(drawing.shapes for drawing in drawings):
        unread = [*(f"{one.image.name}: {doubt}" for one in drawings for doubt in one.doubts), *notes.left_out]
        if unread:
            raise ThermdataError(f"Nothing in {where} can be read. {unread[0]} Correct it, or export it again.")
    if any(drawing.shapes for drawing in drawings) or not any(drawing.origins for drawing in drawings):
        check_names((shape for drawing in drawings for shape in drawing.shapes or ()), where, notes)
    wanted = [one.image if one.shapes is not None else one.image._replace(labelled=False) for one in drawings]
    images = []
    for drawing, image in zip(drawings, search.find(wanted, notes, by_stem=by_stem), strict=True):
        if image is None:
            continue
        if drawing.shapes is None:
            notes.add("Images that nobody had labelled were read as not labelled", drawing.image.name)
            images.append(replace(image, split=drawing.split))
            continue
        shapes, scale = drawing.shapes, (image.width / 100, image.height / 100) * 2
        if percent:
            shapes = [Shape(shape.name, tuple(map(mul, shape.place, scale)), *shape[2:]) for shape in shapes]
        found = _label_or_proposal(drawing, shapes, notes)
        found = found._replace(doubts=(*drawing.doubts, *found.doubts))
        images.append(found.onto(image, split=drawing.split, origins=drawing.origins, unconfirmed=drawing.unconfirmed))
    return notes.label_set(format, images)


def _label_or_proposal(drawing: Drawing, shapes: list[Shape], notes: Notes) -> Collected:
    name, origins = drawing.image.name, drawing.origins
    if not drawing.by_model:
        found = collect(people_of(shapes, name, notes, by_model=False), labelled=True, notes=notes)
        assert found.people is not None
        if not (drawing.unconfirmed and origins and origins.proposal and origins.is_unchanged(found.people)):
            if not (found.people or origins or found.doubts or drawing.doubts):
                notes.add("Images without people were read as having nobody in them", name)
            return found
    return collect(people_of(shapes, name, notes, by_model=True), labelled=False, notes=notes)


def unreadable(shape: object, error: Exception) -> str:
    """The doubt about a shape, given by its label if it has one, that raised one of `MALFORMED`."""
    return f"{f'The shape {shape!r:.60}' if isinstance(shape, str) else 'A shape'} was left out, as {why(error)}."


@contextmanager
def reading(where: str, tool: str) -> Iterator[None]:
    """Report a missing key or a wrong type as a file that isn't as the tool writes it."""
    try:
        yield
    except MALFORMED as error:
        raise ThermdataError(
            f"{where} isn't as {tool} writes it: {why(error)}. Correct it, or export it again."
        ) from error
