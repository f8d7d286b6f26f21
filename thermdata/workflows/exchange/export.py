"""Labels or proposals out of the project."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from thermdata.curate.leaks import Leaks, known_leaks
from thermdata.curate.slices import SLICES, slice_people
from thermdata.curate.splits import GAP, SPLITS
from thermdata.formats import TITLES, LabelledImage, Split, write_labels
from thermdata.formats.export import is_finite, named
from thermdata.formats.labels import Notes
from thermdata.formats.origins import Origins
from thermdata.pose import People, Predictions
from thermdata.store import LABELLED, Frame, Project, State
from thermdata.store.folders import refuse_project_folder
from thermdata.store.imported import ExportedImage
from thermdata.support.bulk import in_bulk
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.names import readable
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, frame_name, some
from thermdata.workflows.exchange.changes import CONTENTS, Changes, Contents, changes_since
from thermdata.workflows.exchange.describe import describe
from thermdata.workflows.exchange.origins import OriginWriter

FILTERS: dict[str, Callable[[Frame], Sequence[str | None]]] = {
    "split": lambda frame: [frame.split],
    "recording": lambda frame: [frame.recording],
    "group": lambda frame: [frame.group],
    "state": lambda frame: [frame.state],
    "activity": lambda frame: [frame.activity],
    "tag": lambda frame: frame.tags,
}
"""`slice` is one too, but goes by a frame's people."""


@dataclass(frozen=True)
class Exported:
    folder: Path
    format: str
    frames: int
    people: int
    notes: list[str]
    """What the format couldn't hold, and what was left out."""
    changes: Changes | None = None

    def __str__(self) -> str:
        what = f"{count(self.frames, 'frame')} with {count(self.people, 'person', 'people')}"
        # In the app, a download is known by its name.
        place = remedy(
            command=str(self.folder), app=self.folder.name if _is_download(self.folder) else str(self.folder)
        )
        lines = [f"Exported {what} to {readable(place)} as {TITLES[self.format]}.", self.changes, *self.notes]
        return "\n".join(str(line) for line in lines if line)


class _ImagesGoneError(ThermdataError):
    """Images vanished while they were exported, as when a recording gets a new tone."""


@in_bulk()
def export_labels(
    project: Project,
    folder: str | os.PathLike[str],
    *,
    format: str = "coco",
    proposals: bool = False,
    only: Mapping[str, Sequence[str]] | None = None,
    since: str | os.PathLike[str] | None = None,
    progress: Progress = silent,
) -> Exported:
    """Write the done and approved frames with their accepted labels, or every frame's latest proposal.

    `folder` may be a .zip. `only` keeps the frames that have one of the values given for each of `split`, `recording`,
    `group`, `state`, `activity`, `tag` and `slice`. `since` is an earlier export, to say what has changed.
    """
    target = Path(folder).expanduser().absolute()
    refuse_project_folder(target)
    for part in ("images", "labels", "annotations"):
        refuse_project_folder(target / part)
    only = {
        name: [values] if isinstance(values, str) else list(values) for name, values in (only or {}).items() if values
    }
    earlier = Contents.read(Path(since).expanduser()) if since else None
    if earlier and not earlier.title:
        earlier.title = readable(Path(since or "").expanduser().resolve().name)
    export = partial(_export, project, target, format.lower(), proposals, only, earlier, progress)
    try:
        return project.despite_removals(export)
    except _ImagesGoneError:
        # Only now, so that no export waits for a long ingest, and a read-only project needs no lock.
        progress("Waiting for a change to the footage", 0, 0)
        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(project.lock("footage"))
            return export()


