"""Reading files into a recording's frames: new files, and more of a video that the project has."""

import sys
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from thermdata.media import Footage, Picture, Report, Tone, choose_tone, count_pictures, read_pictures
from thermdata.media.footage import natural_order
from thermdata.media.readers import reader_for
from thermdata.media.repeats import Repeats
from thermdata.media.spool import Spool
from thermdata.store import Project, Recording, Repeat
from thermdata.support.errors import ThermdataError
from thermdata.support.names import readable
from thermdata.support.words import count
from thermdata.workflows.footage.copies import extend_fingerprints, fingerprint_older, store_fingerprints
from thermdata.workflows.footage.ingested import Ingested, Request

_MARGIN_SECONDS = 10
"""Fingerprinted on each side of a stretch, so that a copy is recognised though it only touches that stretch."""


@dataclass(frozen=True)
class Source:
    """A file whose copy and images are in the project's folder, but not yet in its database."""

    name: str
    file: str
    pictures: list[tuple[Picture, str]]
    """Each picture, without its data, and its image's name."""


def add_files(
    project: Project,
    footage: Footage,
    digests: Mapping[Path, str],
    recording: Recording | None,
    asked: Request,
    result: Ingested,
) -> Recording | None:
    """Add files that the project lacks to a recording, or else as a new one. Returns it, if they gave any frame."""
    tone = Tone.from_json(recording.tone) if recording else choose_tone(list(digests), palette=asked.palette)
    group = asked.group
    with Spool() as spool:
        reading = _Reading(footage, len(digests), tone, asked, spool, result)
        kept = (keep_source(project, path, digest, reading.pictures(path)) for path, digest in digests.items())
        if not (sources := reading.marked([source for source in kept if source])):
            return None
        if footage.kind != "stills":
            sources[0], imported_group = _without_imported(project, sources[0])
            group = group or imported_group
            if not sources[0].pictures:
                project.recordings.discard_unused([sources[0].file])
                result.known += 1
                return None
        with project.transaction():
            if not recording:
                recording = project.recordings.add(footage.name, kind=footage.kind, group=group, tone=tone.to_json())
                project.recordings.set_taken(recording.id, every=reading.every, in_part=reading.is_stretch)
            ids = [frame_id for source in sources for frame_id in add_source(project, recording.id, source)]
            numbers = (picture.index for source in sources for picture, _ in source.pictures)
            store_fingerprints(project, recording.id, spool, list(zip(ids, numbers, strict=True)))
            project.recordings.set_provisional(recording.id, ids[0])
            put_in_time_order(project, recording.id, ids[0])
    reading.count(recording, sources)
    return recording


def extend(project: Project, recording: Recording, asked: Request, result: Ingested) -> bool:
    """Take the frames that were asked for, and that a video or stack lacks. Returns whether there were any."""
    if not (recording.in_part or asked.is_stretch or asked.every):
        return False
    every = asked.every_for(recording.kind)
    if not (recording.in_part or asked.is_stretch) and every % recording.every == 0:
        return False
    fingerprint_older(project, asked.progress)
    older = list(project.frames.find(recording_id=recording.id))
    file, tone = project.recordings.file_of(older[0].id), Tone.from_json(recording.tone)
    with Spool() as spool:
        reading = _Reading(
            Footage(recording.name, "video", (file,)), 1, tone, replace(asked, every=every), spool, result
        )
        reading.report.names[file] = older[0].source
        # The frames that it has are read too: freezes and near-duplicates show only beside their neighbours.
        had = {frame.index for frame in older}
        [source] = reading.marked([Source(older[0].source, file.name, _keep(project, reading.pictures(file), had))])
        source = replace(source, pictures=[(picture, image) for picture, image in source.pictures if image])
        source, _ = _without_imported(project, source)
        with project.transaction():
            if not asked.is_stretch:
                finest = every if recording.in_part else min(every, recording.every)
                project.recordings.set_taken(recording.id, every=finest, in_part=False)
            if ids := _add_frames(project, recording.id, project.recordings.source_of(older[0].id), source):
                project.recordings.set_provisional(recording.id, ids[0])
                put_in_time_order(project, recording.id, ids[0])
                extend_fingerprints(project, recording.id, spool)
    if ids:
        reading.count(recording, [source])
    return bool(ids)


def keep_source(project: Project, path: Path, digest: str, pictures: Iterable[Picture]) -> Source | None:
    """Put a file and its pictures into the project's folder, unless it has no picture."""
    kept = _keep(project, pictures)
    return Source(readable(path.name), project.recordings.keep_file(path, digest), kept) if kept else None


