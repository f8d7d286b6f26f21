"""Changing how a recording is shown: its palette, masks and window. No pixel moves, so the labels hold."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from thermdata.media import Tone, choose_tone, read_pictures
from thermdata.media.repeats import Repeats
from thermdata.media.tone import Mask
from thermdata.store import Frame, Project, Recording, Repeat
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count


@dataclass(frozen=True)
class Toned:
    recording: str
    tone: Tone
    changed: int
    """The frames whose picture changed."""

    def __str__(self) -> str:
        changed = f" Redrew {count(self.changed, 'frame')}, which kept their labels. Propose again." * bool(
            self.changed
        )
        return f"{self.recording}: {self.tone}.{changed}"


def set_tone(
    project: Project,
    recording: str,
    *,
    palette: str | None = None,
    masks: Sequence[Sequence[float]] | None = None,
    window: Sequence[float] | None = None,
    progress: Progress = silent,
) -> Toned:
    """Draw a recording's frames again from its source files, all or nothing. What isn't given stays as it is.

    A mask is left, top, right and bottom in pixels. `window` is the raw values to show as black and as white.
    """
    with project.lock("footage"):
        found = project.recordings.named(recording)
        frames = list(project.frames.find(recording_id=found.id))
        files = {frame.id: project.recordings.file_of(frame.id) for frame in frames}
        tone, changed = Tone.from_json(found.tone), 0
        if (palette, masks, window) != (None, None, None):
            tone = changed_tone(tone, list(dict.fromkeys(files.values())), frames[0], palette, masks, window)
            changed = _redraw(project, found, frames, files, tone, progress)
    return Toned(found.name, tone, changed)


def redraw(project: Project, recording: str, progress: Progress) -> None:
    """In the tone that it has, for images that were lost."""
    set_tone(
        project, recording, masks=Tone.from_json(project.recordings.named(recording).tone).masks, progress=progress
    )


def changed_tone(
    tone: Tone,
    files: Sequence[Path],
    frame: Frame,
    palette: str | None,
    masks: Sequence[Sequence[float]] | None,
    window: Sequence[float] | None,
) -> Tone:
    if masks is not None:
        tone = replace(tone, masks=tuple(_mask(one, frame) for one in masks))
    if palette not in (None, tone.palette):
        chosen = choose_tone(files, palette=palette, masks=tone.masks)
        tone = replace(tone, palette=chosen.palette, curve=chosen.curve)
    if window is not None:
        if not tone.deep:
            raise ThermdataError("This recording has 8 bits and no raw values, so it has no window.")
        if len(window) != 2 or not -math.inf < window[0] < window[1] < math.inf:
            raise ThermdataError("A window is two raw values, the lower first.")
        tone = replace(tone, low=float(window[0]), high=float(window[1]))
    return tone


def _mask(values: Sequence[float], frame: Frame) -> Mask:
    if len(values) == 4 and all(map(math.isfinite, values)):
        left, top, right, bottom = (max(round(value), 0) for value in values)
        if left < min(right, frame.width) and top < min(bottom, frame.height):
            return left, top, right, bottom
    raise ThermdataError(
        f"{','.join(f'{value:g}' for value in values)} isn't a mask. Give left, top, right and bottom in pixels of the "
        f"{frame.width}×{frame.height} frame."
    )


def _redraw(
    project: Project,
    recording: Recording,
    frames: Sequence[Frame],
    files: dict[int, Path],
    tone: Tone,
    progress: Progress,
) -> int:
    repeats, images = Repeats(), list[tuple[Frame | None, str]]()
    for file, together in groupby(frames, lambda frame: files[frame.id]):
        own = list(together)
        by_index = {frame.index if recording.kind != "stills" else 0: frame for frame in own}
        with suppress(ThermdataError):  # A damaged file gives what it gave before, which is checked below.
            for picture in read_pictures(file, tone=tone, every=recording.every, repeats=repeats):
                images.append((by_index.get(picture.index), project.frames.keep_image(picture.data, picture.suffix)))
                progress(f"Redrawing {recording.name}", len(images), len(frames))
    drawn = {frame: (image, mark) for (frame, image), mark in zip(images, repeats.marks(), strict=True) if frame}
    if lost := next((frame for frame in frames if frame not in drawn), None):
        project.frames.discard_unused(image for _, image in images)
        raise ThermdataError(f"{files[lost.id]}, the copy of {lost.source}, can't be read. Nothing was changed.")
    with project.transaction():
        project.recordings.set_tone(recording.id, tone.to_json())
        for frame, (image, mark) in drawn.items():
            project.frames.set_image(project.frames[frame.id], image, Repeat(mark) if mark else None)
    project.frames.discard_unused([*(frame.image for frame in frames), *(image for _, image in images)])
    return sum(frame.image != image for frame, (image, _) in drawn.items())
