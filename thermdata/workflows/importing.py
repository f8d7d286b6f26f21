"""Labels that were made elsewhere into the project, with their images."""

import getpass
import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import numpy as np

from thermdata.curate.splits import GAP, assign_splits
from thermdata.files import sha256
from thermdata.formats import LabelledImage, read_labels
from thermdata.formats.labels import UNSPLIT
from thermdata.media import Tone, choose_tone, read_pictures
from thermdata.pose import People
from thermdata.progress import Progress, silent
from thermdata.store import Action, Edit, Origin, Outcome, Project, State
from thermdata.words import count
from thermdata.workflows.ingest import Source, add_source, keep_source

_SAME_PIXELS = 0.05


@dataclass
class Imported:
    format: str
    new_frames: int = 0
    labelled: int = 0
    people: int = 0
    proposed: int = 0
    """Frames whose entries had a score, and so came in as proposals."""
    unchanged: int = 0
    """Frames that had this label already."""
    kept: int = 0
    """Frames that kept the different label they had. The imported one is in their history."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [
            f"Imported labels for {count(self.labelled, 'frame')} with {count(self.people, 'person', 'people')} from "
            f"{self.format.upper()}, adding {count(self.new_frames, 'frame')} to the project.",
            self.proposed and f"Model output came in as proposals for {count(self.proposed, 'frame')}.",
            self.unchanged and f"{count(self.unchanged, 'frame')} had the same label already.",
            self.kept
            and f"{count(self.kept, 'frame')} had a different label, or had been excluded, and stayed so. "
            "Restore the imported one from a frame's history, or import again with --replace.",
        ]
        return "\n".join([*(line for line in lines if line), *self.notes])


def import_labels(
    project: Project,
    path: str | os.PathLike[str],
    *,
    images: str | os.PathLike[str] | None = None,
    replace_labels: bool = False,
    progress: Progress = silent,
) -> Imported:
    """Add the labels of a COCO or YOLO data set, all or nothing. Images that the project has aren't added again."""
    path = Path(path).expanduser().absolute()
    progress("Reading the labels", 0, 0)
    labels = read_labels(path, images=Path(images).expanduser() if images else None)
    entries = sorted(labels.images, key=lambda entry: entry.frame_index or 0)
    result = Imported(labels.format, notes=list(labels.notes))
    with project.lock("footage"):
        tone = choose_tone([entry.path for entry in entries])
        sources = []
        for done, entry in enumerate(entries):
            progress("Copying the images", done, len(entries))
            sources.append(_keep(project, entry, tone))
        progress("Storing the labels", 0, 0)
        with project.transaction():
            known = _known_frames(project, sources)
            new = [(row, entries[row], sources[row]) for row in range(len(entries)) if row not in known]
            frame_ids = known | _add_frames(project, new, path.name if path.is_dir() else path.parent.name, tone)
            result.new_frames = len(new)
            for row, entry in enumerate(entries):
                if entry.people is not None:
                    _add_label(project, frame_ids[row], entry.people, path.name, replace_labels, result)
            result.proposed = _add_proposals(project, path.name, entries, frame_ids)
            assign_splits(project)
    return result


def _keep(project: Project, entry: LabelledImage, tone: Tone) -> Source:
    digest = sha256(entry.path)
    if holder := project.recordings.holding(digest):
        tone = Tone.from_json(holder.tone)  # With another window, a 16-bit image wouldn't be recognised.
    pictures = (replace(picture, index=entry.frame_index or 0) for picture in read_pictures(entry.path, tone=tone))
    source = keep_source(project, entry.path, digest, pictures)
    assert source, "a still has a picture, or reading it raises"
    return replace(source, name=entry.source or source.name)


def _known_frames(project: Project, sources: Sequence[Source]) -> dict[int, int]:
    """The frame that the project has for a source's row. Among frames with equal pixels, the name decides."""
    by_image: dict[str, dict[int, tuple[str, int]]] = defaultdict(dict)
    for frame in project.frames.find():
        by_image[frame.image][frame.id] = frame.source, frame.index
    known: dict[int, int] = {}
    for by_name in (True, False):
        for row, source in enumerate(sources):
            [(picture, image)] = source.pictures
            fitting = (i for i, name in by_image[image].items() if not by_name or name == (source.name, picture.index))
            if row not in known and (frame_id := next(fitting, None)):
                known[row] = frame_id
                del by_image[image][frame_id]
    return known


def _add_frames(
    project: Project, new: Sequence[tuple[int, LabelledImage, Source]], data_set: str, tone: Tone
) -> dict[int, int]:
    """One recording for the frames of each video, and one for the other images of each group or split."""
    frames_from = Counter(entry.source for _, entry, _ in new)
    recordings: dict[tuple[str, str | None], int] = {}
    frame_ids = {}
    for row, entry, source in new:
        video = entry.source and frames_from[entry.source] > 1 and PurePath(entry.source).stem
        name = video or entry.group or f"{data_set} {entry.split or ''}".strip()
        if (name, entry.group) not in recordings:
            added = project.recordings.add(name, kind="stills", group=entry.group, tone=tone.to_json())
            recordings[name, entry.group] = added.id
        split = entry.split or (GAP if entry.path.parent.name == UNSPLIT else None)
        [frame_ids[row]] = add_source(project, recordings[name, entry.group], source, split)
    return frame_ids


def _add_label(project: Project, frame_id: int, people: People, file: str, overrule: bool, result: Imported) -> None:
    frame = project.frames[frame_id]
    head = project.labels[frame.head_id] if frame.head_id else None
    if frame.accepted_id and _same(project.labels[frame.accepted_id].people, people):
        result.unchanged += 1
        return
    edit = Edit(
        frame_id=frame_id,
        people=people,
        action=Action.ACCEPT,
        author=getpass.getuser(),
        base=head.key if head and overrule and frame.state is not State.EXCLUDED else None,
        origin=Origin.IMPORT,
        note=f"From {file}",
        # A label that went out to another tool and came back still began from that proposal.
        proposal_id=head.proposal_id if head else None,
    )
    if project.labels.save(edit).outcome is Outcome.APPLIED:
        result.labelled += 1
        result.people += len(people)
    else:
        result.kept += 1


def _same(first: People, second: People) -> bool:
    """Equal but for rounding and for where absent joints lie."""
    return (
        np.array_equal(first.visibility, second.visibility)
        and np.array_equal(first.crowd, second.crowd)
        and np.allclose(first.boxes, second.boxes, rtol=0, atol=_SAME_PIXELS)
        and np.allclose(first.joints[first.labelled], second.joints[first.labelled], rtol=0, atol=_SAME_PIXELS)
    )


def _add_proposals(project: Project, file: str, entries: Sequence[LabelledImage], frame_ids: dict[int, int]) -> int:
    found = [(frame_ids[row], entry.predictions) for row, entry in enumerate(entries) if entry.predictions is not None]
    if found:
        digest = hashlib.sha256(b"".join(predictions.joints.tobytes() for _, predictions in found)).hexdigest()
        model = project.models.register(file, digest, None)
        project.proposals.add(model.id, [(frame_id, predictions.confident()) for frame_id, predictions in found])
    return len(found)
