"""An import's images as frames: those that the project has already, and new ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from thermdata.curate.splits import GAP, assign_splits, sharing_footage
from thermdata.formats import LabelledImage
from thermdata.formats.labels import UNSPLIT
from thermdata.formats.search import KnownFrame, Search
from thermdata.media import Tone, choose_tone, read_pictures
from thermdata.media.changes import is_same_picture
from thermdata.media.fingerprints import Floats
from thermdata.media.pictures import load_image, read_source
from thermdata.media.report import Report
from thermdata.media.spool import Spool
from thermdata.store import Frame, Project
from thermdata.store.frames import image_name
from thermdata.support.errors import ThermdataError
from thermdata.support.files import sha256
from thermdata.support.names import readable
from thermdata.support.progress import Progress
from thermdata.support.words import count, some
from thermdata.workflows.footage.adding import Source, add_source, keep_source, put_in_time_order
from thermdata.workflows.footage.copies import find_twins, fingerprint_older, store_fingerprints


class Attacher:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.frames = {frame.id: frame for frame in project.frames.find()}
        self._by_image: dict[str, dict[int, Frame]] = defaultdict(dict)
        for image, frame_id in [*((f.image, f.id) for f in self.frames.values()), *project.frames.former_images()]:
            self._by_image[image][frame_id] = self.frames[frame_id]
        self._known: dict[int, int] = {}
        """The frame of each row that has one."""
        self._taken: set[int] = set()
        self._new: dict[int, Source] = {}
        self._kept: list[Source] = []
        self._cells: dict[str, Floats] = {}
        """The fingerprint of each kept file."""
        self._added: list[int] = []
        self._tone, self._report = Tone(), Report()
        self.unreadable: list[str] = []
        """Why each image that gets no frame couldn't be read."""

    def search(self, scratch: Path) -> Search:
        project = self._project

        def video_of(frame: KnownFrame) -> tuple[Path, Tone]:
            recording = project.recordings[self.frames[frame.id].recording_id]
            return project.recordings.file_of(frame.id), Tone.from_json(recording.tone)

        known = [
            KnownFrame(f.id, project.frames.path(f.image), (f.width, f.height), f.source, f.index, f.group)
            for f in self.frames.values()
        ]
        return Search(scratch, scratch, known, video_of)

    def prepare(self, entries: Sequence[LabelledImage], progress: Progress) -> None:
        """The slow part, which leaves the database alone. A frame is known by its name if it looks the same, else by
        its pixels."""
        digests: dict[int, str] = {}
        for row, entry in enumerate(entries):
            progress("Looking for the images in the project", row, len(entries))
            named = self.frames.get(entry.known or 0)
            if named is None or entry.path.name != named.image:
                digests[row] = sha256(entry.path)
            if (
                named
                and named.id not in self._taken
                and (row not in digests or self._shows(entry, digests[row], named))
            ):
                self._take(row, named)
        rest = [row for row in range(len(entries)) if row not in self._known]
        rest = [
            r
            for r in rest
            if r not in digests or not self._claim(r, image_name(digests[r], entries[r].path.suffix.lower()))
        ]
        self._tone = choose_tone([entries[row].path for row in rest])
        for done, row in enumerate(rest):
            progress("Copying the images", done, len(rest))
            source = self._keep(entries[row], digests.get(row) or sha256(entries[row].path))
            if source and not self._claim(row, source.pictures[0][1]):
                self._new[row] = source
        if 2 * len(self.unreadable) > len(entries):
            raise ThermdataError(self.unreadable[0])
        if self._new:
            fingerprint_older(self._project, progress)

    def enter(self, entries: Sequence[LabelledImage], data_set: str) -> dict[int, int]:
        """Each row's frame. New ones get a recording for each video, and one for the rest of each group or split."""
        frames_from = Counter(entries[row].source for row in self._new)
        recordings: dict[tuple[str, str | None], int] = {}
        frame_ids, rows_of = dict(self._known), defaultdict[int, list[int]](list)
        for row, source in self._new.items():
            entry = entries[row]
            video = entry.source and frames_from[entry.source] > 1 and PurePath(entry.source).stem
            name = video or entry.group or f"{data_set} {entry.split or ''}".strip()
            if (name, entry.group) not in recordings:
                added = self._project.recordings.add(name, kind="stills", group=entry.group, tone=self._tone.to_json())
                recordings[name, entry.group] = added.id
            split = entry.split or (GAP if entry.path.parent.name == UNSPLIT else None)
            [frame_ids[row]] = add_source(self._project, recordings[name, entry.group], source, split)
            rows_of[recordings[name, entry.group]].append(row)
        for recording_id, rows in rows_of.items():
            put_in_time_order(self._project, recording_id)
            self._project.recordings.set_provisional(recording_id, frame_ids[rows[0]])
            with Spool() as spool:
                for row in rows:
                    spool.add(0, None, self._cells[self._new[row].file])
                store_fingerprints(self._project, recording_id, spool, [(frame_ids[row], 0) for row in rows])
        self._added = list(rows_of)
        return frame_ids

    def place(self, entries: Sequence[LabelledImage], frame_ids: dict[int, int]) -> list[str]:
        """Give the new frames their splits, and return notes on the frames that aren't where the files put them."""
        project = self._project
        if self._added:
            find_twins(project)
            recordings = project.recordings.all()
            new = {one.id: one for one in recordings if one.id >= self._added[0]}
            groups = {one.group for one in recordings if one.id not in new}
            followers = {one.id for together in sharing_footage(project) for one in together[1:]}
            for recording in new.values():
                if recording.id in followers or recording.group in groups:
                    project.recordings.unplace_provisional(recording.id)
            project.recordings.settle(new)
        notes = assign_splits(project)
        frames = zip(frame_ids, project.frames.each(list(frame_ids.values())), strict=True)
        if kept := sum(entries[row].split not in (None, frame.split) for row, frame in frames):
            notes.append(
                f"The project's footage keeps its split, though the files give another for {count(kept, 'frame')}."
            )
        return notes

    def notes(self) -> list[str]:
        """What was guessed in reading the new images."""
        names = some([self._project.recordings[recording_id].name for recording_id in self._added])
        return [*self._report.notes(names, self._tone), *self._report.warnings(names)] if self._added else []

    def tidy(self) -> None:
        """Remove the copies that no frame came to use."""
        self._project.frames.discard_unused(source.pictures[0][1] for source in self._kept)
        self._project.recordings.discard_unused(source.file for source in self._kept)

    def _shows(self, entry: LabelledImage, digest: str, frame: Frame) -> bool:
        """Other tools save images again, and take frames from a video in their own way."""
        if frame.id in self._by_image.get(image_name(digest, entry.path.suffix.lower()), ()):
            return True
        tone = Tone.from_json(self._project.recordings[frame.recording_id].tone)
        try:
            theirs = read_source(entry.path, 0, None, tone.version)
        except ThermdataError:  # Keeping it will say what is wrong.
            return False
        ours = load_image(self._project.frames.path(frame.image))
        return is_same_picture(ours, tone.apply(theirs)) or is_same_picture(ours, Tone().apply(theirs))

    def _claim(self, row: int, image: str) -> bool:
        candidates = self._by_image.get(image, {})
        while candidates:
            if (frame := candidates.pop(next(iter(candidates)))).id not in self._taken:
                self._take(row, frame)
                return True
        return False

    def _take(self, row: int, frame: Frame) -> None:
        self._known[row] = frame.id
        self._taken.add(frame.id)

    def _keep(self, entry: LabelledImage, digest: str) -> Source | None:
        holder = self._project.recordings.holding(digest)
        tone = Tone.from_json(holder.tone) if holder else self._tone  # In another tone, it wouldn't be recognised.
        seen: list[Floats] = []
        if entry.source:
            self._report.names[entry.path] = entry.name
        pictures = read_pictures(
            entry.path, tone=tone, watch=lambda index, time, cells: seen.append(cells), report=self._report
        )
        try:
            picture = replace(next(pictures), index=entry.frame_index or 0)
        except ThermdataError as error:
            self.unreadable.append(str(error))
            return None
        source = keep_source(self._project, entry.path, digest, [picture])
        assert source
        self._kept.append(source)
        self._cells[source.file] = seen[0]
        return replace(source, name=readable(entry.source or source.name))
