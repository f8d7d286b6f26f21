"""Footage into the project."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from thermdata.curate.splits import assign_splits
from thermdata.errors import ThermdataError
from thermdata.files import sha256
from thermdata.media import Footage, Picture, Tone, choose_tone, count_pictures, find_footage, read_pictures
from thermdata.progress import Progress, silent
from thermdata.store import Project
from thermdata.store.frames import image_name
from thermdata.words import count


@dataclass
class Ingested:
    files: int = 0
    frames: int = 0
    known: int = 0
    """Files that the project had already."""
    problems: list[str] = field(default_factory=list)
    """Files that couldn't be read, or only in part, each with the reason."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        added = f"Added {count(self.frames, 'frame')} from {count(self.files, 'file')}."
        known = f" The project already had {count(self.known, 'file')}." if self.known else ""
        return "\n".join([(added if self.files else "Added nothing.") + known, *self.problems, *self.notes])


@dataclass(frozen=True)
class Source:
    """A file whose copy and images are in the project's folder, but not yet in its database."""

    name: str
    file: str
    pictures: list[tuple[Picture, str]]
    """Each picture, without its data, and its image's name."""


def ingest(
    project: Project,
    paths: Iterable[str | os.PathLike[str]],
    *,
    every: int = 5,
    group: str | None = None,
    progress: Progress = silent,
) -> Ingested:
    """Add videos, stills and folders of them, keeping frames 0, `every`, 2 × `every`, … of a video.

    Recordings with the same `group` stay in one split. A file that the project has adds nothing, so calling this
    again after an interruption goes on where it stopped. A damaged file doesn't hold up the others.
    """
    result = Ingested()
    with project.lock("footage"):
        for footage in find_footage([Path(path).expanduser() for path in paths]):
            if own := [file for file in footage.files if not project.made(file)]:
                _ingest(project, replace(footage, files=tuple(own)), every, group, progress, result)
        assign_splits(project)
    return result


def keep_source(project: Project, path: Path, digest: str, pictures: Iterable[Picture]) -> Source | None:
    """Put a file and its pictures into the project's folder, unless it has no picture."""
    kept = [(replace(p, data=b""), project.frames.keep_image(p.data, p.suffix)) for p in pictures]
    return Source(path.name, project.recordings.keep_file(path, digest), kept) if kept else None


def add_source(project: Project, recording_id: int, source: Source, split: str | None = None) -> list[int]:
    """Enter a kept file in the database; return its frames."""
    source_id = project.recordings.add_source(recording_id, name=source.name, file=source.file)
    return [
        project.frames.add(
            recording_id,
            source_id,
            index=picture.index,
            timestamp=picture.timestamp,
            size=(picture.width, picture.height),
            image=image,
            split=split,
        )
        for picture, image in source.pictures
    ]


def _ingest(
    project: Project, footage: Footage, every: int, group: str | None, progress: Progress, result: Ingested
) -> None:
    digests: dict[Path, str] = {}
    for done, path in enumerate(footage.files):
        progress(f"Checking {footage.name}", done, len(footage.files))
        try:
            digests[path] = sha256(path)
        except OSError as error:
            result.problems.append(f"{path} can't be read: {error.strerror}.")
    # An export's images are the project's own frames. Added again, they could land in another split.
    images = {image_name(digest, path.suffix.lower()): digest for path, digest in digests.items()}
    exported = {images[frame.image] for frame in project.frames.with_image(images)}
    new: dict[str, Path] = {}
    recording = None
    for path, digest in digests.items():
        holder = project.recordings.holding(digest)
        if holder and holder.is_named(footage.name):
            recording = holder  # The folder may have grown since it was ingested.
        if holder or digest in new or digest in exported:
            result.known += 1
        else:
            new[digest] = path
    if recording and group not in (None, recording.group):
        result.notes.append(
            f"{recording.name} stays in the group {recording.group}. `thermdata split --group` moves it."
        )
    if not new:
        return
    tone = Tone.from_json(recording.tone) if recording else choose_tone(list(new.values()))
    total = count_pictures(footage.files[0], every) if footage.kind == "video" else len(new)

    def pictures(path: Path, before: int) -> Iterator[Picture]:
        try:
            for done, picture in enumerate(read_pictures(path, tone=tone, every=every), before + 1):
                yield picture
                progress(f"Reading {footage.name}", done, total)
        except ThermdataError as error:
            result.problems.append(str(error))

    kept = (keep_source(project, path, digest, pictures(path, n)) for n, (digest, path) in enumerate(new.items()))
    if not (sources := [source for source in kept if source]):
        return
    if footage.kind == "video":
        sources[0], group = _without_imported(project, sources[0], group)
        if not sources[0].pictures:
            result.known += 1
            return
    with project.transaction():
        recording = recording or project.recordings.add(
            footage.name, kind=footage.kind, group=group, tone=tone.to_json(), every=every
        )
        result.frames += sum(len(add_source(project, recording.id, source)) for source in sources)
    result.files += len(sources)


def _without_imported(project: Project, video: Source, group: str | None) -> tuple[Source, str | None]:
    """Leave out the frames of this video that came in with an import, and put the rest in their group."""
    same = project.frames.with_image(image for _, image in video.pictures)
    imported = {
        (frame.index, frame.image): frame.group
        for frame in same
        if frame.timestamp is None and frame.source == video.name
    }
    rest = [(picture, image) for picture, image in video.pictures if (picture.index, image) not in imported]
    return replace(video, pictures=rest), group or next(iter(imported.values()), None)
