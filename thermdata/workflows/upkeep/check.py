"""Whether a project is whole."""

from dataclasses import dataclass, field
from pathlib import Path

from thermdata.formats.labels import some
from thermdata.store import Frame, Project
from thermdata.store.frames import image_name
from thermdata.support.errors import ThermdataError
from thermdata.support.files import keep
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.workflows.upkeep.inventory import Entry, describe, images, is_intact, other_files


@dataclass
class Checked:
    frames: int = 0
    files: int = 0
    repaired: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        repaired = [f"Drew {count(self.repaired, 'image')} again from the source files."] * bool(self.repaired)
        whole = (
            f"The project is whole: its database, {count(self.frames, 'frame')} and {count(self.files, 'other file')}."
        )
        return "\n".join([*repaired, *(self.problems or [whole])])


def check(project: Project, *, repair: bool = False, progress: Progress = silent) -> Checked:
    """Check the database, every image and source file, and the files of runs and studies. People can go on working.

    With `repair`, missing and damaged images are drawn again from their source files.
    """
    progress("Checking the database", 0, 0)
    result = Checked(problems=[f"{fault} Restore a backup." for fault in project.integrity.faults()])
    if result.problems:
        return result
    result.frames, result.files = len(project.frames), len(files := other_files(project))
    damaged = _damaged(files, "Checking the source files and runs", progress)
    lost = _lost_frames(project, images(project), progress)
    if repair:
        _redraw(project, lost, damaged, result, progress)
        before = {project.frames.path(frame.image) for frame in lost}
        lost = _lost_frames(project, {p: entry for p, entry in images(project).items() if p in before}, progress)
        result.repaired = len(before) - len({frame.image for frame in lost})
        damaged = {path: entry for path, entry in damaged.items() if not _mend_from_frames(project, path, entry)}
    still_there = other_files(project) if damaged else {}  # A recording may just have been removed.
    if names := [describe(project, path, entry) for path, entry in damaged.items() if path in still_there]:
        remedies = {
            "sources": " Ingesting the original restores a source file too.",
            project.learning.folder.name: " `thermdata learn` makes a new labelling model.",
        }
        others = "".join(text for part, text in remedies.items() if any(path.parent.name == part for path in damaged))
        result.problems.append(f"Missing or changed: {some(names)}. Copy them back from a backup.{others}")
    if lost:
        remedy = "Copy them back from a backup." if repair else "`thermdata check --repair` draws them again."
        number, recordings = len({frame.image for frame in lost}), sorted({frame.recording for frame in lost})
        result.problems.append(f"Missing or changed: {count(number, 'image')} of {some(recordings)}. {remedy}")
    return result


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


def _mend_from_frames(project: Project, path: Path, entry: Entry) -> bool:
    """A snapshot's image is a frame's, and as a hard link it shares its damage."""
    if not entry.digest or entry.required:
        return False
    image = project.frames.path(image_name(entry.digest, path.suffix))
    return is_intact(image, entry.digest) and keep(image, path)
