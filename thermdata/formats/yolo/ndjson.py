"""Ultralytics' NDJSON: a line that describes the data set, then a line for each image with its YOLO rows."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from thermdata.formats.bodies import Body, collect, is_by_model, refuse_misread
from thermdata.formats.finder import key_of
from thermdata.formats.labels import LabelSet, Notes, Split
from thermdata.formats.names import split_in
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.text import MALFORMED, shown, stated_size, why
from thermdata.formats.yolo.layout import settings_in, skeletons
from thermdata.formats.yolo.lines import Line, LineParser
from thermdata.support.errors import ThermdataError


class _Entry(NamedTuple):
    image: ImageRef
    split: Split | None
    bodies: list[Body]


def is_ndjson(path: Path, *, named: bool) -> bool:
    """In a folder, logs have the suffix .jsonl too."""
    return path.suffix.lower() == ".ndjson" or (named and path.suffix.lower() == ".jsonl")


def read(paths: list[Path], search: Search) -> LabelSet:
    notes = Notes()
    entries = [entry for path in paths for entry in _entries(path, notes)]
    refuse_misread(chain.from_iterable(entry.bodies for entry in entries))
    if not any(entry.bodies for entry in entries):
        cause = next(iter(notes.left_out), "Save the labels, and export them again.")
        raise ThermdataError(f"{paths[0]} has no annotations of people. {cause}")
    by_model, images = is_by_model(body for entry in entries for body in entry.bodies), []
    for (wanted, split, bodies), image in zip(entries, search.find([one.image for one in entries], notes), strict=True):
        if image and wanted.labelled:
            scaled = [body.scaled(image.width, image.height) for body in bodies]
            images.append(collect(scaled, labelled=not by_model, notes=notes).onto(image, split=split))
            bodies.clear()
        elif image:
            notes.add("Images without `annotations` were read as not labelled", wanted.name)
            images.append(replace(image, split=split))
    return notes.label_set("ndjson", images)


def _entries(path: Path, notes: Notes) -> Iterator[_Entry]:
    lines = _lines(path)
    parser = _parser(path, next(lines, (1, ""))[1], notes)
    parser.learn_layout(_all_rows(path))
    for number, line in lines:
        where = f"{path.name}, line {number}"
        try:
            record = json.loads(line)
            if not (key := key_of(name := record["file"])):
                raise KeyError("file")
            split, size = str(record.get("split") or ""), stated_size(record.get("width"), record.get("height"))
        except MALFORMED as error:
            fault = "it isn't valid JSON" if isinstance(error, json.JSONDecodeError) else why(error)
            notes.leave_out(f"{where} can't be read, as {fault}.")
            continue
        try:
            rows = _rows(record)
            bodies = parser.bodies(rows or (), where, kind="row")
        except MALFORMED:
            rows, bodies = [], [Body.empty(where).faulty("its `annotations` aren't lists of numbers", "Correct it.")]
        key = key_of(split) + key if len(key) == 1 else key
        yield _Entry(ImageRef(f"{name} ({where})", key, size, labelled=rows is not None), split_in(split), bodies)


def _parser(path: Path, first_line: str, notes: Notes) -> LineParser:
    try:
        header = json.loads(first_line)
    except MALFORMED as error:
        raise ThermdataError(
            f"{path} isn't NDJSON in UTF-8, with one JSON object to a line: {why(error)}. Export it again."
        ) from error
    if not isinstance(header, dict) or "file" in header or not {"task", "class_names", "kpt_shape"} & header.keys():
        raise ThermdataError(f"{path} doesn't begin with the line that describes the data set. Export it again.")
    if (task := header.get("task", "pose")) not in ("pose", "detect"):
        raise ThermdataError(f"{path} is a data set for the task {shown(task)}. Export one for pose.")
    described = {field: header[field] for field in ("kpt_shape", "kpt_names", "flip_idx") if field in header}
    settings = settings_in(described | {"names": header.get("class_names")}, str(path))
    return LineParser(settings, skeletons(settings, str(path), notes), notes)


def _rows(record: dict[str, Any]) -> list[Line] | None:
    """None for an image that nobody has labelled. Ultralytics reads the first kind of annotation, whatever its name."""
    if not (kinds := record.get("annotations")):
        return None
    rows = kinds["pose"] if "pose" in kinds else next(iter(kinds.values()))
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        raise TypeError
    return rows


def _all_rows(path: Path) -> Iterator[Line]:
    for _, line in _lines(path):
        with suppress(*MALFORMED):
            yield from _rows(json.loads(line)) or ()


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """One at a time, with their numbers."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