def add_source(project: Project, recording_id: int, source: Source, split: str | None = None) -> list[int]:
    """Enter a kept file in the database; return its frames."""
    source_id = project.recordings.add_source(recording_id, name=source.name, file=source.file)
    return _add_frames(project, recording_id, source_id, source, split)


def put_in_time_order(project: Project, recording_id: int, first_new: int | None = None) -> None:
    """A video's frames go by their number in it, and stills by their names."""
    project.frames.reorder(recording_id, lambda frame: (frame.index, natural_order(Path(frame.source))), first_new)


class _Reading:
    """One pass over a recording's files, which reports its progress and gathers fingerprints, repeats and remarks."""

    def __init__(self, footage: Footage, files: int, tone: Tone, asked: Request, spool: Spool, result: Ingested):
        self._name, self._tone, self._asked, self._spool, self._result = footage.name, tone, asked, spool, result
        self.every, self.is_stretch = asked.every_for(footage.kind), asked.is_stretch and footage.kind != "stills"
        self._start, self._stop = (asked.start, asked.stop) if self.is_stretch else (0.0, inf)
        self._done, self._total = 0, files
        if footage.kind != "stills":
            self._total = count_pictures(footage.files[0], self.every, self._start, self._stop)
        self._repeats, self.report = Repeats(), Report()

    def pictures(self, path: Path) -> Iterator[Picture]:
        """What can be read. The rest becomes one of the result's problems."""
        self._fingerprint(path, max(self._start - _MARGIN_SECONDS, 0), self._start)
        before = self._done
        try:
            for picture in read_pictures(
                path,
                tone=self._tone,
                every=self.every,
                start=self._start,
                stop=self._stop,
                repeats=self._repeats,
                watch=self._spool.add,
                report=self.report,
            ):
                yield picture
                self._done += 1
                self._asked.progress(f"Reading {self._name}", self._done, self._total)
            if self.is_stretch and not self._done:
                raise ThermdataError(self._why_none(path))
        except ThermdataError as error:
            problem = str(error).replace(str(path), self.report.names.get(path, str(path)))
            kept = f" Kept the {count(self._done - before, 'frame')} that could be read." * (self._done > before)
            self._result.problems.append(problem + kept)
        self._fingerprint(path, self._stop, self._stop + _MARGIN_SECONDS)

    def marked(self, sources: list[Source]) -> list[Source]:
        """With their freezes and near-duplicates, which are known once all pictures have been read."""
        marks = self._repeats.marks()
        return [
            replace(one, pictures=[(replace(picture, repeat=next(marks)), image) for picture, image in one.pictures])
            for one in sources
        ]

    def count(self, recording: Recording, sources: Sequence[Source]) -> None:
        pictures = [picture for source in sources for picture, _ in source.pictures]
        self._result.frames += len(pictures)
        self._result.files += len(sources)
        self._result.repeats += sum(picture.repeat is not None for picture in pictures)
        self._result.notes += self.report.notes(recording.name, self._tone)
        self._result.warnings += self.report.warnings(recording.name)

    def _fingerprint(self, path: Path, start: float, stop: float) -> None:
        if start < stop:
            with suppress(ThermdataError):  # Damage outside the stretch does no harm.
                deque(reader_for(path, self._tone.version).scan(sys.maxsize, self._spool.add, start, stop), 0)

    def _why_none(self, path: Path) -> str:
        seconds = reader_for(path, self._tone.version).seconds()
        why = f"It is {seconds:.1f} s long." if 0 < seconds <= self._start else "Take a longer stretch, or more frames."
        return f"{self._name} has no frame to keep {self._asked.stretch}. {why}"


def _keep(project: Project, pictures: Iterable[Picture], but: Container[int] = ()) -> list[tuple[Picture, str]]:
    return [
        (replace(one, data=b""), "" if one.index in but else project.frames.keep_image(one.data, one.suffix))
        for one in pictures
    ]


def _add_frames(
    project: Project, recording_id: int, source_id: int, source: Source, split: str | None = None
) -> list[int]:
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


def _without_imported(project: Project, video: Source) -> tuple[Source, str | None]:
    """Leave out the frames of this video that came in with an import. Also returns their group."""
    same = project.frames.with_image(image for _, image in video.pictures)
    imported = {
        (frame.index, frame.image): frame.group
        for frame in same
        if frame.timestamp is None and frame.source == video.name
    }
    rest = [(picture, image) for picture, image in video.pictures if (picture.index, image) not in imported]
    return replace(video, pictures=rest), next(iter(imported.values()), None)
