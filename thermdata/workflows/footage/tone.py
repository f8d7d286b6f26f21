"""Changing how a recording is shown: its palette, masks and window. No pixel moves, so the labels hold."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from thermdata.media import Report, Tone, choose_tone
from thermdata.media.palettes import WHITE_HOT
from thermdata.media.pictures import encoded, read_again
from thermdata.media.reader import VERSION, Decoded
from thermdata.media.readers import reader_for
from thermdata.media.repeats import Repeats
from thermdata.media.tone import Mask
from thermdata.media.windows import with_window
from thermdata.store import Frame, Project, Recording, Repeat
from thermdata.store.frames import image_name
from thermdata.support.errors import ThermdataError
from thermdata.support.files import sha256
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.workflows.footage.ingested import TROUBLE


@dataclass
class Toned:
    recording: str
    tone: Tone
    changed: int = 0
    """The frames whose picture changed."""
    warnings: list[str] = field(default_factory=list)
    """Of frames that came out flat."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        changed = f" Redrew {count(self.changed, 'frame')}. Labels are kept, and any proposals need making again."
        warnings = [TROUBLE + one for one in self.warnings]
        return "\n".join([f"{self.recording}: {self.tone}.{changed * bool(self.changed)}", *warnings, *self.notes])


def set_tone(
    project: Project,
    recording: str,
    *,
    palette: str | None = None,
    masks: Sequence[Sequence[float]] | None = None,
    window: Sequence[float] | None = None,
    auto: bool = False,
    progress: Progress = silent,
) -> Toned:
    """Draw a recording's frames again from its source files, all or nothing. What isn't given stays as it is.

    A mask is left, top, right and bottom in pixels. `window` is the raw values to show as black and as white.
    With `auto`, the palette and window that aren't given are worked out again, as for new footage.
    """
    with project.writing_footage():
        found = project.recordings.named(recording)
        result = Toned(found.name, Tone.from_json(found.tone))
        if not auto and (palette, masks, window) == (None, None, None):
            return result
        frames = list(project.frames.find(recording_id=found.id))
        files = _by_file(project, frames)
        tone = changed_tone(result.tone, list(files), frames[0], None, masks, None)
        if auto:
            tone = choose_tone(list(files), masks=tone.masks, version=_newest_version(tone, files))
            if tone.version < VERSION:
                result.notes.append(
                    f"{found.name} is still read as it was when it came in, since its frames would change in size. "
                    "To have only the thermal picture, remove the recording and ingest it again."
                )
        result.tone = tone = changed_tone(tone, list(files), frames[0], palette, None, window)
        report = Report({file: own[0].source for file, own in files.items()})
        result.changed = _redraw(project, found, frames, tone, report, progress)
    result.warnings += report.warnings(found.name)
    result.notes += report.notes(found.name, tone if auto else replace(tone, basis="chosen"))
    return result


def redraw(project: Project, recording: str, progress: Progress) -> None:
    """Draw a recording's missing and damaged images again, in the tone that it has. The others aren't touched."""
    with project.writing_footage():
        found = project.recordings.named(recording)
        lost = [frame for frame in project.frames.find(recording_id=found.id) if not _is_intact(project, frame)]
        for done, (frame, shown) in enumerate(_drawn(project, found, lost, Tone.from_json(found.tone), None), 1):
            picture = encoded(shown)
            image = project.frames.keep_image(picture.data, picture.suffix)
            if image != frame.image:  # Another release of a codec.
                project.frames.set_image(frame, image, frame.repeat)
            progress(f"Redrawing {found.name}", done, len(lost))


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
        curve = choose_tone(files, palette=palette, masks=tone.masks, version=tone.version).curve
        tone = replace(tone, palette=palette or WHITE_HOT, curve=curve, basis="chosen")
    if window is not None:
        if not tone.deep:
            raise ThermdataError("This recording has 8 bits and no raw values, so it has no window.")
        if len(window) != 2 or not -math.inf < window[0] < window[1] < math.inf:
            raise ThermdataError("A window is two raw values, the lower first.")
        if (low := float(window[0]), high := float(window[1])) != (tone.low, tone.high):
            tone = replace(tone, low=low, high=high, scales=tone.scales and with_window(tone.scales, low, high))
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


def _newest_version(tone: Tone, files: Mapping[Path, Sequence[Frame]]) -> int:
    """Today's readers take over from a recording's own only if its frames keep their size, and so their labels."""
    for file, (frame, *_) in files.items():
        reader = reader_for(file)
        with suppress(ThermdataError):  # Drawing it will say what is wrong.
            if reader.since > tone.version and reader.size() != (frame.width, frame.height):
                return tone.version
    return VERSION


def _redraw(
    project: Project, recording: Recording, frames: Sequence[Frame], tone: Tone, report: Report, progress: Progress
) -> int:
    repeats, images = Repeats(), dict[int, str]()
    try:
        for frame, shown in _drawn(project, recording, frames, tone, report):
            repeats.see(shown.pixels)
            picture = encoded(shown)
            images[frame.id] = project.frames.keep_image(picture.data, picture.suffix)
            progress(f"Redrawing {recording.name}", len(images), len(frames))
        with project.transaction():
            project.recordings.set_tone(recording.id, tone.to_json())
            for (frame_id, image), mark in zip(images.items(), repeats.marks(), strict=True):
                project.frames.set_image(project.frames[frame_id], image, Repeat(mark) if mark else None)
    except ThermdataError as error:
        raise ThermdataError(f"{error} Nothing was changed.") from error
    finally:
        project.frames.discard_unused([*(frame.image for frame in frames), *images.values()])
    return sum(frame.image != images[frame.id] for frame in frames)


def _drawn(
    project: Project, recording: Recording, frames: Sequence[Frame], tone: Tone, report: Report | None
) -> Iterator[tuple[Frame, Decoded]]:
    """Each frame with its picture in this tone. Several frames may have one file: identical stills do."""
    for file, own in _by_file(project, frames).items():
        waiting = defaultdict(list)
        for frame in own:
            waiting[0 if recording.kind == "stills" else frame.index].append(frame)
        first = waiting[min(waiting)][0]
        with suppress(ThermdataError):  # A damaged file gives what it gave before, which is checked below.
            for shown in read_again(file, set(waiting), first.timestamp, tone=tone, report=report):
                yield from ((frame, shown) for frame in waiting.pop(shown.index))
        if waiting:
            raise ThermdataError(
                f"The project's copy of {first.source}, sources/{file.name}, can't be read. "
                "Ingesting the original again restores it."
            )


def _by_file(project: Project, frames: Sequence[Frame]) -> dict[Path, list[Frame]]:
    files = defaultdict(list)
    for frame in frames:
        files[project.recordings.file_of(frame.id)].append(frame)
    return files


def _is_intact(project: Project, frame: Frame) -> bool:
    path = project.frames.path(frame.image)
    return path.is_file() and image_name(sha256(path), path.suffix) == frame.image
