"""LabelMe's and X-AnyLabeling's JSON: a file for each image."""

from pathlib import Path
from typing import Any

from thermdata.formats.drawings import Drawing, read_drawings, reading
from thermdata.formats.finder import key_of
from thermdata.formats.labels import LabelSet, Notes
from thermdata.formats.names import split_in
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.shapes import Shape


def is_labelme(content: object) -> bool:
    return isinstance(content, dict) and {"shapes", "imagePath"} <= content.keys()


def read(contents: dict[Path, dict[str, Any]], root: Path, search: Search) -> LabelSet:
    notes, drawings = Notes(), []
    for path, content in contents.items():
        with reading(str(path), "LabelMe"):
            drawings.append(_drawing(path, content, key_of(str(path.parent.relative_to(root))), notes))
    return read_drawings("labelme", drawings, str(root if len(contents) > 1 else next(iter(contents))), search, notes)


def _drawing(path: Path, content: dict[str, Any], folders: tuple[str, ...], notes: Notes) -> Drawing:
    shapes = []
    for shape in content["shapes"]:
        kind, points = shape.get("shape_type"), [(float(x), float(y)) for x, y in shape["points"]]
        if kind not in ("point", "rectangle"):
            notes.add("Shapes other than points and rectangles were left out", str(kind))
            continue
        xs, ys = zip(*points, strict=True)
        shapes.append(
            Shape(
                str(shape["label"]),
                points[0] if kind == "point" else (min(xs), min(ys), max(xs), max(ys)),
                None if shape.get("group_id") is None else str(shape["group_id"]),
                bool(shape.get("difficult") or (shape.get("flags") or {}).get("occluded")),
                None if shape.get("score") is None else float(shape["score"]),
            )
        )
    size = int(content.get("imageWidth") or 0), int(content.get("imageHeight") or 0)
    image = ImageRef(str(path), folders + key_of(content["imagePath"])[-1:], size, embedded=content.get("imageData"))
    # X-AnyLabeling keeps a model's scores after corrections, so only its `checked` mark tells that someone has looked.
    by_model = any(shape.score is not None for shape in shapes) and not content.get("checked")
    return Drawing(image, shapes, by_model, split_in(*reversed(folders)))
