"""Label Studio's tasks to labelled images."""

import cmath
import math
import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from thermdata.formats.drawings import Drawing, read_drawings, reading
from thermdata.formats.finder import IMAGE_SUFFIXES, key_of
from thermdata.formats.labels import LabelSet, Notes
from thermdata.formats.names import split_in
from thermdata.formats.records import RECORD, read_record
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.shapes import Shape

Json = dict[str, Any]

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def is_label_studio(content: object) -> bool:
    first = content[0] if isinstance(content, list) and content else content
    return isinstance(first, dict) and "data" in first and bool({"annotations", "predictions"} & first.keys())


def read(contents: dict[Path, Any], search: Search) -> LabelSet:
    notes, drawings = Notes(), []
    for path, content in contents.items():
        for number, task in enumerate(content if isinstance(content, list) else [content], 1):
            with reading(f"{path}, task number {number}", "Label Studio"):
                drawings.append(_drawing(task, path, search, notes))
    return read_drawings("label-studio", drawings, str(next(iter(contents))), search, notes, percent=True)


def _drawing(task: Json, file: Path, search: Search, notes: Notes) -> Drawing:
    data = task["data"]
    name = _image_name(data)
    submitted = [one for one in task.get("annotations") or () if not one.get("was_cancelled")]
    # An export lists predictions by their ids alone, unless it is asked for more.
    unsubmitted = [one for kind in ("predictions", "drafts") for one in task.get(kind) or () if isinstance(one, dict)]
    if len(submitted) > 1:
        notes.add("Of several annotations of one image, the ground truth or else the latest was read", name)
    chosen = max(submitted, key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or ""), default=None)
    chosen = chosen or next(reversed(unsubmitted), None)
    results = chosen["result"] if chosen else []
    size = next((_size(result) for result in results if result.get("original_width")), (None, None))
    key = key_of(name)
    if "/upload/" in name and not search.finder(by_stem=False).has(key):
        key = (_UPLOAD_PREFIX.sub("", key[-1]),)
    ours = data if "frame_index" in data else {}  # Other projects may use these names for other things.
    origin = [ours.get(field) and str(ours[field]) for field in ("source", "group")]
    index = None if ours.get("frame_index") is None else int(ours["frame_index"])
    image = ImageRef(f"{name} ({file.name})", key, size, origin[0], index, origin[1])
    shapes = _shapes(results, chosen.get("score"), notes) if chosen else None
    split, origins = (
        split_in(str(data.get("split") or ""), *key[-2:-1]),
        read_record(data.get(RECORD), name, notes).origins,
    )
    # "Create Annotations From Predictions" makes annotations on which nobody has spent any time.
    copied = bool(submitted and chosen and chosen.get("parent_prediction") and not chosen.get("lead_time"))
    return Drawing(image, shapes, not submitted, split, origins, unconfirmed=copied)


def _size(result: Json) -> tuple[int, int]:
    return int(result["original_width"]), int(result["original_height"])


def _image_name(data: Json) -> str:
    for value in [data.get("image"), *data.values()]:
        if isinstance(value, str):
            address = urlsplit(value) if value.startswith("/data/") or "://" in value else None
            name = parse_qs(address.query).get("d", [unquote(address.path)])[0] if address else value
            if Path(name).suffix.lower() in IMAGE_SUFFIXES:
                return name
    raise ValueError("its `data` names no image file")


def _shapes(results: list[Json], score: float | None, notes: Notes) -> list[Shape]:
    """A region's place, label and choices can be separate results with one id."""
    regions: dict[str, Json] = {}
    related: dict[str, str] = {}
    for number, result in enumerate(results):
        if result["type"] == "relation":
            related |= {result["from_id"]: result["to_id"], result["to_id"]: result["from_id"]}
            continue
        region = regions.setdefault(result.get("id") or f"result {number}", {"choices": []})
        region |= result
        region.update(result["value"], choices=region["choices"] + result["value"].get("choices", []))
        if result["type"].startswith(("keypoint", "rectangle")):
            region["is_point"] = result["type"].startswith("keypoint")
    shapes = []
    for name, region in regions.items():
        labels = region.get("keypointlabels") or region.get("rectanglelabels") or region.get("labels")
        if "is_point" not in region or not labels:
            notes.add("Results other than labelled points and rectangles were left out", region["type"])
            continue
        occluded = "occlu" in " ".join(region["choices"] + labels[1:]).lower()
        place = (float(region["x"]), float(region["y"])) if region["is_point"] else _box(region)
        group = region.get("parentID") or related.get(name) if region["is_point"] else name
        own = region.get("score", None if region["is_point"] else score)
        shapes.append(Shape(str(labels[0]), place, group, occluded, None if own is None else float(own)))
    return shapes


def _box(region: Json) -> tuple[float, ...]:
    """A rectangle turns about its first corner."""
    x, y, width, height = (float(region[field]) for field in ("x", "y", "width", "height"))
    if not region.get("rotation"):
        return x, y, x + width, y + height
    image_width, image_height = _size(region)
    aspect, turn = image_width / image_height, cmath.rect(1, math.radians(region["rotation"]))
    corners = [complex(across * aspect, down) * turn for across in (0, width) for down in (0, height)]
    xs, ys = [x + corner.real / aspect for corner in corners], [y + corner.imag for corner in corners]
    return min(xs), min(ys), max(xs), max(ys)
