"""Labels or proposals out of the project."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from thermdata.curate.splits import GAP, SPLITS
from thermdata.errors import ThermdataError
from thermdata.formats import LabelledImage, Split, write_labels
from thermdata.progress import Progress, silent
from thermdata.store import LABELLED, Frame, Project, State
from thermdata.words import count


@dataclass(frozen=True)
class Exported:
    folder: Path
    format: str
    frames: int
    people: int
    notes: list[str]
    """What the format couldn't hold, and what was left out."""

    def __str__(self) -> str:
        what = f"{count(self.frames, 'frame')} with {count(self.people, 'person', 'people')}"
        return "\n".join([f"Exported {what} to {self.folder} as {self.format.upper()}.", *self.notes])


def export_labels(
    project: Project,
    folder: str | os.PathLike[str],
    *,
    format: str = "coco",
    proposals: bool = False,
    progress: Progress = silent,
) -> Exported:
    """Write the done and approved frames with their accepted labels, or every frame's latest proposal."""
    if proposals:
        frames = [frame for frame in project.frames.find() if frame.proposal_id and frame.state is not State.EXCLUDED]
        images = [
            replace(_image(project, frame), predictions=project.proposals[frame.proposal_id or 0].predictions)
            for frame in frames
        ]
    else:
        frames = list(project.frames.find(states=LABELLED))
        images = [labelled_image(project, frame) for frame in frames]
    if not frames:
        remedy = "Propose people first" if proposals else "Accept some in the editor, or export the proposals instead"
        raise ThermdataError(f"No frame {'has a proposal' if proposals else 'is done'} yet. {remedy}.")
    target = Path(folder).expanduser().absolute()
    notes = write_labels(target, images, format=format.lower(), progress=progress)
    if gaps := sum(frame.split == GAP for frame in frames):
        notes.append(f"Written as 'unsplit', from the gaps between time blocks: {count(gaps, 'frame')}.")
    if edited := sum(frame.head_id != frame.accepted_id for frame in frames if not proposals):
        notes.append(f"Written as last accepted, without later edits: {count(edited, 'frame')}.")
    people = sum(len(image.people or image.predictions or ()) for image in images)
    return Exported(target, format.lower(), len(images), people, notes)


def labelled_image(project: Project, frame: Frame) -> LabelledImage:
    """A done frame with its accepted label."""
    return replace(_image(project, frame), people=project.labels[frame.accepted_id or 0].people)


def _image(project: Project, frame: Frame) -> LabelledImage:
    return LabelledImage(
        project.frames.path(frame.image),
        frame.width,
        frame.height,
        people=None,
        split=cast(Split, frame.split) if frame.split in SPLITS else None,
        source=frame.source,
        frame_index=frame.index,
        group=frame.group,
    )
