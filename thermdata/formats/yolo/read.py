"""YOLO pose files to labelled images."""

from pathlib import Path

from thermdata.formats.bodies import collect, is_by_model
from thermdata.formats.finder import Key, key_of, without_suffix
from thermdata.formats.labels import UNSPLIT, LabelledImage, LabelSet, Notes, Split, name_in_video
from thermdata.formats.names import split_in
from thermdata.formats.records import Record, read_record
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.text import read_json
from thermdata.formats.yolo.layout import describe, listed_splits, skeletons
from thermdata.formats.yolo.lines import LineParser
from thermdata.formats.yolo.write import PARTIAL, PROPOSALS, RECORDS
from thermdata.media import image_size
from thermdata.support.errors import ThermdataError

_NOT_LABELS = {"classes.txt", "train.txt", "val.txt", "valid.txt", "test.txt", "license.txt", "requirements.txt"}


def label_files(files: list[Path], root: Path) -> list[Path]:
    """The text files in `labels` folders or, where there are none, all that aren't known to be something else."""
    texts = [path for path in files if path.suffix.lower() == ".txt" and path.name.lower() != "classes.txt"]
    depth = len(root.parts)
    return [path for path in texts if "labels" in path.parts[depth:-1]] or [
        path for path in texts if path.name.lower() not in _NOT_LABELS and not path.name.lower().startswith("readme")
    ]


def read(
    files: list[Path], root: Path, descriptions: list[Path], search: Search, *, whole: bool, images_given: bool
) -> LabelSet:
    """Read label files under `root`, given the YAML and class files that may describe them.

    With `whole`, the unlabelled images beside theirs come too.
    """
    notes = Notes()
    settings, described_in = describe(descriptions)
    where = str(described_in or root)
    if described_in and all(file.is_relative_to(described_in.parent) for file in files):
        root = described_in.parent
    parser = LineParser(settings, skeletons(settings, where, notes), notes)
    keys = {path: without_suffix(key_of(str(path).removeprefix(str(root)))) for path in files}
    splits = _splits(keys, listed_splits(settings, root, keys.values()), notes)
    bodies = parser.read({path: path for path in splits})
    if not any(bodies.values()) and not settings.kpt_names:
        raise ThermdataError(f"{root} has no annotations of people. Save the labels, and export them again.")
    by_model = is_by_model(body for each in bodies.values() for body in each)
    if by_model and not images_given and _is_a_run(root, files):
        search = search.within(root / "labels")

    records = _records(root / RECORDS, list(bodies), notes)
    wanted = {
        file: ImageRef(str(file.relative_to(root)), keys[file], (None, None), one.source, one.frame_index, one.group)
        for file, one in records.items()
    }
    if by_model:
        wanted = _in_videos(wanted, search, notes)
    result = []
    for file, image in zip(wanted, search.find(list(wanted.values()), notes, by_stem=True), strict=True):
        if image:
            scaled = [body.scaled(image.width, image.height) for body in bodies.pop(file)]
            found = collect(scaled, labelled=not by_model and PROPOSALS not in keys[file][:-1], notes=notes)
            result.append(found.onto(image, split=splits[file], origins=records[file].origins))
    folder_splits = {image.path.parent: image.split for image in result}
    named = [path for one in wanted.values() for path in search.finder(by_stem=True).candidates(one.key)]
    for path in search.finder(by_stem=True).beside(named) if whole else ():
        try:
            result.append(LabelledImage(path, *image_size(path), None, split=folder_splits.get(path.parent)))
            notes.add("Images without a label file were read as not labelled", path.name)
        except ThermdataError as error:
            notes.leave_out(str(error))
    return notes.label_set("yolo", result)


def _is_a_run(root: Path, files: list[Path]) -> bool:
    """Whether this is a folder that `yolo predict` wrote. The pictures in it have the predictions painted on."""
    flat = not (root / "images").is_dir() and all(file.parent == root / "labels" for file in files)
    return flat and any(path.suffix in (".jpg", ".avi", ".mp4") for path in root.iterdir())


def _in_videos(wanted: dict[Path, ImageRef], search: Search, notes: Notes) -> dict[Path, ImageRef]:
    """Trace a model's files to frames of videos. Of a video that the project has, only its own frames are wanted."""
    kept = {(frame.source, frame.frame_index) for frame in search.known}
    sources, traced = {source for source, _ in kept}, {}
    for file, one in wanted.items():
        if one.source or search.finder(by_stem=True).has(one.key) or not (place := search.video_frame(file.stem)):
            traced[file] = one
        elif place in kept or place[0] not in sources:
            notes.add("Files that are named after a video were taken to count all of its frames, from 1", file.name)
            traced[file] = one._replace(name=name_in_video(*place), source=place[0], frame_index=place[1])
        else:
            notes.add("Proposals for frames that the project didn't keep were left out", name_in_video(*place))
    return traced


def _records(path: Path, files: list[Path], notes: Notes) -> dict[Path, Record]:
    content = read_json(path) if path.is_file() else {}
    if not isinstance(content, dict):
        raise ThermdataError(f"{path} isn't as thermdata writes it. Export again, or remove it.")
    return {file: read_record(content.get(file.stem), file.name, notes) for file in files}


def _splits(keys: dict[Path, Key], listed: dict[Key, Split], notes: Notes) -> dict[Path, Split | None]:
    """The files to read, each with its split: the one that data.yaml gives it, or else its folder's."""
    splits: dict[Path, Split | None] = {}
    for path, key in keys.items():
        if UNSPLIT in key[:-1]:
            splits[path] = None
        elif key in listed:
            splits[path] = listed[key]
        elif not listed or key[0] in (PARTIAL, PROPOSALS):
            splits[path] = split_in(*reversed(key[:-1]))
        else:
            notes.add("Label files that the YAML file doesn't list were left out", path.name)
    return splits
