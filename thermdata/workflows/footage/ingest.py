"""Footage into the project."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from thermdata.curate.splits import assign_splits, join_groups
from thermdata.formats.labels import some
from thermdata.media import Footage, Picture, Tone, choose_tone, count_pictures, find_footage, read_pictures
from thermdata.media.footage import WHAT_IS_READ, natural_order
from thermdata.media.palettes import COLOUR, WHITE_HOT
from thermdata.media.repeats import Repeats
from thermdata.media.spool import Spool
from thermdata.store import Project, Recording, Repeat
from thermdata.store.frames import image_name
from thermdata.support.archives import unpacked
from thermdata.support.errors import ThermdataError
from thermdata.support.files import sha256
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.workflows.footage.copies import find_twins, fingerprint_older, store_fingerprints

VIDEO_EVERY = 5


@dataclass
class Ingested:
    files: int = 0
    frames: int = 0
    known: int = 0
    """Files that the project had already."""
    restored: int = 0
    """Those of them whose copy in the project was lost or damaged."""
    repeats: int = 0
    """The frames that are calibration freezes or near-duplicates."""
    problems: list[str] = field(default_factory=list)
    """Files that couldn't be read, or only in part, each with the reason."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        added = f"Added {count(self.frames, 'frame')} from {count(self.files, 'file')}."
        known = f" The project already had {count(self.known, 'file')}." if self.known else ""
        known += f" Restored {count(self.restored, 'lost or damaged source file')}." if self.restored else ""
        repeats = f" Kept out of the queues as freezes or near-duplicates: {self.repeats:,}." if self.repeats else ""
        return "\n".join([(added if self.files else "Added nothing.") + known + repeats, *self.problems, *self.notes])


@dataclass(frozen=True)
class Source:
    """A file whose copy and images are in the project's folder, but not yet in its database."""

    name: str
    file: str
    pictures: list[tuple[Picture, str]]
    """Each picture, without its data, and its image's name."""


@dataclass(frozen=True)
class _Asked:
    every: int | None
    group: str | None
    palette: str | None
    progress: Progress
    met: set[int] = field(default_factory=set)
    """The recordings that already held some of the files."""


def ingest(
    project: Project,
    paths: Iterable[str | os.PathLike[str]],
    *,
    every: int | None = None,
    group: str | None = None,
    palette: str | None = None,
    progress: Progress = silent,
) -> Ingested:
    """Add videos, stills, and folders and zip archives of them.

    Frames 0, `every`, 2 × `every`, … are kept: by default every fifth of a video, and every page of a stack.
    Recordings with the same `group` stay in one split, and a copy of footage joins its original's group. `palette`
    overrules the one that is recognised. A file that the project has adds nothing, so calling this again after an
    interruption goes on where it stopped, and ends in the same splits. A damaged file doesn't hold up the others.
    """
    result, named = Ingested(), [Path(path).expanduser().absolute() for path in paths]
    found, others = find_footage(named)
    if not found:
        what = (
            f"There is no footage in {named[0]}"
            if named and named[0].is_dir()
            else f"{some(list(map(str, named)))} isn't footage"
        )
        raise ThermdataError(f"{what}. {WHAT_IS_READ}")
    result.problems += [f"{path} isn't footage. {WHAT_IS_READ}" for path in others if path in named]
    if unread := [path.name for path in others if path not in named and not path.is_relative_to(project.folder)]:
        result.notes.append(f"Passed over {count(len(unread), 'file')} of other kinds: {some(unread)}.")
    with project.lock("footage"):
        asked, before = _Asked(every, group, palette, progress), {one.id for one in project.recordings.all()}
        try:
            fingerprint_older(project, progress)
            if find_twins(project, progress):
                result.notes += join_groups(project)
            for footage in found:
                _ingest_any(project, footage, asked, result)
            if result.restored:
                fingerprint_older(project, progress)
                find_twins(project, progress)
        except BaseException:
            # What came in can be used at once. Its splits stay provisional, for a repeat to draw again.
            find_twins(project)
            assign_splits(project)
            raise
        with project.transaction():
            result.notes += assign_splits(project)
            project.recordings.settle(asked.met | {one.id for one in project.recordings.all()} - before)
    return result


