"""The parts of a COCO file that are read, checked as they are loaded."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, ValidationError, WrapValidator
from pydantic_core import ErrorDetails

from thermdata.formats.records import RECORD
from thermdata.formats.text import shown
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.support.errors import ThermdataError
from thermdata.support.names import readable
from thermdata.support.words import some

_LARGEST = 1e7

Number = Annotated[float, Field(allow_inf_nan=False, ge=-_LARGEST, le=_LARGEST)]
Whole = Annotated[int, Field(ge=-1, lt=2**63)]


def packed(entry: dict[str, Any]) -> dict[str, Any]:
    """A JSON object with a whole body's valid keypoints as an array, which takes a quarter of a list's memory.

    A list with a fault stays a list, so that validation can say where the fault is.
    """
    if isinstance(values := entry.get("keypoints"), list) and len(values) > 3 * JOINT_COUNT:
        with suppress(TypeError, OverflowError):
            if abs(np.frombuffer(numbers := array("d", values))).max() <= _LARGEST:
                entry["keypoints"] = numbers
    return entry


def _unless_packed(values: Any, validate: Callable[[Any], Any]) -> Any:
    return values if isinstance(values, array) else validate(values)


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Category(_Entry):
    id: str
    name: str
    keypoints: list[str] | None = None


class Image(_Entry):
    id: str | None = None
    file_name: str | None = None
    width: int | None = None
    height: int | None = None
    is_labeled: bool | None = None
    is_proposed: bool = False
    source: str | None = None
    frame_index: Annotated[Whole, Field(ge=0)] | None = None
    group: str | None = Field(None, validation_alias=AliasChoices("group", "vid_id"))
    ignore_regions_x: list[Any] | None = None
    record: Any = Field(None, validation_alias=RECORD)


class Annotation(_Entry):
    id: str | None = None
    image_id: str | None = None
    category_id: str | None = None
    bbox: list[Number] | None = None
    keypoints: Annotated[list[Number] | None, WrapValidator(_unless_packed)] = None
    keypoint_scores: list[Number] | None = None
    iscrowd: bool | None = None
    score: Number | None = None
    occluded: Any = Field(None, validation_alias=AliasPath("attributes", "occluded"))
    """CVAT gives this to every annotation."""
    track_id: Whole | None = Field(None, validation_alias=AliasChoices("track_id", AliasPath("attributes", "track_id")))


class Document(_Entry):
    categories: list[Category]
    images: list[Image]
    annotations: list[Annotation]


def parsed(content: dict[str, Any], path: Path) -> tuple[Document, dict[int, list[str]]]:
    """The document, and the faults of the annotation at each place. What was wrong is taken out of `content`."""
    faults: dict[int, list[str]] = defaultdict(list)
    try:
        document = Document.model_validate(content)
    except ValidationError as error:
        for wrong in error.errors():
            section, *place = wrong["loc"]
            if section == "categories" or not place:
                raise _refusal(path, wrong) from error
            if (fault := _take_out(content[str(section)], wrong)) and section == "annotations":
                faults[int(place[0])].append(fault)
        document, more = parsed(content, path)  # A field's other spelling may be wrong too.
        return document, {row: faults[row] + more.get(row, []) for row in {*faults, *more}}
    for kind, entries in ("categories", document.categories), ("images", document.images):
        ids = Counter(entry.id for entry in entries)
        if shared := [name for name, count in ids.items() if count > 1 and name is not None]:
            raise ThermdataError(f"{path}: several {kind} have the id {some(shared)}. Give each its own.")
    return document, {}


def _take_out(entries: list[Any], wrong: ErrorDetails) -> str | None:
    """Remove one wrong value from an image or an annotation, and say what it was."""
    _, row, *inside = cast(tuple[Any, ...], wrong["loc"])
    if not inside:
        entries[row] = {}
        return None
    entry, field, value = entries[row], inside[0], wrong["input"]
    if wrong["type"] == "string_unicode":
        entry[field] = readable(value)
        return None
    what = "missing" if value in (None, "") else f"{shown(value)}, which can't be used"
    if field == "keypoints" and len(inside) == 2:
        values = entry[field]
        step = 2 if len(values) == 2 * JOINT_COUNT or len(values) % 3 else 3
        point = inside[1] // step
        is_absent = step == 3 and values[point * step + 2] == 0  # Some tools write NaN for its place.
        values[point * step : (point + 1) * step] = [0] * len(values[point * step : (point + 1) * step])
        return None if is_absent else f"a number of point {point + 1} is {what}, so the point was left out"
    entry.pop(field, None)
    if field == "attributes" or (field == "keypoints" and not value):  # Halpe has people with no list of points.
        return None
    return f"a number of `{field}` is {what}" if len(inside) == 2 else f"`{field}` is {what}"


def _refusal(path: Path, wrong: ErrorDetails) -> ThermdataError:
    section, *place = wrong["loc"]
    where = f"category number {int(place[0]) + 1}" if place else f"`{section}`"
    return ThermdataError(
        f"{path}, {where}{f', `{place[1]}`' if len(place) > 1 else ''}: {wrong['msg'].lower()}"
        + ("" if wrong["type"] == "missing" else f", not {shown(wrong['input'])}")
        + ". Correct it, or export the file again."
    )