def _export(
    project: Project,
    target: Path,
    format: str,
    proposals: bool,
    only: Mapping[str, Sequence[str]],
    earlier: Contents | None,
    progress: Progress,
) -> Exported:
    from thermdata.workflows.exchange.card import data_card

    progress("Gathering the frames", 0, 0)
    # By id, so that frames which are added later don't change the numbers that earlier exports gave out.
    frames = sorted(project.frames.find(states=None if proposals else LABELLED), key=lambda frame: frame.id)
    frames = [frame for frame in frames if not proposals or (frame.proposal_id and frame.state is not State.EXCLUDED)]
    if not frames:
        advice = "Propose people first" if proposals else "Accept some in the editor, or export the proposals instead"
        raise ThermdataError(f"No frame {'has a proposal' if proposals else 'is done'} yet. {advice}.")
    frames, left_out = _filtered(frames, only), list[str]()
    if proposals:
        frames, images, left_out = _proposed_images(project, frames)
    else:
        labels = zip(frames, project.labels.accepted(frames), OriginWriter(project).of_labels(frames), strict=True)
        images = [_image(project, frame, people, None, origins) for frame, people, origins in labels]
    if "slice" in only:
        sliced = slice_people([_bodies(image) for image in images], [(frame.width, frame.height) for frame in frames])
        rows = [
            row for row, people in enumerate(sliced) if any(set(one.names()) & set(only["slice"]) for one in people)
        ]
        frames, images = [frames[row] for row in rows], [images[row] for row in rows]
    if not frames:
        raise ThermdataError("No frame passes all of these filters. Leave one out.")
    leaks = Leaks() if proposals else known_leaks(project, among={frame.id for frame in frames})
    release, by_stem = describe(project), named(images, Notes())
    contents = Contents.of(project, frames, by_stem, release, only)
    changes = changes_since(earlier, contents) if earlier else None
    beside = data_card(project, frames, images, chosen=only, leaks=leaks, release=release, changes=changes)
    beside[CONTENTS] = contents.to_json()
    try:
        notes = write_labels(target, images, format=format, beside=beside, release=release, progress=progress)
    except (ThermdataError, OSError) as error:
        if gone := [frame_name(frame) for frame, image in zip(frames, images, strict=True) if not image.path.exists()]:
            mend = remedy(command="`thermdata check --repair`", app="“Check and repair” on the home page")
            raise _ImagesGoneError(
                f"The project has lost the images of {some(gone)}. {mend} draws them again."
            ) from error
        raise
    with suppress(OSError):  # The project is read-only.
        project.models.imported.note_export(
            ExportedImage(frame.id, image.split, stem)
            for frame, (stem, image) in zip(frames, by_stem.items(), strict=True)
        )
    notes += left_out
    if leaks:
        notes.append(str(leaks))
    if gaps := sum(frame.split == GAP for frame in frames):
        notes.append(f"Written as 'unsplit', from the gaps between time blocks: {count(gaps, 'frame')}.")
    saved_since = [frame for frame in frames if frame.head_id != frame.accepted_id and not proposals]
    accepted = zip(saved_since, project.labels.accepted(saved_since), strict=True)
    if edited := sum(project.labels[frame.head_id or 0].people != people for frame, people in accepted):
        notes.append(f"Written as last accepted, without later edits: {count(edited, 'frame')}.")
    people = sum(len(image.predictions or ()) if image.people is None else image.people.headcount for image in images)
    return Exported(target, format, len(images), people, notes, changes)


def _is_download(target: Path) -> bool:
    return target.suffix == ".zip" and target.parent.name == "exports" and Project.exists(target.parent.parent)


def labelled_images(project: Project, frames: Sequence[Frame]) -> list[LabelledImage]:
    """Done frames with their accepted labels."""
    return [_image(project, *pair, None) for pair in zip(frames, project.labels.accepted(frames), strict=True)]


def _proposed_images(project: Project, frames: Sequence[Frame]) -> tuple[list[Frame], list[LabelledImage], list[str]]:
    """The frames whose proposals may leave the project, those proposals, and notes on the rest."""
    waiting, origins = project.blindness.waiting(), OriginWriter(project)
    latest = ((frame, project.proposals[frame.proposal_id or 0]) for frame in frames if frame.id not in waiting)
    images = {frame: _image(project, frame, None, one.predictions, origins.of_proposal(one)) for frame, one in latest}
    sound = {frame: image for frame, image in images.items() if is_finite(image)}
    reasons = {
        "Left out, as they wait to be labelled blind": len(frames) - len(images),
        "Left out, as the model gave a number that is NaN or infinite": len(images) - len(sound),
    }
    notes = [f"{why}: {count(number, 'frame')}." for why, number in reasons.items() if number]
    if notes and not sound:
        raise ThermdataError(f"There is no proposal to export. {' '.join(notes)}")
    return list(sound), list(sound.values()), notes


def _filtered(frames: Sequence[Frame], only: Mapping[str, Sequence[str]]) -> list[Frame]:
    """A value that no frame has is taken for a slip of the pen."""
    if unknown := only.keys() - {*FILTERS, "slice"}:
        raise ThermdataError(f"Frames can't be chosen by {min(unknown)!r}. Choose by {', '.join(FILTERS)} or slice.")
    for name, values in only.items():
        present = set(SLICES) if name == "slice" else {value for f in frames for value in FILTERS[name](f) if value}
        if lacking := set(values) - present:
            there = f"There are: {', '.join(sorted(present)[:30])}." if present else "None has any."
            raise ThermdataError(f"No frame to export has the {name} {min(lacking)!r}. {there}")
    asked = [(FILTERS[name], set(values)) for name, values in only.items() if name in FILTERS]
    return [frame for frame in frames if all(not wanted.isdisjoint(values_of(frame)) for values_of, wanted in asked)]


def _bodies(image: LabelledImage) -> People | Predictions:
    return image.people or image.predictions or People.of()


def _image(
    project: Project,
    frame: Frame,
    people: People | None,
    predictions: Predictions | None,
    origins: Origins | None = None,
) -> LabelledImage:
    split = cast(Split, frame.split) if frame.split in SPLITS else None
    path = project.frames.path(frame.image)
    return LabelledImage(
        path,
        frame.width,
        frame.height,
        people,
        predictions,
        split,
        frame.source,
        frame.index,
        frame.group,
        origins=origins,
    )
