"""Labels that were made elsewhere into the project, with their images."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from thermdata.curate.leaks import find_leaks
from thermdata.formats import TITLES, LabelledImage, read_labels
from thermdata.formats.export import stem_of
from thermdata.formats.labels import Notes
from thermdata.media.palettes import COLOUR, WHITE_HOT
from thermdata.pose import People
from thermdata.pose.validity import fault, mended
from thermdata.store import Project
from thermdata.support.archives import is_archive, unpacked
from thermdata.support.bulk import in_bulk
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.workflows.exchange.attach import Attacher
from thermdata.workflows.exchange.intake import Intake


@dataclass
class Imported:
    format: str
    dry_run: bool
    images_read: int
    people_read: int
    """In the files, proposed ones included. The rest is what became of them."""
    new_frames: int = 0
    labelled: int = 0
    people: int = 0
    proposed: int = 0
    """Frames whose entries were a model's output, and so came in as proposals."""
    unchanged: int = 0
    """Frames that had this label already."""
    kept: int = 0
    """Frames that kept the different label they had. The imported one is in their history."""
    leaks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [
            self.dry_run and "This was a dry run, and changed nothing. A real one would say:",
            f"Read {count(self.images_read, 'image')} with {count(self.people_read, 'person', 'people')} from "
            f"{TITLES[self.format]}. Imported labels for {count(self.labelled, 'frame')} with "
            f"{count(self.people, 'person', 'people')}, adding {count(self.new_frames, 'frame')} to the project.",
            self.proposed and f"Model output came in as proposals for {count(self.proposed, 'frame')}.",
            self.unchanged and f"{count(self.unchanged, 'frame')} had the same label already.",
            self.kept
            and f"{count(self.kept, 'frame')} had a different label, or had been excluded, and stayed so. "
            "Restore the imported one from a frame's history, or import again with --replace.",
            self.leaks
            and f"The splits leak in {count(len(self.leaks), 'place')}, so scores would measure memory: "
            f"{self.leaks[0]}. `thermdata split` regroups or redraws them.",
        ]
        return "\n".join([*(str(line) for line in lines if line), *self.notes])


class _DryRunError(Exception):
    """Rolls the transaction back."""


@in_bulk()
def import_labels(
    project: Project,
    path: str | os.PathLike[str],
    *,
    images: str | os.PathLike[str] | None = None,
    replace_labels: bool = False,
    dry_run: bool = False,
    progress: Progress = silent,
) -> Imported:
    """Add the labels in a file, a folder or a zip archive, all or nothing. They attach to the project's frames."""
    path = Path(path).expanduser().absolute()
    with project.lock("footage"), ExitStack() as stack:
        progress("Reading the labels", 0, 0)
        scratch, attacher = stack.enter_context(project.scratch()), Attacher(project)
        stack.callback(attacher.tidy)
        given = path, Path(images).expanduser() if images else None
        source, folder = (
            stack.enter_context(unpacked(one, scratch)) if one and is_archive(one) else one for one in given
        )
        try:
            labels = read_labels(source or path, images=folder, search=attacher.search(scratch))
        except ThermdataError as error:
            raise ThermdataError(str(error).replace(str(source), str(path))) from error
        people = sum(len(entry.people or ()) + len(entry.predictions or ()) for entry in labels.images)
        repairs = Notes()
        entries = sorted(_valid(labels.images, repairs), key=lambda entry: entry.frame_index or 0)
        notes = [note.replace(str(source), str(path)) for note in labels.notes] + repairs.sentences()
        result = Imported(labels.format, dry_run, len(entries), people, notes=notes)
        attacher.prepare(entries, progress)
        progress("Storing the labels", 0, 0)
        with suppress(_DryRunError), project.transaction():
            _store(project, attacher, entries, path, replace_labels, result)
            if dry_run:
                result.leaks = list(map(str, find_leaks(project)))
                raise _DryRunError
    if not dry_run and result.labelled:
        progress("Checking the splits", 0, 0)
        result.leaks = list(map(str, find_leaks(project)))
    return result


def _valid(entries: list[LabelledImage], notes: Notes) -> list[LabelledImage]:
    """Faults are rare, so all the images of a size are checked at once."""
    by_size = defaultdict(list)
    for entry in entries:
        if entry.people:
            by_size[entry.width, entry.height].append(entry.people)
    faulty = {size for size, labels in by_size.items() if fault(People.joined(labels), *size)}
    return [_mended(entry, notes) if (entry.width, entry.height) in faulty else entry for entry in entries]


def _mended(entry: LabelledImage, notes: Notes) -> LabelledImage:
    if not entry.people or not fault(entry.people, entry.width, entry.height):
        return entry
    people, kept = mended(entry.people, entry.width, entry.height)
    name = stem_of(entry.source, entry.frame_index) if entry.source else entry.path.name
    if not kept.any():  # Such a file doesn't say that nobody is there.
        notes.add("Images whose people all lie outside them were read as not labelled", name)
        return replace(entry, people=None)
    if not kept.all():
        notes.add("People of whom nothing is inside the image were left out", name)
    if people != entry.people[kept]:
        notes.add("Boxes and joints that lay far outside the image, or had no size there, were mended", name)
    return replace(entry, people=people)


def _store(
    project: Project, attacher: Attacher, entries: Sequence[LabelledImage], path: Path, overrule: bool, result: Imported
) -> None:
    data_set = path.name if path.is_dir() else path.stem if is_archive(path) else path.parent.name
    frame_ids = attacher.enter(entries, data_set)
    frames = {frame.id: frame for frame in project.frames.find()}
    result.new_frames = len(frames) - len(attacher.frames)
    intake = Intake(project, path.name, overrule)
    for row, entry in enumerate(entries):
        intake.add(frames[frame_ids[row]], entry)
    intake.store_proposals()
    result.labelled, result.people, result.proposed = intake.labelled, intake.people, intake.proposed
    result.unchanged, result.kept = intake.unchanged, intake.kept
    result.notes += attacher.place(entries, frame_ids)
    if attacher.palette not in (WHITE_HOT, COLOUR):
        result.notes.append(f"The images were taken to be in the palette {attacher.palette}, and made white-hot.")
