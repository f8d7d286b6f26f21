"""Label Studio's tasks to labelled images."""

import cmath
import math
import re
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from thermdata.formats.drawings import Drawing, read_drawings, unreadable
from thermdata.formats.finder import IMAGE_SUFFIXES, key_of
from thermdata.formats.labels import LabelSet, Notes
from thermdata.formats.names import split_in
from thermdata.formats.records import RECORD, read_record
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.shapes import Shape
from thermdata.formats.text import MALFORMED, number, stated_size, why

Json = dict[str, Any]

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def is_label_studio(content: object) -> bool:
    return any(
        isinstance(task, dict) and "data" in task and {"annotations", "predictions"} & task.keys()
        for task in (content if isinstance(content, list) else [content])
    )


def read(contents: dict[Path, Any], search: Search) -> LabelSet:
    notes, drawings = Notes(), []
    for path, content in contents.items():
        for place, task in enumerate(content if isinstance(content, list) else [content], 1):
            try:
                drawings.append(_drawing(task, path, search, notes))
            except MALFORMED as error:
                notes.leave_out(f"Task number {place} in {path.name} can't be read, as {why(error)}.")
    return read_drawings("label-studio", drawings, str(next(iter(contents))), search, notes, percent=True)


def _drawing(task: Json, file: Path, search: Search, notes: Notes) -> Drawing:
    data = task["data"]
    name = _image_name(data)
    key = key_of(name)
    if "/upload/" in name and not search.finder(by_stem=False).has(key):
        key = (_UPLOAD_PREFIX.sub("", key[-1]),)
    ours = data if "frame_index" in data else {}  # Other projects may use these names for other things.
    source, group = (ours.get(field) and str(ours[field]) for field in ("source", "group"))
    index = int(text) if (text := str(ours.get("frame_index"))).isdecimal() and len(text) < 19 else None
    where = f"task {task['id']} in {file.name}" if isinstance(task.get("id"), int) else file.name
    image = ImageRef(f"{name} ({where})", key, (None, None), source, index, group)
    split = split_in(str(data.get("split") or ""), *key[-2:-1])
    origins, doubts = read_record(data.get(RECORD), name, notes).origins, list[str]()
    try:
        chosen, submitted = _chosen(task, name, notes)
        if chosen is None:
            return Drawing(image, None, split=split, origins=origins)
        shapes = _shapes(chosen["result"], chosen.get("score"), doubts, notes)
        sized = (one for one in chosen["result"] if isinstance(one, dict) and one.get("original_width"))
        image = image._replace(size=_size(next(sized, {})))
    except MALFORMED as error:
        return Drawing(image, [], split=split, doubts=[f"Its annotation can't be read, as {why(error)}."])
    # "Create Annotations From Predictions" makes annotations on which nobody has spent any time.
    copied = bool(submitted and chosen.get("parent_prediction") and not chosen.get("lead_time"))
    return Drawing(image, shapes, not submitted, split, origins, copied, doubts)


def _chosen(task: Json, name: str, notes: Notes) -> tuple[Json | None, bool]:
    """The annotation, prediction or draft to read, and whether somebody submitted it."""
    submitted = [one for one in task.get("annotations") or () if not one.get("was_cancelled")]
    if len(submitted) > 1:
        notes.add("Of several annotations of one image, the ground truth or else the latest was read", name)
    if submitted:
        return max(submitted, key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or "")), True
    # An export lists predictions by their ids alone, unless it is asked for more.
    unsubmitted = [one for kind in ("predictions", "drafts") for one in task.get(kind) or () if isinstance(one, dict)]
    return next(reversed(unsubmitted), None), False


def _size(result: Json) -> tuple[int | None, int | None]:
    return stated_size(result.get("original_width"), result.get("original_height"))


def _named_in(address: SplitResult) -> str:
    path = unquote(address.path, errors="surrogateescape")
    return parse_qs(address.query, errors="surrogateescape").get("d", [path])[0]


def _image_name(data: Json) -> str:
    for value in [data.get("image"), *data.values()]:
        if isinstance(value, str):
            address = urlsplit(value) if value.startswith("/data/") or "://" in value else None
            name = _named_in(address) if address else value
            if Path(name).suffix.lower() in IMAGE_SUFFIXES:
                return name
    raise ValueError("its `data` names no image file")


def _shapes(results: list[Json], score: float | None, doubts: list[str], notes: Notes) -> list[Shape]:
    """A region's place, label and choices can be separate results with one id."""
    regions: dict[str, Json] = {}
    related: dict[str, str] = {}
    for place, result in enumerate(results):
        try:
            if (kind := result["type"]) == "relation":
                related |= {result["from_id"]: result["to_id"], result["to_id"]: result["from_id"]}
                continue
            value, is_shape = result["value"], kind.startswith(("keypoint", "rectangle"))
            choices = [*value.get("choices", ())]
            region = regions.setdefault(result.get("id") or f"result {place}", {})
            region.update(result, choices=region.get("choices", []) + choices)
            region.update(value, choices=region["choices"], type=kind)
            if is_shape:
                region["is_point"] = kind.startswith("keypoint")
        except MALFORMED as error:
            doubts.append(unreadable(None, error))
    shapes = []
    for name, region in regions.items():
        labels, label = region.get("keypointlabels") or region.get("rectanglelabels") or region.get("labels"), None
        if "is_point" not in region or not (labels or region["type"].endswith("labels")):
            notes.add("Results other than labelled points and rectangles were left out", region["type"])
            continue
        try:
            if not labels:
                raise ValueError("it has no label")
            label, is_point = str(labels[0]), region["is_point"]
            occluded = "occlu" in " ".join(region["choices"] + labels[1:]).lower()
            at = (number(region.get("x"), "x"), number(region.get("y"), "y")) if is_point else _box(region)
            group = region.get("parentID") or related.get(name) if is_point else name
            own = region.get("score", None if is_point else score)
            own = None if own is None else number(own, "score")
            shapes.append(Shape(label, at, str(group) if group else None, occluded, own))
        except MALFORMED as error:
            doubts.append(unreadable(label, error))
    return shapes


def _box(region: Json) -> tuple[float, ...]:
    """A rectangle turns about its first corner."""
    x, y, width, height = (number(region.get(field), field) for field in ("x", "y", "width", "height"))
    if not region.get("rotation"):
        return x, y, x + width, y + height
    image_width, image_height = _size(region)
    if not image_width or not image_height:
        raise ValueError("it is turned, and `original_width` or `original_height` is missing")
    aspect, turn = image_width / image_height, cmath.rect(1, math.radians(number(region["rotation"], "rotation")))
    corners = [complex(across * aspect, down) * turn for across in (0, width) for down in (0, height)]
    xs, ys = [x + corner.real / aspect for corner in corners], [y + corner.imag for corner in corners]
    return min(xs), min(ys), max(xs), max(ys)
