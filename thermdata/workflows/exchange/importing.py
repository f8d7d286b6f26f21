"""Labels that were made elsewhere into the project, with their images."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from thermdata.curate.leaks import find_leaks
from thermdata.formats import TITLES, LabelledImage, read_labels
from thermdata.formats.labels import Notes
from thermdata.pose import People
from thermdata.pose.validity import fault, mended
from thermdata.store import Project
from thermdata.support.bulk import in_bulk
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.names import readable
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.workflows.exchange.attach import Attacher
from thermdata.workflows.exchange.given import Given
from thermdata.workflows.exchange.intake import QUEUE, Doubtful, Intake

FAULTS = "Doubtful, and waiting for a person", "Doubtful, on frames with somebody's work", "Left out"
"""How the lists that end a summary begin."""


@dataclass
class Imported:
    format: str
    dry_run: bool
    images_read: int
    people_read: int
    """In the files, with the proposed ones and without crowd regions. The rest is what became of them."""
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
    doubtful: list[Doubtful] = field(default_factory=list)
    """Frames whose entries had a fault, so that they came in as drafts."""
    left_out: list[str] = field(default_factory=list)
    """A sentence for each entry that no frame could take."""

    def __str__(self) -> str:
        waiting, settled = ([one for one in self.doubtful if one.waiting is wanted] for wanted in (True, False))
        replacing = remedy(command="with --replace", app="with “Replace labels that differ” ticked")
        regroup = remedy(command="`thermdata split` regroups or redraws them.", app="Regroup them on the Ingest page.")
        people = count(self.people, "person", "people")
        labelled = f" Imported labels for {count(self.labelled, 'frame')} with {people}."
        added = f" Added {count(self.new_frames, 'frame')} to the project."
        lines = [
            self.dry_run and "This was a dry run, and changed nothing. A real one would say:",
            f"Read {count(self.images_read, 'image')} with {count(self.people_read, 'person', 'people')} from "
            f"{TITLES[self.format]}.{labelled * bool(self.labelled)}{added * bool(self.new_frames)}",
            self.proposed and f"Model output came in as proposals for {count(self.proposed, 'frame')}.",
            self.unchanged and f"{count(self.unchanged, 'frame')} had the same label already.",
            self.kept
            and f"{count(self.kept, 'frame')} had a different label, or had been excluded, and stayed so. "
            f"Restore the imported one from a frame's history, or import again {replacing}.",
            self.leaks
            and f"The splits leak in {count(len(self.leaks), 'place')}, so scores would measure memory: "
            f"{self.leaks[0]}. {regroup}",
            *self.notes,
            *_listed(f"{FAULTS[0]} as drafts in the queue “{QUEUE}”", waiting, "frame"),
            *_listed(f"{FAULTS[1]}, which stays as it is; the drafts are in their history", settled, "frame"),
            *_listed(FAULTS[2], self.left_out, "entry", "entries"),
        ]
        return "\n".join(str(line) for line in lines if line)


def _listed(title: str, items: Sequence[object], *noun: str) -> list[str]:
    return [f"{title} ({count(len(items), *noun)}):", *(f"  {item}" for item in items)] if items else []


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
    """Add the labels in a file, a folder or a zip archive. They attach to the project's frames.

    A frame whose entries have a fault becomes a draft in a queue. A fault of the whole file changes nothing.
    """
    path = Path(path).expanduser().absolute()
    with project.writing_footage(), ExitStack() as stack:
        progress("Reading the labels", 0, 0)
        scratch, attacher = stack.enter_context(project.scratch()).resolve(), Attacher(project)
        stack.callback(attacher.tidy)
        given, repairs = Given(project, scratch, stack), Notes()
        try:
            source, name = given.open(path)
            folder = given.open(Path(images).expanduser())[0] if images else None
            labels = read_labels(source, images=folder, search=attacher.search(scratch))
            entries = sorted(_valid(labels.images, repairs), key=lambda entry: entry.frame_index or 0)
            attacher.prepare(entries, progress)
        except ThermdataError as error:
            raise ThermdataError(given.shown(str(error))) from error
        people = sum((one.people.headcount if one.people else 0) + len(one.predictions or ()) for one in labels.images)
        result = Imported(labels.format, dry_run, len(entries), people)
        result.notes = [*map(given.shown, labels.notes), *repairs.sentences()]
        result.left_out = [*map(given.shown, labels.left_out + attacher.unreadable)]
        entries = [replace(one, doubts=tuple(map(given.shown, one.doubts))) if one.doubts else one for one in entries]
        progress("Storing the labels", 0, 0)
        with suppress(_DryRunError), project.transaction():
            data_set = readable((source if source.is_dir() else source.parent).name)
            _store(project, attacher, entries, data_set, Intake(project, name, replace_labels), result)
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
    name = entry.name
    if not kept.any() and not entry.doubts:  # Such a file doesn't say that nobody is there.
        notes.add("Images whose people all lie outside them were read as not labelled", name)
        return replace(entry, people=None)
    if not kept.all():
        notes.add("People of whom nothing is inside the image were left out", name)
    if people != entry.people[kept]:
        notes.add("Boxes and joints that lay far outside the image, or had no size there, were mended", name)
    return replace(entry, people=people)


def _store(
    project: Project,
    attacher: Attacher,
    entries: Sequence[LabelledImage],
    data_set: str,
    intake: Intake,
    result: Imported,
) -> None:
    frame_ids = attacher.enter(entries, data_set)
    frames = {frame.id: frame for frame in project.frames.find()}
    result.new_frames = len(frames) - len(attacher.frames)
    for row in sorted(frame_ids):
        intake.add(frames[frame_ids[row]], entries[row])
    intake.store_proposals()
    intake.queue_drafts()
    result.labelled, result.people, result.proposed = intake.labelled, intake.people, intake.proposed
    result.unchanged, result.kept, result.doubtful = intake.unchanged, intake.kept, intake.doubtful
    result.notes += attacher.place(entries, frame_ids) + attacher.notes()