def _ingest_any(project: Project, footage: Footage, asked: _Asked, result: Ingested) -> None:
    own = tuple(file for file in footage.files if not project.made(file))
    if own and footage.kind != "archive":
        _ingest(project, replace(footage, files=own), asked, result)
    elif own:
        asked.progress(f"Unpacking {own[0].name}", 0, 0)
        try:
            with project.scratch() as scratch, unpacked(own[0], scratch, on_damage=result.problems.append) as folder:
                inside = [one for one in find_footage([folder])[0] if one.kind != "archive"]
                for one in inside:
                    _ingest(project, one, asked, result)
                result.problems[:] = [problem.replace(str(folder), str(own[0])) for problem in result.problems]
            if not inside:
                result.problems.append(f"There is no footage in {own[0]}. Archives inside it aren't opened.")
        except ThermdataError as error:
            result.problems.append(str(error))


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
            repeat=Repeat(picture.repeat) if picture.repeat else None,
        )
        for picture, image in source.pictures
    ]


def put_in_time_order(project: Project, recording_id: int) -> None:
    """A video's frames go by their number in it, and stills by their names."""
    project.frames.reorder(recording_id, lambda frame: (frame.index, natural_order(Path(frame.source))))


def _ingest(project: Project, footage: Footage, asked: _Asked, result: Ingested) -> None:
    group, progress = asked.group, asked.progress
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
    new: dict[Path, str] = {}
    recording = None
    for path, digest in digests.items():
        holder = project.recordings.holding(digest)
        if holder and holder.is_named(footage.name):
            recording = holder  # The folder may have grown since it was ingested.
        if holder and holder.id not in asked.met:
            asked.met.add(holder.id)
            project.recordings.unplace_provisional(holder.id)
        if holder:
            result.restored += project.recordings.restore_file(path, digest)
        if holder or digest in exported:
            result.known += 1
        else:
            new[path] = digest
    if recording and group not in (None, recording.group):
        result.notes.append(
            f"{recording.name} stays in the group {recording.group}. `thermdata split --group` moves it."
        )
    if new:
        with Spool() as spool:
            _add(project, footage, new, recording, spool, asked, result)
        if find_twins(project, progress):
            result.notes += join_groups(project)


def _add(
    project: Project,
    footage: Footage,
    new: dict[Path, str],
    recording: Recording | None,
    spool: Spool,
    asked: _Asked,
    result: Ingested,
) -> None:
    group, progress = asked.group, asked.progress
    every = asked.every if asked.every is not None else VIDEO_EVERY if footage.kind == "video" else 1
    tone = Tone.from_json(recording.tone) if recording else choose_tone(list(new), palette=asked.palette)
    total = len(new) if footage.kind == "stills" else count_pictures(footage.files[0], every)
    repeats = Repeats()

    def pictures(path: Path, before: int) -> Iterator[Picture]:
        try:
            read = read_pictures(path, tone=tone, every=every, repeats=repeats, watch=spool.add)
            for done, picture in enumerate(read, before + 1):
                yield picture
                progress(f"Reading {footage.name}", done, total)
        except ThermdataError as error:
            result.problems.append(str(error))

    kept = (keep_source(project, path, digest, pictures(path, n)) for n, (path, digest) in enumerate(new.items()))
    if not (sources := [source for source in kept if source]):
        return
    marks = repeats.marks()
    for source in sources:
        source.pictures[:] = [(replace(picture, repeat=next(marks)), image) for picture, image in source.pictures]
    if footage.kind != "stills":
        sources[0], group = _without_imported(project, sources[0], group)
        if not sources[0].pictures:
            result.known += 1
            return
    with project.transaction():
        recording = recording or project.recordings.add(
            footage.name, kind=footage.kind, group=group, tone=tone.to_json(), every=every
        )
        ids = [frame_id for source in sources for frame_id in add_source(project, recording.id, source)]
        numbers = (picture.index for source in sources for picture, _ in source.pictures)
        store_fingerprints(project, recording.id, spool, list(zip(ids, numbers, strict=True)))
        project.recordings.set_provisional(recording.id, ids[0])
        put_in_time_order(project, recording.id)
    result.frames += len(ids)
    result.files += len(sources)
    result.repeats += sum(picture.repeat is not None for source in sources for picture, _ in source.pictures)
    if tone.palette not in (WHITE_HOT, COLOUR) and asked.palette is None:
        result.notes.append(
            f"{recording.name} was taken to be in the palette {tone.palette}, and made white-hot. If that is wrong, "
            "change it on the Ingest page or with `thermdata tone`."
        )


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
