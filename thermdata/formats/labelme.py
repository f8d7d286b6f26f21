"""LabelMe's and X-AnyLabeling's JSON: a file for each image."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from thermdata.formats.drawings import Drawing, read_drawings, unreadable
from thermdata.formats.finder import key_of
from thermdata.formats.labels import LabelSet, Notes
from thermdata.formats.names import split_in
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.shapes import Shape
from thermdata.formats.text import MALFORMED, number, stated_size, why


def is_labelme(content: object) -> bool:
    return isinstance(content, dict) and {"shapes", "imagePath"} <= content.keys()


def read(contents: dict[Path, dict[str, Any]], damaged: Sequence[Path], root: Path, search: Search) -> LabelSet:
    """`damaged` are the files among them that aren't valid JSON."""
    notes, drawings = Notes(), []
    for path in sorted([*contents, *damaged]):
        name, folders = str(path.relative_to(root)), key_of(str(path.parent.relative_to(root)))
        try:
            if path in contents:
                drawings.append(_drawing(name, contents[path], folders, notes))
                continue
            fault = "it isn't valid JSON"
        except MALFORMED as error:
            fault = why(error)
        # The tools save an image's file under the image's own stem.
        if images := search.finder(by_stem=True).candidates((*folders, *key_of(path.stem))):
            image = ImageRef(name, folders + key_of(images[0].name))
            doubts = [f"{path.name} can't be read, as {fault}."]
            drawings.append(Drawing(image, [], split=split_in(*reversed(folders)), doubts=doubts))
        else:
            notes.leave_out(f"{name} can't be read, as {fault}.")
    return read_drawings("labelme", drawings, str(root if len(contents) > 1 else next(iter(contents))), search, notes)


def _drawing(name: str, content: dict[str, Any], folders: tuple[str, ...], notes: Notes) -> Drawing:
    shapes, doubts = [], []
    for shape in content["shapes"]:
        try:
            if (kind := shape.get("shape_type")) in ("point", "rectangle"):
                shapes.append(_shape(shape))
            else:
                notes.add("Shapes other than points and rectangles were left out", f"{kind!s:.40}")
        except MALFORMED as error:
            doubts.append(unreadable(isinstance(shape, dict) and shape.get("label"), error))
    size = stated_size(content.get("imageWidth"), content.get("imageHeight"))
    image = ImageRef(name, folders + key_of(content["imagePath"])[-1:], size, embedded=content.get("imageData"))
    # X-AnyLabeling keeps a model's scores after corrections, so only its `checked` mark tells that someone has looked.
    by_model = any(shape.score is not None for shape in shapes) and not content.get("checked")
    return Drawing(image, shapes, by_model, split_in(*reversed(folders)), doubts=doubts)


def _shape(shape: dict[str, Any]) -> Shape:
    is_point = shape["shape_type"] == "point"
    if len(shape["points"]) < (1 if is_point else 2) or any(len(point) != 2 for point in shape["points"]):
        raise ValueError("a coordinate is missing")
    xs, ys = zip(*((number(x, "x"), number(y, "y")) for x, y in shape["points"]), strict=True)
    return Shape(
        str(shape["label"]),
        (xs[0], ys[0]) if is_point else (min(xs), min(ys), max(xs), max(ys)),
        None if shape.get("group_id") is None else str(shape["group_id"]),
        bool(shape.get("difficult") or (shape.get("flags") or {}).get("occluded")),
        None if shape.get("score") is None else number(shape["score"], "score"),
    )
