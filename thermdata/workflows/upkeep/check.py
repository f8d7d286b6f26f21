"""Whether a project is whole."""

from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from thermdata.store import Frame, Project
from thermdata.store.frames import image_name
from thermdata.store.project import BACKUP_MARK
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import keep
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, size, some
from thermdata.workflows.footage.leftovers import BUSY, clear_uploads, place_unplaced, unused_uploads
from thermdata.workflows.upkeep.inventory import Entry, describe, images, is_intact, other_files


@dataclass
class Checked:
    frames: int = 0
    files: int = 0
    repaired: int = 0
    """The images that were drawn again."""
    leftovers: int = 0
    """The files that interrupted work had left behind. A repair removes them."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        repaired = [f"Drew {count(self.repaired, 'image')} again from the source files."] * bool(self.repaired)
        whole = (
            f"The project is whole: its database, {count(self.frames, 'frame')} and {count(self.files, 'other file')}."
        )
        return "\n".join([*repaired, *(self.problems or [whole]), *self.notes])


def check(project: Project, *, repair: bool = False, progress: Progress = silent) -> Checked:
    """Check the database, every image and source file, and the files of runs and studies. People can go on working.

    With `repair`, missing and damaged images are drawn again from their source files, a run's files are mended from
    other copies in the project, and what interrupted work has left behind is removed.
    """
    progress("Checking the database", 0, 0)
    result = Checked(problems=[f"{fault} Restore a backup." for fault in project.integrity.faults()])
    if result.problems:
        return result
    progress("Looking for leftovers", 0, 0)
    _leftovers(project, repair, result)
    result.frames, result.files = len(project.frames), len(files := other_files(project))
    damaged = _damaged(files, "Checking the source files and runs", progress)
    lost = _lost_frames(project, images(project), progress)
    if repair:
        _redraw(project, lost, damaged, result, progress)
        before = {project.frames.path(frame.image) for frame in lost}
        lost = _lost_frames(project, {p: entry for p, entry in images(project).items() if p in before}, progress)
        result.repaired = len(before) - len({frame.image for frame in lost})
        if mended := _mend_from_copies(project, damaged, files):
            result.notes.append(f"Mended {count(len(mended), 'file')} from other copies in the project.")
        damaged = {path: entry for path, entry in damaged.items() if path not in mended}
    still_there = other_files(project) if damaged else {}  # A recording may just have been removed.
    if names := [describe(project, path, entry) for path, entry in damaged.items() if path in still_there]:
        remedies = {
            "sources": " Ingesting the original restores a source file too.",
            "images": "" if repair else f" {_repairing()} restores a run's images while their frames are unchanged.",
            project.learning.folder.name: remedy(
                command=" `thermdata learn` makes a new labelling model.",
                app=" The next round of learning makes a new labelling model.",
            ),
        }
        others = "".join(text for part, text in remedies.items() if any(path.parent.name == part for path in damaged))
        result.problems.append(f"Missing or changed: {some(names)}. Copy them back from a backup.{others}")
    if lost:
        advice = "Copy them back from a backup." if repair else f"{_repairing()} draws them again."
        number, recordings = len({frame.image for frame in lost}), sorted({frame.recording for frame in lost})
        result.problems.append(f"Missing or changed: {count(number, 'image')} of {some(recordings)}. {advice}")
    return result


def _repairing() -> str:
    return remedy(command="`thermdata check --repair`", app="“Check and repair” on the home page")


def _leftovers(project: Project, repair: bool, result: Checked) -> None:
    """A running ingest's files aren't named by the database yet, so they can't be told from leftovers."""
    sizes = []
    for file in (file for folder in unused_uploads(project, even_resumable=True) for file in folder.rglob("*")):
        with suppress(OSError):
            sizes += [file.stat().st_size] * file.is_file()
    if repair:
        clear_uploads(project, even_resumable=True)
    try:
        with ExitStack() as locks:
            if (project.folder / BACKUP_MARK).exists():  # A backup's files come before its database too.
                locks.enter_context(project.alone("backup", BUSY))
            locks.enter_context(project.alone("footage", BUSY))
            sizes += project.clear_leftovers() if repair else [file.stat().st_size for file in project.leftovers()]
            if repair:
                place_unplaced(project)
    except ThermdataError:
        result.notes += ["Footage is being changed, so leftovers among its files weren't looked for."] * repair
    except OSError:  # A read-only project can't be locked.
        if repair:
            raise
    result.leftovers, left = len(sizes), f"{count(len(sizes), 'file')} ({size(sum(sizes))})"
    if sizes and repair:
        result.notes.append(f"Removed {left} that interrupted work had left behind.")
    elif sizes:
        result.notes.append(f"Interrupted work has left {left} behind. {_repairing()} removes them.")


def _damaged(files: dict[Path, Entry], activity: str, progress: Progress) -> dict[Path, Entry]:
    damaged = {}
    for done, (path, entry) in enumerate(files.items(), 1):
        progress(activity, done, len(files))
        if not is_intact(path, entry.digest):
            damaged[path] = entry
    return damaged


def _lost_frames(project: Project, files: dict[Path, Entry], progress: Progress) -> list[Frame]:
    """Asked of the database afterwards, as a recording may just have been given another tone."""
    return project.frames.with_image(path.name for path in _damaged(files, "Checking the images", progress))


def _redraw(
    project: Project, lost: list[Frame], damaged: dict[Path, Entry], result: Checked, progress: Progress
) -> None:
    from thermdata.workflows.footage.tone import redraw

    for recording_id, name in sorted({(frame.recording_id, frame.recording) for frame in lost}):
        # A damaged source may still decode, to other pixels than those that were labelled.
        frames = project.frames.find(recording_id=recording_id)
        if not damaged or not any(project.recordings.file_of(frame.id) in damaged for frame in frames):
            try:
                redraw(project, name, progress)
            except ThermdataError as error:
                result.problems.append(str(error))


def _mend_from_copies(project: Project, damaged: dict[Path, Entry], files: dict[Path, Entry]) -> set[Path]:
    """A snapshot's image is a frame's, and runs often start from the same weights. Returns the files mended."""
    copies, mended = defaultdict[str | None, list[Path]](list), set()
    for path in files.keys() - damaged.keys():
        copies[files[path].digest].append(path)
    for path, (_, digest, _) in damaged.items():
        others = [project.frames.path(image_name(digest, path.suffix)), *copies[digest]] if digest else []
        if good := next((other for other in others if is_intact(other, digest)), None):
            keep(good, path)
            mended.add(path)
    return mended
