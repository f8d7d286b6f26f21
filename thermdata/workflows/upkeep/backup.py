"""A copy of the project as of one moment, made while people work. It is a project itself, and never gets worse."""

import json
import os
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from thermdata.store import Project
from thermdata.store.project import BACKUP_MARK, DATABASE, KEPT_FOLDERS, lock_in
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import PARTIAL, link_or_copy, replacing
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, some
from thermdata.workflows.upkeep.inventory import Entry, describe, images, is_intact, other_files


@dataclass
class BackedUp:
    folder: Path
    files: int = 0
    copied: int = 0
    problems: list[str] = field(default_factory=list)
    """What is damaged or missing in the project. All the rest was backed up."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        done = (
            f"Backed up the database and {count(self.files, 'file')}, {self.copied:,} of them new, to {self.folder}. "
            "To restore it, copy that folder and open the copy."
        )
        return "\n".join([done, *self.notes, *self.problems])


class _DamagedError(Exception):
    """The project's file isn't what it should be."""


def backup(project: Project, folder: str | os.PathLike[str] | None = None, *, progress: Progress = silent) -> BackedUp:
    """Into a new folder, by default beside the project, or into an earlier backup, which then gets only what is new.

    A backup that holds work which the project lacks is refused, and nothing damaged replaces what a backup has.
    """
    result = BackedUp(target := Path(folder or f"{project.folder}-backup").expanduser().resolve())
    _claim(project, target)
    with ExitStack() as stack:
        # Files are never removed while this lock is held, and a file is in place before the database names it. So all
        # that the copy of the database names is there to be copied after it. It goes into place last.
        with suppress(OSError):  # The project is read-only, or its disk is full.
            stack.enter_context(project.lock("footage"))
        stack.enter_context(lock_in(target, "backup"))
        progress("Checking the database", 0, 0)
        if faults := " ".join(project.integrity.faults()):
            if (target / DATABASE).exists():
                raise ThermdataError(f"{faults} So the backup in {target} was left as it is. Restore it.")
            result.problems.append(f"{faults} This copy has the same faults, so keep any earlier backup.")
        _clear_partial_files(target)
        progress("Copying the database", 0, 0)
        with project.integrity.snapshot(target / DATABASE) as snapshot:
            _copy_files(project, files := images(project) | other_files(project), result, progress)
            result.notes += filter(None, [snapshot.commit()])
        for copy in (target / project.learning.folder.name).glob("*.pt"):
            if project.learning.folder / copy.name not in files:  # Each round of learning supersedes these weights.
                copy.unlink()
    return result


def _claim(project: Project, target: Path) -> None:
    if target.is_relative_to(project.folder):
        raise ThermdataError(f"{target} is inside the project. Name a folder elsewhere, best on another disk.")
    if not target.exists() or (target.is_dir() and all(_is_litter(path) for path in target.iterdir())):
        with replacing(target / BACKUP_MARK) as partial:
            # With no hash under "databases", a release that reads only format 1 leaves this backup alone.
            partial.write_text(json.dumps({"project": project.id, "databases": []}), "utf-8")
    elif not (target / BACKUP_MARK).is_file() or project.id.encode() not in (target / BACKUP_MARK).read_bytes():
        raise ThermdataError(f"{target} is neither empty nor a backup of this project. Name another folder.")


def _is_litter(path: Path) -> bool:
    return path.name == ".DS_Store" or path.match(PARTIAL.replace("*", BACKUP_MARK))


def _clear_partial_files(target: Path) -> None:
    """A backup that was killed may have left half of a large video."""
    for path in [*target.glob(PARTIAL), *(one for part in KEPT_FOLDERS for one in (target / part).rglob(PARTIAL))]:
        if path.is_file():
            path.unlink()


def _copy_files(project: Project, files: dict[Path, Entry], result: BackedUp, progress: Progress) -> None:
    linked, saved, lost = dict[tuple[int, int], Path](), list[str](), list[str]()
    for done, (path, entry) in enumerate(files.items()):
        progress("Copying the files", done, len(files))
        copy = result.folder / path.relative_to(project.folder)
        try:
            result.copied += _copy(path, copy, entry, linked)
            result.files += 1
        except _DamagedError:
            if entry.required or path.exists():  # Otherwise a run has just ended, and removed its state.
                (saved if is_intact(copy, entry.digest) else lost).append(describe(project, path, entry))
            if not copy.exists():
                with suppress(OSError), replacing(copy) as partial:
                    shutil.copyfile(path, partial)  # What is left of it is better than nothing.
    if saved:
        result.problems.append(
            f"Missing or damaged in the project: {some(saved)}. The backup keeps its good copy: copy that back."
        )
    if lost:
        advice = remedy(command="Run `thermdata check`.", app="Press “Check and repair” on the home page.")
        result.problems.append(f"Missing or damaged in the project, and so in the backup: {some(lost)}. {advice}")


def _copy(source: Path, target: Path, entry: Entry, linked: dict[tuple[int, int], Path]) -> bool:
    """Unless it is there already. Runs share their images with the frames, and do so in the copy too."""
    try:
        ours = source.stat()
    except OSError as error:
        raise _DamagedError from error
    inode, theirs = (ours.st_dev, ours.st_ino), target.stat() if target.exists() else None
    if is_new := not (theirs and _is_unchanged(ours, theirs)):
        if inode in linked and is_intact(linked[inode], entry.digest):
            link_or_copy(linked[inode], target)
        else:
            _copy_if_intact(source, target, entry)
        os.utime(target, ns=(ours.st_atime_ns, ours.st_mtime_ns))
    if ours.st_nlink > 1:
        linked.setdefault(inode, target)
    return is_new


def _is_unchanged(ours: os.stat_result, theirs: os.stat_result) -> bool:
    coarse = theirs.st_mtime_ns % 10**7 == 0  # FAT keeps times to 2 s, exFAT to 10 ms, NTFS to 100 ns.
    return ours.st_size == theirs.st_size and abs(ours.st_mtime_ns - theirs.st_mtime_ns) <= (2e9 if coarse else 100)


def _copy_if_intact(source: Path, target: Path, entry: Entry) -> None:
    """It is the copy that is checked, so a fault on the way is caught too."""
    with replacing(target) as partial:
        try:
            shutil.copyfile(source, partial)
        except OSError as error:
            raise error if is_intact(source, entry.digest) and os.access(source, os.R_OK) else _DamagedError() from None
        if not is_intact(partial, entry.digest) or (not entry.digest and _is_cut_short(partial, target)):
            raise _DamagedError


def _is_cut_short(new: Path, earlier: Path) -> bool:
    """For tables and reports, which have no checksum. A log may begin again."""
    shorter = earlier.suffix != ".log" and earlier.exists() and new.stat().st_size < earlier.stat().st_size
    return shorter and earlier.read_bytes().startswith(new.read_bytes())
