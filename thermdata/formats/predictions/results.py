"""COCO results lists, and AlphaPose's and Ultralytics' kinds of them: one list of all the people in all images."""

from pathlib import Path, PureWindowsPath
from typing import Any

from thermdata.formats.finder import IMAGE_SUFFIXES
from thermdata.formats.names import Skeleton
from thermdata.formats.predictions.output import Gatherer, Mention, triples
from thermdata.support.errors import ThermdataError

COCO, ALPHAPOSE = "a COCO results list", "AlphaPose's output"

_PERSON = "1"
_ALPHAPOSE_FULL_SCORE = 3.25
"""Its score adds up the detector's, the joints' mean, and 1.25 times the best joint's."""


def tool_of(content: Any) -> str | None:
    first = content[0] if isinstance(content, list) and content else None
    if not (isinstance(first, dict) and "image_id" in first):
        return None
    return ALPHAPOSE if "box" in first or "idx" in first else COCO


def read(path: Path, content: Any, gatherer: Gatherer, skeletons: dict[str, Skeleton | None] | None = None) -> None:
    """`skeletons` has the categories of people, by id, if the COCO file that the results belong to is known."""
    categories = {str(entry.get("category_id", _PERSON)) for entry in content if isinstance(entry, dict)}
    people = categories if len(categories) == 1 else (skeletons or {_PERSON: None}).keys()
    if not any("keypoints" in entry for entry in content):
        raise ThermdataError(f"{path} has boxes without joints. Import the results of a pose model.")
    alphapose, mentions = gatherer.tool == ALPHAPOSE, dict[tuple[Any, Any], Mention]()
    for entry in gatherer.entries(content):
        if (category := str(entry.get("category_id", _PERSON))) not in people:
            gatherer.notes.add("Categories other than people were left out", category)
            continue
        if (key := (entry["image_id"], entry.get("file_name"))) not in mentions:
            mentions[key] = _alphapose_mention(path, key[0]) if alphapose else _mention(*key)
        box = entry.get("box" if alphapose else "bbox")
        left, top, width, height = map(float, box[:4] if box else (0, 0, 0, 0))
        score = float(entry["score"]) / (_ALPHAPOSE_FULL_SCORE if alphapose else 1)
        points, corners = triples(entry["keypoints"]), (left, top, left + width, top + height)
        points[:, 2] = entry.get("keypoint_scores") or points[:, 2]
        gatherer.add(mentions[key], points, corners, score, (skeletons or {}).get(category))


def stem_in(name: str) -> str:
    """Of an image's name or path from any machine. Ultralytics gives a stem, which may have dots of its own."""
    path = PureWindowsPath(name)
    return path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name


def _mention(image_id: str | float, file_name: str | None) -> Mention:
    """Ultralytics makes the id up from the file's name, so that name comes first."""
    if file_name:
        return Mention(stem=stem_in(file_name))
    if isinstance(image_id, str):
        return Mention(image_id, None if image_id.isdecimal() else stem_in(image_id))
    if image_id != int(image_id):
        raise ValueError
    return Mention(str(int(image_id)))


def _alphapose_mention(path: Path, name: str | int) -> Mention:
    """It calls a video's frames 0.jpg, 1.jpg and so on."""
    if not isinstance(name, str):
        raise ThermdataError(
            f"{path} names each image only by the number at the end of its file's name, as AlphaPose does in "
            "evaluation mode. That number isn't the image's id. Run AlphaPose again without that mode."
        )
    stem = stem_in(name)
    numbered = name.endswith(".jpg") and stem.isdecimal() and str(int(stem)) == stem
    return Mention(stem=stem, number=int(stem) if numbered else None)
