"""Telling from a file or a folder which format it holds."""

from pathlib import Path

from thermdata.errors import ThermdataError
from thermdata.formats.coco import read as coco
from thermdata.formats.finder import files_under
from thermdata.formats.labels import Labels
from thermdata.formats.names import split_in
from thermdata.formats.text import read_json
from thermdata.formats.yolo import read as yolo
from thermdata.formats.yolo.layout import YAML

_READ = "thermdata reads COCO keypoints (.json) and YOLO pose (.txt, data.yaml), as a file or a folder"


def read(path: Path, images: Path | None) -> Labels:
    if not path.exists():
        raise ThermdataError(f"There is no file or folder {path}. Check the path.")
    if images and not images.is_dir():
        raise ThermdataError(f"There is no folder {images}. Pass --images the folder that holds the images.")
    try:
        return _read(path.resolve(), images.resolve() if images else None)
    except OSError as error:
        raise ThermdataError(f"Couldn't read {path}: {error}. Put that right and import again.") from error


def _read(path: Path, images: Path | None) -> Labels:
    named = path if path.is_dir() else path.parent
    root = _data_set(named)
    suffix = "" if path.is_dir() else path.suffix.lower()
    files = list(files_under(named)) if path.is_dir() or suffix in YAML else [path]
    # Images are sought in what was named, or in the `images` folder that belongs with a `labels` or `annotations` one.
    images = images or (root / "images" if root != named and (root / "images").is_dir() else named)

    jsons = {} if suffix in YAML else {file: read_json(file) for file in files if file.suffix.lower() == ".json"}
    documents = {file: content for file, content in jsons.items() if coco.is_coco(content)}
    texts = yolo.label_files(files, root)
    if documents and any("labels" in text.relative_to(root).parts for text in texts):
        raise ThermdataError(f"{path} holds both COCO and YOLO labels. Import the folder or the file of one of them.")
    if documents:
        return coco.read(documents, images)
    if texts:
        # Roboflow's data.yaml is above the splits' folders.
        above = [root, root.parent] if root.name in ("train", "val", "valid", "test") else [root]
        near = [*sorted(file for folder in above for file in folder.iterdir()), *files]
        described = [path] if suffix in YAML else near
        return yolo.read(texts, root, described, images, whole=suffix != ".txt")
    raise ThermdataError(_unread(path, files, list(jsons.values())))


def _data_set(folder: Path) -> Path:
    """The top of the data set that `folder` is part of, going by the folder names that the formats lay down."""
    if (folder / "images").is_dir():
        return folder
    if folder.parent.name == "labels" and split_in(folder.name):
        return folder.parent.parent
    return folder.parent if folder.name in ("labels", "annotations") else folder


def _unread(path: Path, files: list[Path], contents: list[object]) -> str:
    suffixes = {file.suffix.lower() for file in files}
    firsts = [content[0] if isinstance(content, list) and content else content for content in contents]
    keys = {key for first in firsts if isinstance(first, dict) for key in first}
    if suffixes & {".zip", ".tar", ".gz", ".7z"}:
        return f"{path}: archives aren't read. Unpack it first; {_READ}."
    if "image_id" in keys:
        return f"{path} is a list of COCO results, which doesn't name its images. Add `images` and `categories` to it."
    kinds = {"CVAT XML": ".xml" in suffixes, "LabelMe JSON": "shapes" in keys, "Label Studio JSON": "data" in keys}
    for kind, seen in sorted(kinds.items(), reverse=True):
        if seen:
            return f"{path} looks like {kind}, which isn't read. Export it in another format: {_READ}."
    return f"Found no labels in {path}: {_READ}."
