"""From the image that a label names to a file: among the user's images, the project's frames, or a video's."""

import base64
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from thermdata.formats.export import stem_of
from thermdata.formats.finder import ImageFinder, Key, files_under, key_of, without_suffix
from thermdata.formats.labels import LabelledImage, Notes, some
from thermdata.media import Tone, choose_tone, image_size, read_pictures
from thermdata.media.footage import is_video
from thermdata.support.errors import ThermdataError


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


@dataclass
class Search:
    folder: Path
    scratch: Path | None = None
    """For images that have to be made."""
    known: Sequence[KnownFrame] = ()
    video_of: Callable[[KnownFrame], tuple[Path, Tone]] | None = None
    """The project's copy of a frame's video."""
    _finders: dict[bool, ImageFinder] = field(default_factory=dict)

    def finder(self, *, by_stem: bool) -> ImageFinder:
        if by_stem not in self._finders:
            self._finders[by_stem] = ImageFinder(self.folder, by_stem=by_stem)
        return self._finders[by_stem]

    def find(self, wanted: Sequence[ImageRef], notes: Notes, *, by_stem: bool = False) -> list[LabelledImage]:
        """An image without people for each, or an error that names those that are missing."""
        paths = self.finder(by_stem=by_stem).find([(one.name, one.key) for one in wanted], notes)
        frames = [self._known(one, by_stem) for one in wanted]
        claims = Counter(frame.id for frame in frames if frame)
        frames = [frame if frame and claims[frame.id] == 1 else None for frame in frames]
        made = self._make([one for one, path, frame in zip(wanted, paths, frames, strict=True) if not (path or frame)])
        images, missing = [], []
        for one, path, frame in zip(wanted, paths, frames, strict=True):
            if found := path or (frame.path if frame else made.get(one)):
                images.append(self._image(one, found, frame))
                if frame and not path:
                    notes.add("Labels without an image were attached to the project's frames by name", one.name)
            else:
                missing.append(one.name)
        if missing:
            raise ThermdataError(
                f"{len(missing):,} of {len(wanted):,} images aren't in {self.folder} or in the project: "
                f"{some(missing)}. Pass --images with the folder that holds them; paths and links that lead out of "
                "it aren't followed."
            )
        return images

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

    def _make(self, wanted: Sequence[ImageRef]) -> dict[ImageRef, Path]:
        made: dict[ImageRef, Path] = {}
        by_video: dict[str, dict[int, ImageRef]] = defaultdict(dict)
        for one in wanted if self.scratch else ():
            if one.embedded:
                try:
                    made[one] = self._write(len(made), "".join(one.key[-1:]), base64.b64decode(one.embedded))
                except ValueError as error:
                    raise ThermdataError(f"The image inside {one.name} is damaged. Save the file again.") from error
            elif one.source and one.frame_index is not None and is_video(Path(one.source)):
                by_video[one.source][one.frame_index] = one
        for source, frames in by_video.items():
            if video := self._video(source):
                for picture in read_pictures(video[0], tone=video[1], every=1):
                    if picture.index in frames:
                        made[frames.pop(picture.index)] = self._write(len(made), f"frame{picture.suffix}", picture.data)
                    if not frames:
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

    def _image(self, one: ImageRef, path: Path, frame: KnownFrame | None) -> LabelledImage:
        size = frame.size if frame and path is frame.path else image_size(path)
        if (one.size[0] or size[0], one.size[1] or size[1]) != size:
            raise ThermdataError(
                f"{path} is {size[0]}×{size[1]}, but {one.name} was labelled on {one.size[0]}×{one.size[1]}. "
                "Pass --images with the folder of the images as they were labelled."
            )
        source = one.key[-1] if one.embedded and path.parent == self.scratch else one.source
        # More frames of a video that the project has belong on its side of the splits.
        group = self._groups.get(source) if one.group is None and source and is_video(Path(source)) else one.group
        known = frame.id if frame and frame.size == size else None
        return LabelledImage(path, *size, None, source=source, frame_index=one.frame_index, group=group, known=known)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
