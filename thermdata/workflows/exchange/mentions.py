"""From the images that another model's files mention to the project's frames, and to all that it was run on."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath

from thermdata.formats.coco.schema import Document, Image
from thermdata.formats.export import stem_of
from thermdata.formats.finder import ImageFinder, key_of
from thermdata.formats.labels import Notes
from thermdata.formats.names import split_in
from thermdata.formats.predictions.output import Mention
from thermdata.formats.predictions.results import stem_in
from thermdata.store import LABELLED, Frame, Project
from thermdata.store.frames import image_name
from thermdata.store.imported import ExportedImage
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import sha256
from thermdata.support.names import readable
from thermdata.support.words import some

_NOT_HERE = "Images that the project doesn't have were left out"


@dataclass(frozen=True)
class Placement:
    frames: dict[Mention, Frame]
    run_on: set[int]
    """The ids of the frames that the model is taken to have seen, whether or not its files mention them."""
    basis: str
    """Which frames those are, in words."""
    listed: bool = False
    """Whether the user has listed them."""


class Locator:
    def __init__(self, project: Project, notes: Notes, recording: str | None = None) -> None:
        """With `recording`, names are sought in that one alone."""
        self._project, self._notes, self._narrowed = project, notes, bool(recording)
        recording_id = project.recordings.named(recording).id if recording else None
        self._frames = {frame.id: frame for frame in project.frames.find(recording_id=recording_id)}
        self._stills = {one.id for one in project.recordings.all() if one.kind == "stills"}

    def through_file(self, mentions: Collection[Mention], document: Document, file: Path) -> Placement:
        """The model was run on the images of this COCO file."""
        frames = self._listed(document.images, file)
        by_stem: dict[str, list[str | None]] = defaultdict(list)
        for image in document.images:
            by_stem[_plain(stem_in(image.file_name or ""))].append(image.id)
        ids = {one: [one.id] if one.id in frames else by_stem.get(_plain(one.stem or ""), []) for one in mentions}
        if unknown := [str(one) for one, found in ids.items() if len(found) != 1]:
            raise ThermdataError(
                f"{file} has no single image for {len(unknown):,} of the {len(ids):,} that the predictions name: "
                f"{some(unknown)}. Give the COCO file that the model was run on."
            )
        placed = {one: frame for one, [image_id] in ids.items() if image_id and (frame := frames[image_id])}
        run_on = {frame.id for frame in frames.values() if frame}
        return Placement(placed, run_on, f"the images of {readable(file.name)}", listed=True)

    def by_themselves(self, mentions: Collection[Mention], hints: Iterable[str]) -> Placement:
        """By the ids or names of one of the project's exports, or else by the names of its footage.

        `hints` are the names of the predictions' file and folders, which may be a video's.
        """
        if not any(one.stem or one.number is not None for one in mentions):
            return self._by_export_ids(mentions)
        fitting = self._through_exports(mentions, lambda one: _plain(one.stem or ""), lambda _, one: _plain(one.stem))
        return self._noting_gone(mentions, fitting[0]) if len(fitting) == 1 else self._by_names(mentions, list(hints))

    def _noting_gone(self, mentions: Collection[Mention], placement: Placement) -> Placement:
        if gone := [str(one) for one in mentions if one not in placement.frames]:
            self._notes.add("Images of other recordings, or of ones since removed, were left out", *gone)
        return placement

    def _by_export_ids(self, mentions: Collection[Mention]) -> Placement:
        fitting = self._through_exports(mentions, lambda one: one.id, lambda number, _: str(number))
        if len(fitting) == 1:
            return self._noting_gone(mentions, fitting[0])
        cause = (
            "This project's exports gave these ids to different frames, and the results don't say which they are of."
            if fitting
            else f"No export that this project knows of has all these image ids: {some(list(map(str, mentions)))}."
        )
        how = remedy(command="Pass --ids-from with", app="Under “More options”, give")
        raise ThermdataError(f"{cause} {how} the COCO file that the model was run on.")

    def _through_exports(
        self,
        mentions: Collection[Mention],
        key_of_mention: Callable[[Mention], str | None],
        key_of_image: Callable[[int, ExportedImage], str],
    ) -> list[Placement]:
        """Each distinct way in which an export has all of these images. A model is run on whole splits of one."""
        ways: dict[tuple[int, ...], list[ExportedImage]] = {}
        for export in self._project.models.imported.exports():
            images = {key_of_image(number, image): image for number, image in enumerate(export, 1)}
            if all(key_of_mention(one) in images for one in mentions):
                named = [images[key_of_mention(one) or ""] for one in mentions]
                splits, way = {image.split for image in named}, tuple(image.frame_id for image in named)
                run_on = [image for image in export if image.split in splits]
                ways[way] = min(ways.get(way, run_on), run_on, key=len)
        # In another export's numbering, the ids of one split scatter over a small part of several.
        ways = {way: run_on for way, run_on in ways.items() if 2 * len(way) > len(run_on)} or ways
        return [self._exported(dict(zip(mentions, way, strict=True)), run_on) for way, run_on in ways.items()]

    def _exported(self, frame_ids: dict[Mention, int], run_on: Sequence[ExportedImage]) -> Placement:
        frames = {one: self._frames[frame_id] for one, frame_id in frame_ids.items() if frame_id in self._frames}
        splits = " and ".join(sorted({image.split or "unsplit" for image in run_on}))
        ids = {image.frame_id for image in run_on} & self._frames.keys()
        return Placement(frames, ids, f"the {splits} images of the export")

    def _by_names(self, mentions: Collection[Mention], hints: list[str]) -> Placement:
        """A name such as clip_12 may be a still's or a video's frame. All that share a video's name go one way."""
        of_video: dict[str | None, list[Mention]] = defaultdict(list)
        for one in mentions:
            if one.number is not None:
                of_video[one.video].append(one)
        placed, run_on, between = dict[Mention, Frame](), set[int](), set[Mention]()
        for video, group in of_video.items():
            as_images = sum(_plain(one.stem or "") in self._by_name for one in group)
            if as_images < len(group) and (frames := self._video(video, hints, may_be_stills=as_images > 0)):
                placed |= {one: frames[one.number] for one in group if one.number in frames}
                run_on |= {frame.id for frame in frames.values()}
                between |= set(group)
        images = {one: self._named(str(one), one.stem or "", hints) for one in mentions if one not in between}
        placed |= {one: frame for one, frame in images.items() if frame}
        if lacking := [str(one) for one, frame in images.items() if not frame]:
            self._notes.add(_NOT_HERE, *lacking)
        own = [frame for one, frame in images.items() if frame and _plain(one.stem or "") != _exported_name(frame)]
        recordings = {frame.recording_id for frame in own}
        splits = {frame.split for frame in set(filter(None, images.values())).difference(own)}
        for frame in self._frames.values():
            if frame.recording_id in recordings or (frame.split in splits and frame.state in LABELLED):
                run_on.add(frame.id)
        basis = "the done frames of the splits" if splits else "the frames of the recordings"
        return Placement(placed, run_on, f"{basis} that the files mention")

    def _video(self, stem: str | None, hints: list[str], *, may_be_stills: bool) -> dict[int | None, Frame]:
        """Its frames by their numbers; none if the project lacks it."""
        videos = self._videos
        named = [key for key in videos if key[1] == _plain(stem)] if stem else list(videos)
        if not named and stem:  # It has been renamed, or the user has said which one it is.
            named = [key for key, frames in videos.items() if _plain(frames[0].recording) == _plain(stem)]
            named = named or (list(videos) if self._narrowed and not may_be_stills else [])
        if len(named) > 1 or (may_be_stills and not stem):
            words = set(map(_plain, hints))
            hinted = [key for key in named if {key[1], _plain(videos[key][0].recording)} & words - {_plain(stem or "")}]
            if len(hinted) != 1 and not (self._narrowed and len(named) == 1):
                if may_be_stills and not named:
                    return {}
                raise self._ambiguous(stem or "The numbered frames", [videos[key][0] for key in named])
            named = hinted or named
        return {frame.index: frame for key in named for frame in videos[key]}

    def _named(self, called: str, stem: str, hints: Sequence[str]) -> Frame | None:
        frames = self._narrow(self._by_name.get(_plain(stem), []), hints)
        if len(frames) > 1:
            raise self._ambiguous(called, frames)
        return next(iter(frames), None)

    def _listed(self, images: Sequence[Image], file: Path) -> dict[str | None, Frame | None]:
        """The frame of each image of a COCO file, by its id."""
        found: dict[str | None, Frame | None] = {}
        finder = None
        for image in images:
            name, exported = image.file_name or "", image.source and image.frame_index is not None
            stem = stem_of(image.source or "", image.frame_index) if exported else stem_in(name)
            hints = [image.group or "", *PureWindowsPath(name).parts[-2:-1], split_in(file.stem) or ""]
            frames = self._narrow(self._by_name.get(_plain(stem), []), hints)
            if len(frames) > 1:  # Only the pixels can tell, if the image is beside the file.
                finder = finder or ImageFinder(file.parents[file.parent.name == "annotations"])
                kept = {image_name(sha256(path), path.suffix.lower()) for path in finder.candidates(key_of(name))}
                same = [one for one in frames if one.image in kept]
                if len(same) != 1:
                    raise self._ambiguous(name, frames)
                frames = same
            found[image.id] = frame = next(iter(frames), None)
            if frame is None:
                self._notes.add(_NOT_HERE, name)
            elif (image.width or frame.width, image.height or frame.height) != (frame.width, frame.height):
                raise ThermdataError(
                    f"{name} is {image.width}×{image.height} in {file.name}, but {frame.width}×"
                    f"{frame.height} in the project. Run the model on the project's own export."
                )
        return found

    def _narrow(self, frames: list[Frame], hints: Sequence[str]) -> list[Frame]:
        """Of frames that share a name, those whose group, recording or split the hints name."""
        for hint in map(_plain, hints if len(frames) > 1 else ()):
            frames = [f for f in frames if hint in (_plain(f.group), _plain(f.recording), f.split)] or frames
        return frames

    def _ambiguous(self, name: str, frames: Sequence[Frame]) -> ThermdataError:
        recordings = list(dict.fromkeys(frame.recording for frame in frames))
        how = remedy(command="Say which with --recording", app="Choose its recording under “More options”")
        return ThermdataError(
            f"{name} could be of several frames of the project, in: {some(recordings)}. {how}, or run the model on an "
            "export, whose names are unique."
        )

    @cached_property
    def _by_name(self) -> dict[str, list[Frame]]:
        """By the names that exports give them, and stills by their own too."""
        frames = defaultdict(list)
        for frame in self._frames.values():
            frames[_exported_name(frame)].append(frame)
            if frame.recording_id in self._stills and not frame.index:
                frames[_plain(frame.source.rpartition(".")[0])].append(frame)
        return frames

    @cached_property
    def _videos(self) -> dict[tuple[int, str], list[Frame]]:
        """By recording and stem. An import's stills may be a video's frames too."""
        frames = defaultdict(list)
        for frame in self._frames.values():
            frames[frame.recording_id, _plain(frame.source.rpartition(".")[0])].append(frame)
        return {key: own for key, own in frames.items() if key[0] not in self._stills or any(f.index for f in own)}


def _exported_name(frame: Frame) -> str:
    return _plain(stem_of(frame.source, frame.index))


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", readable(name)).casefold()
