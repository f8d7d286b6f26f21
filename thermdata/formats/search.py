"""From the image that a label names to a file: among the user's images, the project's frames, or a video's."""

import base64
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from thermdata.formats.export import stem_of
from thermdata.formats.finder import ImageFinder, Key, files_under, key_of, without_suffix
from thermdata.formats.labels import LabelledImage, Notes
from thermdata.media import Tone, choose_tone, image_size, read_pictures
from thermdata.media.footage import is_video
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.names import readable
from thermdata.support.words import some


class KnownFrame(NamedTuple):
    """A frame that the project has."""

    id: int
    path: Path
    size: tuple[int, int]
    source: str
    frame_index: int
    group: str


class ImageRef(NamedTuple):
    """An image as a label file names it."""

    name: str
    """As the user knows it."""
    key: Key
    size: tuple[int | None, int | None] = None, None
    source: str | None = None
    frame_index: int | None = None
    group: str | None = None
    embedded: str | None = None
    """The image itself, in base 64."""
    labelled: bool = True


class _Fault(NamedTuple):
    sentence: str
    advice: str = ""
    """For when most images have the fault. A missing one has none of its own."""


@dataclass
class Search:
    folder: Path
    scratch: Path | None = None
    """For images that have to be made."""
    known: Sequence[KnownFrame] = ()
    video_of: Callable[[KnownFrame], tuple[Path, Tone]] | None = None
    """The project's copy of a frame's video."""
    _finders: dict[bool, ImageFinder] = field(default_factory=dict)

    def within(self, folder: Path) -> "Search":
        return replace(self, folder=folder, _finders={})

    def finder(self, *, by_stem: bool) -> ImageFinder:
        if by_stem not in self._finders:
            self._finders[by_stem] = ImageFinder(self.folder, by_stem=by_stem)
        return self._finders[by_stem]

    def find(self, wanted: Sequence[ImageRef], notes: Notes, *, by_stem: bool = False) -> list[LabelledImage | None]:
        """An image without people for each. One that is missing or damaged is None, and is noted as left out.

        If most of them fail, the folder is the wrong one, and that is an error.
        """
        faults: dict[int, _Fault] = {}
        paths, rivals = self._files(wanted, by_stem, faults, notes)
        frames = [self._known(one, by_stem) for one in wanted]
        claims = Counter(frame.id for row, frame in enumerate(frames) if frame and row not in faults)
        frames = [frame if frame and claims[frame.id] == 1 else None for frame in frames]
        lacking = {row: one for row, one in enumerate(wanted) if not (paths[row] or frames[row] or row in faults)}
        made = self._make(lacking, faults)
        images: list[LabelledImage | None] = [None] * len(wanted)
        for row, (one, path, frame) in enumerate(zip(wanted, paths, frames, strict=True)):
            if row in faults:
                continue
            if not (found := path or (frame.path if frame else made.get(row))):
                faults[row] = _Fault(f"{one.name}: its image wasn't found.")
                continue
            try:
                images[row] = image = self._image(one, found, frame, rivals.get(row, ()))
            except ThermdataError as error:
                faults[row] = _Fault(str(error), "Replace the images, and import again.")
                continue
            if resized := _resized(one, image):
                images[row] = replace(image, doubts=(*image.doubts, resized))
                faults[row] = _Fault(f"{one.name}: {resized}", _give("the images as they were labelled"))
            if frame and not path:
                notes.add("Labels without an image were attached to the project's frames by name", one.name)
        if 2 * len(faults) > len(wanted):
            raise self._refusal(wanted, faults)
        for row in sorted(faults):
            if images[row] is None:
                notes.leave_out(faults[row].sentence)
        return images

    def video_frame(self, stem: str) -> tuple[str, int] | None:
        """The video and the frame, from 0, of a name as Ultralytics gives it: `walk_12` is frame 11 of walk.mp4."""
        if not (match := re.fullmatch(r"(.+)_([1-9][0-9]{0,8})", stem)):
            return None
        videos = self._videos.get(_plain(match[1]), ())
        return (next(iter(videos)), int(match[2]) - 1) if len(videos) == 1 else None

    @cached_property
    def _videos(self) -> dict[str, set[str]]:
        """The names of the project's videos and the folder's, by stem."""
        videos = defaultdict(set)
        for name in {*self._groups, *(readable(path.name) for path in files_under(self.folder) if is_video(path))}:
            if is_video(Path(name)):
                videos[_plain(Path(name).stem)].add(name)
        return videos

    def _files(
        self, wanted: Sequence[ImageRef], by_stem: bool, faults: dict[int, _Fault], notes: Notes
    ) -> tuple[list[Path | None], dict[int, tuple[str, ...]]]:
        """A different file, if there is one, for each; and the doubts about those whose file another label names."""
        finder, owners = self.finder(by_stem=by_stem), dict[Path, int]()
        paths: list[Path | None] = [None] * len(wanted)
        rivals: dict[int, tuple[str, ...]] = {}
        for row, one in sorted(enumerate(wanted), key=lambda pair: not pair[1].labelled):
            if not (candidates := finder.candidates(one.key)):
                continue
            if len(candidates) > 1:
                fit = some([str(path) for path in candidates])
                faults[row] = _Fault(f"{one.name} fits several images: {fit}.", _give("only the right ones"))
            elif (owner := owners.setdefault(candidates[0], row)) != row:
                both = f"Both {wanted[owner].name} and {one.name} lead to the image {candidates[0]}."
                faults[row] = _Fault(f"{both} The second was left out.", _give("all of the images"))
                if one.labelled:
                    rivals[owner] = (f"{one.name} is a second label of this image, and was left out.",)
            else:
                paths[row] = candidates[0]
                if finder.is_elsewhere(one.key, candidates[0]):
                    notes.add("Images were found in folders with other names than the labels give", one.name)
        return paths, rivals

    def _refusal(self, wanted: Sequence[ImageRef], faults: dict[int, _Fault]) -> ThermdataError:
        missing = [wanted[row].name for row in sorted(faults) if not faults[row].advice]
        if 2 * len(missing) >= len(faults):
            return ThermdataError(
                f"{len(missing):,} of {len(wanted):,} images aren't in {self.folder} or in the project: "
                f"{some(missing)}. {_give('the images')} Paths, links and web addresses that lead elsewhere aren't "
                "followed."
            )
        first = next(fault for _, fault in sorted(faults.items()) if fault.advice)
        more = f" In all, {len(faults):,} of {len(wanted):,} images can't be used." * (len(faults) > 1)
        return ThermdataError(f"{first.sentence}{more} {first.advice}")

    @cached_property
    def _by_name(self) -> dict[str, list[KnownFrame]]:
        """By the names that exports give them, and stills by their own too."""
        frames = defaultdict(list)
        for frame in self.known:
            frames[_plain(stem_of(frame.source, frame.frame_index))].append(frame)
            if not frame.frame_index and not is_video(Path(frame.source)):
                frames[_plain(frame.source.rpartition(".")[0])].append(frame)
        return frames

    def _known(self, one: ImageRef, by_stem: bool) -> KnownFrame | None:
        if not self.known:
            return None
        if one.source and one.frame_index is not None:
            name = stem_of(one.source, one.frame_index)
        else:
            name = "".join((one.key if by_stem else without_suffix(one.key))[-1:])
            name = re.sub(r"_(jpe?g|png)\.rf\.[0-9a-f]+$", "", name)  # Roboflow's.
        frames = self._by_name.get(_plain(name), [])
        frames = [
            frame
            for frame in frames
            if len(frames) == 1 or _plain(frame.group) in (_plain(one.group or ""), *one.key[-2:-1])
        ]
        return frames[0] if len(frames) == 1 else None

    def _make(self, wanted: dict[int, ImageRef], faults: dict[int, _Fault]) -> dict[int, Path]:
        """Files for those whose image is inside the label file, or in a video."""
        made: dict[int, Path] = {}
        by_video: dict[str, dict[int, int]] = defaultdict(dict)
        for row, one in wanted.items() if self.scratch else ():
            if one.embedded:
                try:
                    made[row] = self._write(row, "".join(one.key[-1:]), base64.b64decode(one.embedded))
                except (ValueError, TypeError):
                    faults[row] = _Fault(f"The image inside {one.name} is damaged.", "Save the file again.")
            elif one.source and one.frame_index is not None and is_video(Path(one.source)):
                by_video[one.source][one.frame_index] = row
        for source, rows in by_video.items():
            if video := self._video(source):
                for picture in read_pictures(video[0], tone=video[1], every=1):
                    if (index := picture.index) in rows:
                        made[rows[index]] = self._write(rows[index], f"frame{picture.suffix}", picture.data)
                        del rows[index]
                    if not rows:
                        break
        return made

    def _video(self, source: str) -> tuple[Path, Tone] | None:
        name = key_of(source)[-1:]
        frames = [frame for frame in self.known if key_of(frame.source) == name]
        if self.video_of and len({frame.group for frame in frames}) == 1:
            return self.video_of(frames[0])
        path = next((path for path in files_under(self.folder) if key_of(path.name) == name), None)
        return (path, choose_tone([path])) if path else None

    def _write(self, number: int, name: str, data: bytes) -> Path:
        assert self.scratch
        path = self.scratch / f"{number}{Path(name).suffix if Path(name).suffix[1:].isalnum() else '.png'}"
        path.write_bytes(data)
        return path

    @cached_property
    def _groups(self) -> dict[str, str]:
        return {frame.source: frame.group for frame in self.known}

    def _image(self, one: ImageRef, path: Path, frame: KnownFrame | None, doubts: tuple[str, ...]) -> LabelledImage:
        size = frame.size if frame and path is frame.path else image_size(path)
        source = one.key[-1] if one.embedded and path.parent == self.scratch else one.source and readable(one.source)
        # More frames of a video that the project has belong on its side of the splits.
        group = self._groups.get(source) if one.group is None and source and is_video(Path(source)) else one.group
        known = frame.id if frame and frame.size == size else None
        group, index = group and readable(group), one.frame_index
        return LabelledImage(
            path, *size, None, source=source, frame_index=index, group=group, known=known, doubts=doubts
        )


def _resized(one: ImageRef, image: LabelledImage) -> str | None:
    stated = one.size[0] or image.width, one.size[1] or image.height
    if stated == (image.width, image.height):
        return None
    return f"The image is {image.width}×{image.height}, but was labelled at {stated[0]}×{stated[1]}."


def _give(images: str) -> str:
    return remedy(
        command=f"Pass --images with a folder that holds {images}.",
        app=f"Upload {images} with the labels, or give their folder under “Images”.",
    )


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", readable(name)).casefold()
