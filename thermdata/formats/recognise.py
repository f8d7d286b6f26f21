"""Telling from a file or a folder which format it holds."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from thermdata.formats import labelme
from thermdata.formats.coco import read as coco
from thermdata.formats.coco.schema import packed
from thermdata.formats.cvat import read as cvat
from thermdata.formats.finder import files_under
from thermdata.formats.labels import LabelSet
from thermdata.formats.labelstudio import read as labelstudio
from thermdata.formats.names import split_in
from thermdata.formats.predictions.recognise import tool_of
from thermdata.formats.search import Search
from thermdata.formats.text import read_json
from thermdata.formats.yolo import ndjson
from thermdata.formats.yolo import read as yolo
from thermdata.formats.yolo.layout import YAML
from thermdata.formats.yolo.write import RECORDS
from thermdata.support.errors import ThermdataError, remedy

_READ = (
    "thermdata reads COCO keypoints, Halpe, YOLO pose, Ultralytics NDJSON, CVAT XML, Label Studio JSON, and LabelMe or "
    "X-AnyLabeling JSON, as a file, a folder or a zip archive"
)


def read(path: Path, images: Path | None, search: Search) -> LabelSet:
    named = path if path.is_dir() else path.parent
    root = _data_set(named)
    suffix = "" if path.is_dir() else path.suffix.lower()
    files = list(files_under(named)) if path.is_dir() or suffix in YAML else [path]
    # Images are sought in what was named, or in the `images` folder that belongs with a `labels` or `annotations` one.
    search = search.within(images or (root / "images" if root != named and (root / "images").is_dir() else named))

    records = root / RECORDS  # YOLO's reader loads this one itself.
    candidates = [] if suffix in YAML else [file for file in files if file.suffix.lower() == ".json"]
    jsons, damaged = _loaded([file for file in candidates if file != records or not (root / "labels").is_dir()])
    readers: dict[str, Callable[[], LabelSet]] = {}
    if documents := {file: content for file, content in jsons.items() if coco.is_coco(content)}:
        readers["COCO"] = lambda: coco.read(documents, search)
    if tasks := {file: content for file, content in jsons.items() if labelstudio.is_label_studio(content)}:
        readers["Label Studio"] = lambda: labelstudio.read(tasks, search)
    if drawn := {file: content for file, content in jsons.items() if labelme.is_labelme(content)}:
        readers["LabelMe"] = lambda: labelme.read(drawn, list(damaged), named, search)
    elif damaged:  # Only LabelMe has a file for each image, so that one can be done without.
        raise next(iter(damaged.values()))
    if lists := [file for file in files if suffix not in YAML and ndjson.is_ndjson(file, named=file == path)]:
        readers["NDJSON"] = lambda: ndjson.read(lists, search)
    xmls = [] if suffix in YAML else [file for file in files if file.suffix.lower() == ".xml"]
    if dumps := [file for file in xmls if file == path or cvat.is_cvat(file)]:
        readers["CVAT"] = lambda: cvat.read(dumps, search)
    texts = yolo.label_files(files, root)
    # Loose text files beside another format are notes, or that tool's own conversion.
    if texts and (not readers or any("labels" in text.relative_to(root).parts for text in texts)):
        readers["YOLO"] = lambda: yolo.read(
            texts, root, _descriptions(path, root, files), search, whole=suffix != ".txt", images_given=bool(images)
        )
    if len(readers) > 1:
        raise ThermdataError(
            f"{path} holds {' and '.join(readers)} labels. Import the folder or the file of one of them."
        )
    if not readers:
        raise ThermdataError(_why_unreadable(path, files, list(jsons.values())))
    return readers.popitem()[1]()


def _loaded(files: list[Path]) -> tuple[dict[Path, Any], dict[Path, ThermdataError]]:
    """The content of each JSON file, and the error of each that isn't valid."""
    contents, damaged = {}, {}
    for file in files:
        try:
            contents[file] = read_json(file, packed)
        except ThermdataError as error:
            damaged[file] = error
    return contents, damaged


def _data_set(folder: Path) -> Path:
    """The top of the data set that `folder` is part of, going by the folder names that the formats lay down."""
    if (folder / "images").is_dir():
        return folder
    if folder.parent.name == "labels" and split_in(folder.name):
        return folder.parent.parent
    return folder.parent if folder.name in ("labels", "annotations") else folder


def _descriptions(path: Path, root: Path, files: list[Path]) -> list[Path]:
    """The files that may describe YOLO labels. Roboflow's data.yaml is above the splits' folders."""
    above = [root, root.parent] if root.name in ("train", "val", "valid", "test") else [root]
    return [path] if path.suffix.lower() in YAML else [*sorted(file for one in above for file in one.iterdir()), *files]


def _why_unreadable(path: Path, files: list[Path], contents: list[object]) -> str:
    firsts = [content[0] if isinstance(content, list) and content else content for content in contents]
    keys = {key for first in firsts if isinstance(first, dict) for key in first}
    if tool := tool_of(contents):
        how = remedy(
            command="Import it with --model NAME, to keep its predictions under that name.",
            app="Import it under “Another model's predictions” on the Score page.",
        )
        return f"{path} holds {tool}, not labels. {how}"
    if "annotation_id" in keys:
        return f"{path} is Label Studio's JSON-MIN, which doesn't say whose each joint is. Export it as JSON instead."
    if {file.suffix.lower() for file in files} & {".zip", ".tar", ".gz", ".7z"}:
        return f"{path}: name a zip archive itself, and unpack any other kind first; {_READ}."
    return f"Found no labels in {path}: {_READ}."
