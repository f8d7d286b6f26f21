"""The parts of a COCO file that are read, checked as they are loaded."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, ValidationError

from thermdata.formats.labels import some
from thermdata.formats.records import RECORD
from thermdata.support.errors import ThermdataError

Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e7, le=1e7)]
Whole = Annotated[int, Field(ge=-1, lt=2**63)]


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Category(_Entry):
    id: str
    name: str
    keypoints: list[str] | None = None


class Image(_Entry):
    id: str
    file_name: str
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
    image_id: str
    category_id: str
    bbox: list[Number] | None = None
    keypoints: list[Number] | None = None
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


def parsed(content: dict[str, Any], path: Path) -> Document:
    try:
        document = Document.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise ThermdataError(
            f"{path}, {_place(content, first['loc'])}: {first['msg'].lower()}"
            + ("" if first["type"] == "missing" else f", not {first['input']!r:.40}")
            + ". Correct it, or export the file again."
        ) from error
    for kind, entries in ("categories", document.categories), ("images", document.images):
        ids = Counter(entry.id for entry in entries)
        if shared := [name for name, count in ids.items() if count > 1]:
            raise ThermdataError(f"{path}: several {kind} have the id {some(shared)}. Give each its own.")
    return document


def _place(content: dict[str, Any], location: tuple[Any, ...]) -> str:
    if len(location) < 3:
        return f"`{location[0]}`"
    section, position, field = location[:3]
    kind = {"categories": "category", "images": "image", "annotations": "annotation"}[section]
    return f"{kind} {content[section][position].get('id', f'number {position + 1}')}, `{field}`"
