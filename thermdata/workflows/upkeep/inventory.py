"""The files that make up a project, and how to tell whether each is intact."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from thermdata.store import Project
from thermdata.store.project import KEPT_FOLDERS
from thermdata.support.files import sha256
from thermdata.train.files import START
from thermdata.train.study.plan import PLAN

_SNAPSHOT = "data/labels.json"
_UNREADABLE = OSError, ValueError, LookupError, TypeError
"""What reading a damaged list of files raises. The list itself is then reported."""


class Entry(NamedTuple):
    name: str
    """For messages."""
    digest: str | None
    """How its SHA-256 begins, if that is known."""
    required: bool = True
    """Whether the database or a snapshot names it. Others come and go, as a run's checkpoint does."""


def images(project: Project) -> dict[Path, Entry]:
    """Each frame's image, under its recording's name."""
    return {
        project.frames.path(image): Entry(f"an image of {recording}", image.partition(".")[0])
        for image, recording in project.integrity.images()
    }


def other_files(project: Project) -> dict[Path, Entry]:
    """The source files, and everything in the folders of runs, studies and the labelling model."""
    files = {path: Entry(name, path.stem) for name, path in project.recordings.files()}
    for folder in (project.folder / part for part in KEPT_FOLDERS if part not in ("sources", "frames")):
        for path in folder.rglob("*"):
            parts = path.relative_to(folder).parts
            if not any(part.startswith(".") for part in parts) and path.is_file():
                digest = path.stem if re.fullmatch("[0-9a-f]{64}", path.stem) else None
                files[path] = Entry(parts[0], digest, required=False)
    for run in project.runs.all():
        if run.model_id:
            files[run.weights] = Entry(run.name, project.models[run.model_id].sha256)
        if start_id := run.record.get("start_model_id"):
            files[run.folder / START] = Entry(run.name, project.models[start_id].sha256)
        if "snapshot" in run.record and "study" not in run.record:
            files |= _snapshot(run.folder)
    for plan in project.folder.glob(f"studies/[!.]*/{PLAN}"):
        files |= _snapshot(plan.parent)
        files |= _starts(project, plan)
    return files | {path: Entry(*known) for path, known in project.learning.files().items()}


def _snapshot(folder: Path) -> Iterator[tuple[Path, Entry]]:
    yield folder / _SNAPSHOT, Entry(folder.name, None)
    with suppress(*_UNREADABLE):
        for image in (folder / entry["file"] for entry in json.loads((folder / _SNAPSHOT).read_bytes())):
            if image.parent == folder / "data/images":
                yield image, Entry(folder.name, image.stem)


def _starts(project: Project, plan: Path) -> Iterator[tuple[Path, Entry]]:
    """A study's copies of the weights that its runs start from."""
    with suppress(*_UNREADABLE):
        for model_id in filter(None, (model_id for _, model_id in json.loads(plan.read_bytes())["starts"].values())):
            yield plan.parent / f"starts/{model_id}.pt", Entry(plan.parent.name, project.models[model_id].sha256)


def is_intact(path: Path, digest: str | None) -> bool:
    """By its hash or, if that isn't known, by what its format offers: a checkpoint is a zip archive, with checksums."""
    try:
        if digest:
            return sha256(path).startswith(digest)
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".pt":
            with ZipFile(path) as checkpoint:
                return checkpoint.testzip() is None
    except (OSError, ValueError, EOFError, RuntimeError, BadZipFile):
        return False
    return path.is_file()


def describe(project: Project, path: Path, entry: Entry) -> str:
    return f"{entry.name} ({path.relative_to(project.folder).as_posix()})"
