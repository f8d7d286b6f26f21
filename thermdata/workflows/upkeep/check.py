"""Whether a project is whole."""

from dataclasses import dataclass, field
from pathlib import Path

from thermdata.formats.labels import some
from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.support.files import sha256
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count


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
    """Check the database, and every image, source file and run against its hash. People can go on working.

    With `repair`, missing and damaged images are drawn again from their source files.
    """
    progress("Checking the database", 0, 0)
    result = Checked(problems=[f"{fault} Restore a backup." for fault in project.integrity.faults()])
    if result.problems:
        return result
    files = {path: (name, path.stem) for name, path in project.recordings.files()}
    files |= {
        run.weights: (run.name, project.models[run.model_id].sha256) for run in project.runs.all() if run.model_id
    }
    damaged = []
    for path, (name, digest) in files.items():
        result.files += 1
        progress("Checking the source files and runs", result.files, len(files))
        damaged += [] if _is_intact(path, digest) else [f"{name} ({path.relative_to(project.folder)})"]
    if damaged:
        result.problems.append(f"Missing or changed: {some(damaged)}. Copy them back from a backup.")
    lost = _lost_images(project, result, progress)
    if lost and repair:
        _repair(project, lost, result, progress)
        remaining = _lost_images(project, result, progress)
        result.repaired, lost = len(lost) - len(remaining), remaining
    if lost:
        remedy = "Copy them back from a backup." if repair else "`thermdata check --repair` draws them again."
        names = some(sorted(set(lost.values())))
        result.problems.append(f"Missing or changed: {count(len(lost), 'image')} of {names}. {remedy}")
    return result


def _lost_images(project: Project, result: Checked, progress: Progress) -> dict[str, str]:
    """Each with its recording."""
    lost, total, result.frames = {}, len(project.frames), 0
    for frame in project.frames.find():
        result.frames += 1
        progress("Checking the images", result.frames, total)
        path = project.frames.path(frame.image)
        # Its recording may just have been given another tone.
        if not _is_intact(path, path.stem) and project.frames[frame.id].image == frame.image:
            lost[frame.image] = frame.recording
    return lost


def _repair(project: Project, lost: dict[str, str], result: Checked, progress: Progress) -> None:
    from thermdata.workflows.footage.tone import redraw

    for image in lost:
        project.frames.path(image).unlink(missing_ok=True)
    for recording in sorted(set(lost.values())):
        try:
            redraw(project, recording, progress)
        except ThermdataError as error:
            result.problems.append(str(error))


def _is_intact(path: Path, digest: str) -> bool:
    return path.is_file() and sha256(path).startswith(digest)
