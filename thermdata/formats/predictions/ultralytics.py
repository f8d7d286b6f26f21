"""Ultralytics: what `save_txt` writes, and what `to_json` gives, saved under the image's name."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from thermdata.formats.names import is_person
from thermdata.formats.predictions.output import Gatherer, Mention
from thermdata.formats.predictions.results import stem_in
from thermdata.formats.yolo.layout import describe, skeletons
from thermdata.formats.yolo.lines import LineParser
from thermdata.support.errors import ThermdataError

TO_JSON, SAVE_TXT = "Ultralytics' JSON", "Ultralytics' text files"


def tool_of(content: Any) -> str | None:
    people = content if isinstance(content, list) else []
    first = next((one[0] if isinstance(one, list) else one for one in people if one), None)
    return TO_JSON if isinstance(first, dict) and {"confidence", "box"} <= first.keys() else None


def read_json(path: Path, content: Any, gatherer: Gatherer, first_frame: int = 1) -> None:
    """One image's list, or a list of those of all the frames of a video."""
    gatherer.names_empty, images = True, {_mention(path, first_frame): content}
    if content and isinstance(content[0], list):
        images = {Mention(number=index, video=path.stem): people for index, people in enumerate(content)}
    for image, people in images.items():
        gatherer.mention(image)
        for person in gatherer.entries(people):
            if person["class"] and not is_person(person["name"]):
                gatherer.notes.add("Classes other than people were left out", person["name"])
                continue
            joints, box = person["keypoints"], [person["box"][side] for side in ("x1", "y1", "x2", "y2")]
            points = np.array([joints["x"], joints["y"], joints.get("visible") or [1] * len(joints["x"])], float).T
            gatherer.add(image, points, box, person["confidence"])


def read_texts(paths: Sequence[Path], beside: list[Path], gatherer: Gatherer) -> None:
    settings, source = describe(beside)
    parser = LineParser(settings, skeletons(settings, str(source), gatherer.notes), gatherer.notes)
    found = parser.read({path: path for path in paths})
    if all(body.score == 1 for bodies in found.values() for body in bodies):
        gatherer.notes.add("Without scores, mAP can't rank the people. For a fair one, predict with save_conf=True")
    for path, bodies in found.items():
        with gatherer.reading(path):
            gatherer.mention(image := _mention(path, 1))
            for body in gatherer.entries(bodies):
                if body.faults:
                    raise ThermdataError(f"{body.where}: {body.faults[0]}. Correct the line, or save the file again.")
                if body.score is None:
                    raise ThermdataError(f"{body.where} has no score. If it is a label, import it as one.")
                gatherer.add(image, body.points, body.box, body.score)


def first_frame(paths: Sequence[Path]) -> int:
    """Users name these JSON files themselves. They count from 1 as Ultralytics does, unless one is numbered 0."""
    return 0 if any(path.stem.endswith("_0") for path in paths) else 1


def _mention(path: Path, first_frame: int) -> Mention:
    stem = stem_in(path.stem)
    frame = re.fullmatch(r"(.+)_(0|[1-9]\d*)", stem)
    return Mention(None, stem, int(frame[2]) - first_frame, frame[1]) if frame else Mention(stem=stem)
