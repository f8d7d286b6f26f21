"""A copy of the project as of one moment, made while people work. It is a project itself."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from thermdata.store import Project
from thermdata.store.project import DATABASE, KEPT_FOLDERS
from thermdata.support.errors import ThermdataError
from thermdata.support.files import link_or_copy, replacing, sha256
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count

_MARK = ".thermdata-backup"
"""Names the project, and the hashes that the database may have if nobody has worked in the backup."""


@dataclass(frozen=True)
class BackedUp:
    folder: Path
    files: int
    copied: int

    def __str__(self) -> str:
        return (
            f"Backed up the database and {count(self.files, 'file')}, {self.copied:,} of them new, to {self.folder}. "
            "To restore it, copy that folder and open the copy."
        )


def backup(project: Project, folder: str | os.PathLike[str] | None = None, *, progress: Progress = silent) -> BackedUp:
    """Into a new folder, by default beside the project, or into an earlier backup, which then gets only what is new."""
    target = Path(folder).expanduser().resolve() if folder else Path(f"{project.folder}-backup")
    earlier = _claim(project, target)
    progress("Copying the database", 0, 0)
    # Files are never removed while this lock is held, and a file is in place before the database names it. So all that
    # the copy of the database names is there to be copied after it. It goes into place last.
    with project.lock("footage"), replacing(target / DATABASE) as partial:
        project.integrity.copy_to(partial)
        paths = [path for part in KEPT_FOLDERS for path in (project.folder / part).rglob("[!.]*") if path.is_file()]
        copied, linked = 0, dict[tuple[int, int], Path]()
        for done, path in enumerate(paths):
            progress("Copying the files", done, len(paths))
            with suppress(FileNotFoundError):  # A run has just ended, and removed its state.
                copied += _copy(path, target / path.relative_to(project.folder), linked)
        _mark(project, target, [*earlier, sha256(partial)])
    return BackedUp(target, len(paths), copied)


def _claim(project: Project, target: Path) -> list[str]:
    if target.is_relative_to(project.folder):
        raise ThermdataError(f"{target} is inside the project. Name a folder elsewhere, best on another disk.")
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        _mark(project, target, [])
        return []
    mark = json.loads((target / _MARK).read_bytes()) if (target / _MARK).is_file() else {}
    if mark.get("project") != project.id:
        raise ThermdataError(f"{target} is neither empty nor a backup of this project. Name another folder.")
    present = [sha256(target / DATABASE)] if (target / DATABASE).exists() else []
    if not set(present) <= set(mark["databases"]) or any(one.stat().st_size for one in target.glob(f"{DATABASE}-wal")):
        raise ThermdataError(f"Somebody has worked in {target} since it was made, which would be lost. Name another.")
    return present


def _mark(project: Project, target: Path, databases: list[str]) -> None:
    with replacing(target / _MARK) as partial:
        partial.write_text(json.dumps({"project": project.id, "databases": databases}), "utf-8")


def _copy(source: Path, target: Path, linked: dict[tuple[int, int], Path]) -> bool:
    """Unless it is there already. Runs share their images with the frames, and do so in the copy too."""
    ours, theirs = source.stat(), target.stat() if target.exists() else None
    twin = linked.setdefault((ours.st_dev, ours.st_ino), target) if ours.st_nlink > 1 else target
    if theirs and ours.st_size == theirs.st_size and abs(ours.st_mtime - theirs.st_mtime) <= 2:  # FAT's precision.
        return False
    if twin != target:
        link_or_copy(twin, target)
    else:
        with replacing(target) as partial:
            shutil.copy2(source, partial)
    return True
