"""Telling which tool wrote a file or a folder of predictions, and reading it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from thermdata.formats.coco.read import is_coco
from thermdata.formats.finder import files_under
from thermdata.formats.labels import Notes
from thermdata.formats.names import Skeleton
from thermdata.formats.predictions import mmpose, openpose, results, ultralytics
from thermdata.formats.predictions.output import Gatherer, Output
from thermdata.formats.text import read_json
from thermdata.formats.yolo.read import label_files
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent

MAX_BYTES = 10**9
"""Of one JSON file, which takes several times its size in memory."""

_READ = "thermdata reads a COCO results list, and what MMPose, AlphaPose, OpenPose and Ultralytics write"


def tool_of(contents: Iterable[Any]) -> str | None:
    """What the first of these JSON files to hold predictions is, in words: "MMPose's output"."""
    tools = (module.tool_of(content) for content in contents for module in (results, mmpose, openpose, ultralytics))
    return next(filter(None, tools), None)


def read_predictions(
    path: Path, notes: Notes, *, skeletons: dict[str, Skeleton | None] | None = None, progress: Progress = silent
) -> Output:
    """From a file or a folder. `skeletons` are the categories of people in the COCO file that the model was run on."""
    if not path.exists():
        raise ThermdataError(f"There is no file or folder {path}. Check the path.")
    files = list(files_under(path)) if path.is_dir() else [path]
    jsons = [file for file in files if file.suffix.lower() == ".json"]
    gatherer, empty, first_frame = None, [], ultralytics.first_frame(jsons)
    for done, file in enumerate(jsons):
        progress("Reading the predictions", done, len(jsons))
        if file.stat().st_size > MAX_BYTES:
            raise ThermdataError(f"{file} is larger than {MAX_BYTES // 10**9} GB. Import it in several parts.")
        if is_coco(content := read_json(file)):  # Beside the predictions, it is what they were made on.
            content = _scored_annotations(file, content) if file == path else None
        if content == []:
            empty.append(file)
        elif not (tool := tool_of([content])):
            if content is not None:
                notes.add("Files without predictions were left out", file.name)
        elif (gatherer := gatherer or Gatherer(tool, notes)).tool != tool:
            raise ThermdataError(f"{path} holds both {gatherer.tool} and {tool}. Import the files of one of them.")
        else:
            _read(file, content, gatherer, skeletons, first_frame)
    # Ultralytics' validator writes text files beside its list, with the same people in fewer digits.
    if gatherer is None and (texts := label_files(files, path if path.is_dir() else path.parent)):
        progress("Reading the predictions", 0, 0)
        ultralytics.read_texts(texts, files, gatherer := Gatherer(ultralytics.SAVE_TXT, notes))
    if gatherer is None:
        nobody = "has nobody in it, so there is nothing to tell its tool or its images by"
        raise ThermdataError(f"{path} {nobody}." if empty else f"Found no predictions in {path}: {_READ}.")
    for file in empty if gatherer.tool in (mmpose.MMPOSE, ultralytics.TO_JSON) else ():
        _read(file, [], gatherer, skeletons, first_frame)
    return gatherer.output()


def lists_its_images(path: Path) -> bool:
    """Whether this is a whole COCO file, which is read if its annotations have scores."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        is_list = file.read(64).lstrip().startswith(b"[")  # Saves reading a long results list twice.
    return not is_list and path.stat().st_size <= MAX_BYTES and is_coco(read_json(path))


def _scored_annotations(path: Path, content: dict[str, Any]) -> Any:
    annotations = content["annotations"]
    if not (isinstance(annotations, list) and any(isinstance(one, dict) and "score" in one for one in annotations)):
        raise ThermdataError(f"{path} has labels, which lack a model's scores. Import it as labels.")
    return annotations


def _read(
    file: Path, content: Any, gatherer: Gatherer, skeletons: dict[str, Skeleton | None] | None, first_frame: int
) -> None:
    with gatherer.reading(file):
        match gatherer.tool:
            case mmpose.MMPOSE:
                mmpose.read(file, content, gatherer)
            case openpose.OPENPOSE:
                openpose.read(file, content, gatherer)
            case ultralytics.TO_JSON:
                ultralytics.read_json(file, content, gatherer, first_frame)
            case _:
                results.read(file, content, gatherer, skeletons)
