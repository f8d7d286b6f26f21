"""Footage into the project: finding it, telling what is new, and giving that its splits."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from math import inf
from pathlib import Path

from thermdata.curate.splits import assign_splits, join_groups
from thermdata.media import Footage, Tone, suits
from thermdata.media.discovery import discover, footage_in
from thermdata.store import Project, Recording
from thermdata.store.frames import image_name
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import sha256
from thermdata.support.names import readable
from thermdata.support.progress import Progress, silent
from thermdata.workflows.footage.adding import add_files, extend
from thermdata.workflows.footage.copies import find_twins, fingerprint_older
from thermdata.workflows.footage.ingested import Ingested, Request
from thermdata.workflows.footage.leftovers import clear_uploads


def ingest(
    project: Project,
    paths: Iterable[str | os.PathLike[str]],
    *,
    every: int | None = None,
    start: float | None = None,
    stop: float | None = None,
    group: str | None = None,
    palette: str | None = None,
    progress: Progress = silent,
) -> Ingested:
    """Add videos, stills, and folders and zip archives of them. A recording's name stands for its video.

    Frames 0, `every`, 2 × `every`, … are kept: by default every fifth of a video, and every page of a stack. With
    `start` or `stop`, only those from `start` up to `stop` seconds. Recordings with the same `group` stay in one
    split, and a copy of footage joins its original's group. `palette` overrules the one that is recognised.

    A frame that the project has isn't added again, so calling this again after an interruption goes on where it
    stopped, and ends in the same splits. A damaged file doesn't hold up the others.
    """
    asked, named = Request(every, start or 0, inf if stop is None else stop, group, palette, progress), list(paths)
    work = _Ingest(project, asked, [_path_of(project, path) for path in named])
    options = {"every": every, "start": start, "stop": stop, "group": group, "palette": palette}
    with project.writing_footage():
        clear_uploads(project, keeping=work.paths)
        work.run({"paths": list(map(str, work.paths)), **options})
    for lines in (work.result.problems, work.result.warnings, work.result.notes):
        lines[:] = map(readable, lines)
    return work.result


class _Ingest:
    def __init__(self, project: Project, asked: Request, paths: list[Path]) -> None:
        self._project, self._asked, self.paths, self.result = project, asked, paths, Ingested()
        self._met: set[int] = set()
        """The recordings that already held some of the files."""
        self._found = discover(paths, project.made, self.result.problems, self.result.notes)
        if asked.is_stretch and {one.kind for one in self._found} == {"stills"}:
            raise ThermdataError("Stills have no times, so a stretch can't be taken of them. Add them without one.")

    def run(self, arguments: dict[str, object]) -> None:
        project, progress, result = self._project, self._asked.progress, self.result
        before, in_all = {one.id for one in project.recordings.all()}, _keys(self._found)
        record, waiting = project.ingests.note(arguments, in_all), dict(in_all)
        try:
            fingerprint_older(project, progress)
            self._join_copies()
            for together in _by_folder(self._found):
                self._add_any(together)
                for key in _keys(together):
                    waiting.pop(key, None)
            if result.restored:
                fingerprint_older(project, progress)
                find_twins(project, progress)
        except BaseException as error:
            # What came in can be used at once. Its splits stay provisional, for a repeat to draw again.
            if isinstance(error, ThermdataError):  # Going on would only repeat it.
                project.ingests.forget(record)
            else:
                project.ingests.note(arguments, waiting or in_all)
            find_twins(project)
            assign_splits(project)
            raise
        with project.transaction():
            result.notes += assign_splits(project)
            project.recordings.settle(self._met | {one.id for one in project.recordings.all()} - before)
            project.ingests.forget(record)

    def _add_any(self, together: Sequence[Footage]) -> None:
        if together[0].kind != "archive":
            return self._add(together)
        archive, problems = together[0].files[0], self.result.problems
        self._asked.progress(f"Unpacking {readable(archive.name)}", 0, 0)
        try:
            with self._project.scratch() as scratch, footage_in(archive, problems, scratch) as inside:
                for of_one_folder in _by_folder(inside):
                    self._add(of_one_folder)
        except ThermdataError as error:
            problems.append(str(error))

    def _add(self, together: Sequence[Footage]) -> None:
        """One video, or a folder's stills. Its cameras may have seen the same moments, so they share a group."""
        project, asked, result = self._project, self._asked, self.result
        sorted_out = [(footage, *self._sort_out(footage)) for footage in together]
        sibling = next((recording for _, _, recording in sorted_out if recording), None)
        apart = []
        for footage, new, recording in (one for one in sorted_out if one[1]):
            if recording and not suits(Tone.from_json(recording.tone), list(new)):
                result.notes.append(
                    f"The new stills of {footage.name} differ in camera or scale from those in {recording.name}, so "
                    "they are a recording of their own, in the same group."
                )
                recording = None
            if asked.is_stretch and footage.kind == "stills":
                result.notes.append(f"{footage.name} holds stills, which have no times, so all of them were taken.")
            group = project.recordings[sibling.id].group if sibling else asked.group
            added = add_files(project, footage, new, recording, replace(asked, group=group), result)
            sibling = sibling or added
            if added and not recording:
                apart.append(f"{added.name} holds the {footage.camera or 'ordinary pictures'}")
            self._join_copies()
        if len(together) > 1 and apart:
            result.notes.append(
                f"The stills of {together[0].name} come from {len(together)} cameras. Each camera has a recording "
                f"with a tone of its own, all in one group: {'; '.join(apart)}."
            )

    def _sort_out(self, footage: Footage) -> tuple[dict[Path, str], Recording | None]:
        """Deal with the files that the project has. Returns the others' hashes, and the recording that they extend."""
        project, result, digests = self._project, self.result, self._digests(footage)
        # An export's images are the project's own frames. Added again, they could land in another split.
        images = {image_name(digest, path.suffix.lower()): digest for path, digest in digests.items()}
        exported = {images[frame.image] for frame in project.frames.with_image(images)}
        new, recording = dict[Path, str](), None
        for path, digest in digests.items():
            holder = project.recordings.holding(digest)
            if holder and holder.is_named(footage.name):
                recording = holder  # The folder may have grown since it was ingested.
            if holder:
                self._meet(holder, path, digest)
            elif path.parent == project.folder / "sources":
                result.problems.append(_damaged_copy(project, path))
            elif digest in exported:
                result.known += 1
            else:
                new[path] = digest
        if recording and self._asked.group not in (None, recording.group):
            move = remedy(command="`thermdata split --group` moves it.", app="Its page has a field for the group.")
            result.notes.append(f"{recording.name} stays in the group {recording.group}. {move}")
        return new, recording

    def _digests(self, footage: Footage) -> dict[Path, str]:
        digests = {}
        name = "the project's copy" if self._project.made(footage.files[0]) else footage.name
        for done, path in enumerate(footage.files):
            self._asked.progress(f"Checking {name}", done, len(footage.files))
            try:
                digests[path] = sha256(path)
            except OSError as error:
                self.result.problems.append(f"{path} can't be read: {error.strerror}.")
        return digests

    def _meet(self, holder: Recording, path: Path, digest: str) -> None:
        project, result = self._project, self.result
        if holder.id not in self._met:
            self._met.add(holder.id)
            project.recordings.unplace_provisional(holder.id)
        if not project.made(path):
            result.restored += project.recordings.restore_file(path, digest)
        problems = len(result.problems)
        if holder.kind != "stills" and extend(project, holder, self._asked, result):
            self._join_copies()
        elif len(result.problems) == problems:
            result.known += 1
            if holder.kind != "stills" and (project.made(path) or self._asked.is_stretch):
                result.notes.append(self._nothing_new(holder))

    def _nothing_new(self, recording: Recording) -> str:
        if recording.every == 1 and not recording.in_part:
            return f"{recording.name} has every frame of its file."
        denser = remedy(command=" A smaller --every takes more.", app=" Lower “Keep one video frame in” for more.")
        return f"{recording.name} has all the frames that you asked for.{denser * (self._asked.every != 1)}"

    def _join_copies(self) -> None:
        if find_twins(self._project, self._asked.progress):
            self.result.notes += join_groups(self._project)


