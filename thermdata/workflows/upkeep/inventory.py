"""The files that make up a project, and how to tell whether each is intact."""

import json
import re
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from thermdata.store import Project
from thermdata.store.project import KEPT_FOLDERS
from thermdata.support.files import sha256


class Entry(NamedTuple):
    name: str
    """For messages."""
    digest: str | None
    """How its SHA-256 begins, if that is known."""
    required: bool = True
    """Whether the database names it. Others come and go, as a run's checkpoint does."""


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
    return files | {path: Entry(*known) for path, known in project.learning.files().items()}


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
