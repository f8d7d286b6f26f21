"""YOLO pose files to labelled images."""

from dataclasses import replace
from pathlib import Path

from thermdata.formats.bodies import collect
from thermdata.formats.finder import Key, key_of, without_suffix
from thermdata.formats.labels import UNSPLIT, LabelledImage, LabelSet, Notes, Split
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


def read(files: list[Path], root: Path, descriptions: list[Path], search: Search, *, whole: bool) -> LabelSet:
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
    bodies = {path: parser.bodies(path) for path in splits}
    if not any(bodies.values()) and not settings.kpt_names:
        raise ThermdataError(f"{root} has no annotations of people. Save the labels, and export them again.")
    by_model = any(bodies.values()) and all(body.score is not None for each in bodies.values() for body in each)

    records = _records(root / RECORDS, list(bodies), notes)
    wanted = [
        ImageRef(str(file.relative_to(root)), keys[file], (None, None), one.source, one.frame_index, one.group)
        for file, one in records.items()
    ]
    found = search.find(wanted, notes, by_stem=True)
    result = []
    for (file, record), image in zip(records.items(), found, strict=True):
        scaled = [body.scaled(image.width, image.height) for body in bodies.pop(file)]
        labelled = not by_model and PROPOSALS not in keys[file][:-1]
        people, predictions = collect(scaled, labelled=labelled, notes=notes)
        result.append(
            replace(image, people=people, predictions=predictions, split=splits[file], origins=record.origins)
        )
    folder_splits = {image.path.parent: image.split for image in result}
    for path in search.finder(by_stem=True).beside([image.path for image in found]) if whole else ():
        notes.add("Images without a label file were read as not labelled", path.name)
        result.append(LabelledImage(path, *image_size(path), None, split=folder_splits[path.parent]))
    return LabelSet("yolo", result, notes.sentences())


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