def _path_of(project: Project, given: str | os.PathLike[str]) -> Path:
    """A path, or if there is nothing at it, the project's copy of the video of the recording with that name."""
    path = Path(given).expanduser().absolute()
    if path.exists():
        return path
    recording = next((one for one in project.recordings.all() if one.name == os.fspath(given)), None)
    if recording is None or recording.kind == "stills":
        return path
    [first] = project.frames.find(recording_id=recording.id, limit=1)
    if not (copy := project.recordings.file_of(first.id)).exists():
        raise ThermdataError(_damaged_copy(project, copy))
    return copy


def _damaged_copy(project: Project, copy: Path) -> str:
    name = next((name for name, path in project.recordings.files() if path == copy), copy.name)
    return f"The project's copy of {name} is lost or damaged. Add the original file, which restores it."


def _by_folder(found: Sequence[Footage]) -> Iterator[list[Footage]]:
    for _, together in groupby(found, lambda one: one.files[0].parent if one.kind == "stills" else one.files[0]):
        yield list(together)


def _keys(found: Sequence[Footage]) -> dict[str, str]:
    """Each one's name, by a key that is the same for another upload of it."""
    keys = {}
    for one in found:
        with suppress(OSError):
            keys[f"{one.name} {one.files[0].stat().st_size}"] = one.name
    return keys
