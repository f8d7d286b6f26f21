"""Pairing a recording with the video of a colour camera that stood beside the thermal one."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from math import isfinite
from pathlib import Path

import numpy as np
from PIL import Image

from thermdata.media import Tone, image_size, load_image
from thermdata.media.footage import is_video
from thermdata.pose import Floats
from thermdata.propose import Yolo
from thermdata.propose.colour.aligning import Aligned, align, overlap
from thermdata.propose.colour.alignment import covered, mapped, turn_at
from thermdata.propose.colour.guesses import mapping_by_points
from thermdata.propose.colour.overlay import overlay_sheet
from thermdata.propose.colour.refining import Fit
from thermdata.propose.colour.video import TICK, Video
from thermdata.store import Frame, Project, Recording
from thermdata.store.colour import ColourStream
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import replacing, sha256
from thermdata.support.names import readable
from thermdata.support.progress import Progress, silent
from thermdata.workflows.proposing.colour import colour_pictures
from thermdata.workflows.proposing.models import find_model, weights_of

LEAST_POINTS = 2

_CLICKED_WITHIN = 0.025
"""How far clicked points may contradict each other, as a share of the picture's longer side."""
_APART = 0.1
_SHOWN = 3
_UNCHANGED = "Nothing has changed."


@dataclass(frozen=True)
class Pairing:
    recording: str
    video: str
    offset: float
    """The time in the colour video, in seconds, at which the thermal one begins."""
    rate: float
    mapping: list[list[float]]
    """The 3×3 homography from the colour video's pixels to the thermal ones."""
    fit: Fit
    confirmed: bool
    """Whether the pictures confirm both the place and the time. If not, what the user gave stands."""
    frames: int
    frames_in_colour: int
    view: float
    """The share of the thermal picture that the colour camera sees."""
    turn: float
    """The degrees by which the colour picture is turned clockwise to lie on the thermal one."""
    overlay: Path | None = None

    def __str__(self) -> str:
        fit = self.fit
        lines = [
            f"{self.recording} is paired with {self.video}.",
            f"The colour camera began {abs(self.offset):.2f} s {'earlier' if self.offset >= 0 else 'later'}, is turned "
            f"by {abs(self.turn):.0f}°, and sees {self.view:.0%} of the picture in {self.frames_in_colour:,} of "
            f"{self.frames:,} frames.",
        ]
        if self.rate != 1:
            lines.append(
                f"Its clock {'gains' if self.rate > 1 else 'loses'} {abs(self.rate - 1) * 3600:.1f} s an hour."
            )
        if fit.same_scene:
            lines.append(
                f"{fit.agreeing} of {fit.patches} patches of the scene agree, typically to {fit.error:.1f} px."
            )
        if fit.same_movers:
            lines.append(f"{fit.seen} of {fit.movers} moving things agree, typically to {fit.parallax:.1f} px.")
        elif fit.same_time:
            lines.append("What moves shows only faintly in colour, but enough to confirm the time.")
        if not self.confirmed:
            given = "The offset is" if fit.same_place else "The points and the offset are"
            lines.append(f"{given} as you gave, and nothing in the pictures confirms that. Check the overlay.")
        if self.overlay:
            lines.append(
                remedy(command=f"Overlay: {self.overlay}\nRun `thermdata propose` to use the colour camera.", app="")
            )
        return "\n".join(filter(None, lines))


@dataclass(frozen=True)
class Unpaired:
    recording: str
    video: str | None

    def __str__(self) -> str:
        if self.video is None:
            return f"{self.recording} has no colour video."
        return f"{self.recording} is no longer paired with {self.video}."


def pair(
    project: Project,
    recording: str,
    video: str | os.PathLike[str] | None = None,
    *,
    points: Sequence[Sequence[float]] | None = None,
    offset: float | None = None,
    progress: Progress = silent,
) -> Pairing:
    """Align a colour camera's video with a recording, in place of any that it has. Proposals then use both cameras.

    If the pictures don't confirm an alignment, it raises an error that says what is lacking, and changes nothing.
    `points` then give the place: each is x and y in the thermal picture, then x and y of the same spot in the colour
    one. `offset` gives the time: the seconds into the colour video at which the thermal one begins.
    Without `video`, they correct the present pairing; with none of the three, that is only reported.
    """
    clicked = None if points is None else list(points)
    try:
        return _pair(project, project.recordings.named(recording), video, clicked, offset, progress)
    except ThermdataError as error:
        raise ThermdataError(readable(str(error))) from error


def _pair(
    project: Project,
    own: Recording,
    video: str | os.PathLike[str] | None,
    points: Sequence[Sequence[float]] | None,
    offset: float | None,
    progress: Progress,
) -> Pairing:
    first, present = first_frame(project, own), project.colour.of(own.id)
    if video is None and present is None:
        raise ThermdataError(f"{own.name} has no colour video yet. Name one.")
    if present and video is None and not points and offset is None:
        return _with_overlay(project, own, present)
    path = Path(video).expanduser() if video is not None else present.file if present else Path()
    name = present.name if present and video is None else readable(path.name)
    thermal_file, digest = project.recordings.file_of(first.id), _digest(path)
    if digest == thermal_file.stem:
        raise ThermdataError(f"{name} is the thermal video itself. Give the colour camera's.")
    if offset is not None and not isfinite(offset):
        raise ThermdataError(f"The offset must be a number of seconds, not {offset}.")
    clicked = _checked(points, (first.width, first.height), image_size(path)) if points else None
    colour = Video.read(path, None, "Reading the colour video", progress)
    thermal = Video.read(thermal_file, Tone.from_json(own.tone), "Reading the thermal video", progress)
    if offset is not None and not -thermal.seconds < offset < colour.seconds:
        span = f"{-thermal.seconds:.1f} and {colour.seconds:.1f} s"
        raise ThermdataError(
            f"At an offset of {offset:g} s the videos have no moment in common. Give one between {span}."
        )
    found = align(thermal, colour, points=clicked, offset=offset, model=lambda: _model(project), progress=progress)
    _refuse_unconfirmed(found, own.name, name, has_points=clicked is not None, has_offset=offset is not None)
    alignment = found.alignment
    fit = asdict(found.fit) | {
        "span": list(overlap(thermal.seconds, colour.seconds, alignment)),
        "turn": turn_at(alignment.mapping, colour.size / 2),
        "view": float(covered(colour.size, alignment.mapping, thermal.size).mean()),
    }
    progress("Copying the colour video", 0, 0)
    with project.writing_footage():
        own = project.recordings[own.id]  # It may have been removed meanwhile.
        copy = project.folder / "sources" / project.recordings.keep_file(path, digest)
        stream = ColourStream(name, copy, float(alignment.offset), alignment.mapping.tolist(), alignment.rate, fit)
        project.colour.set(own.id, stream)
    return _with_overlay(project, own, stream)


def unpair(project: Project, recording: str, *, progress: Progress = silent) -> Unpaired:
    """Undo a pairing, and delete the project's copy of the colour video. Labels stay as they are."""
    own = project.recordings.named(recording)
    with project.writing_footage("The footage is being changed or backed up. Try again when that has ended."):
        stream = project.colour.of(own.id)
        project.colour.set(own.id, None)
    return Unpaired(own.name, stream.name if stream else None)


def describe(project: Project, recording: Recording, stream: ColourStream) -> Pairing:
    measured = dict(stream.fit)
    view, turn, _ = (measured.pop(name, 0) for name in ("view", "turn", "span"))
    frames, fit = list(project.frames.find(recording_id=recording.id)), Fit(**measured)
    counts = len(frames), len(in_colour(stream, frames))
    return Pairing(
        recording.name, stream.name, stream.offset, stream.rate, stream.mapping, fit, fit.same_time, *counts, view, turn
    )


def in_colour(stream: ColourStream, frames: Sequence[Frame]) -> list[Frame]:
    """Those of a recording's frames that were filmed while the colour camera ran."""
    first, last = stream.fit.get("span", (0, np.inf))
    return [frame for frame in frames if first - TICK <= (frame.timestamp or 0) <= last + TICK]


def first_frame(project: Project, recording: Recording) -> Frame:
    """Of a recording that can be paired."""
    frame = next(project.frames.find(recording_id=recording.id, limit=1), None)
    if frame is None or recording.kind == "stills" or frame.timestamp is None:
        raise ThermdataError(f"{recording.name} isn't a video whose frames have times, so it can't be paired.")
    if not project.recordings.file_of(frame.id).is_file():
        raise ThermdataError(f"The project's copy of {frame.source} is missing. Ingest that file again.")
    return frame


def _with_overlay(project: Project, recording: Recording, stream: ColourStream) -> Pairing:
    pairing, file = describe(project, recording, stream), project.colour.overlay(recording.id)
    frames = in_colour(stream, list(project.frames.find(recording_id=recording.id)))
    frames = [
        frames[place] for place in np.unique((np.arange(_SHOWN) + 0.5) * len(frames) // _SHOWN).astype(int) if frames
    ]
    images = (load_image(project.frames.path(frame.image)) for frame in frames)
    pairs = [pair for pair in zip(images, colour_pictures(stream, frames), strict=True) if pair[1]]
    if not pairs:
        return pairing
    file.parent.mkdir(exist_ok=True)
    with replacing(file) as partial:
        Image.fromarray(overlay_sheet([(image, one) for image, one in pairs if one])).save(
            partial, "PNG", compress_level=1
        )
    return replace(pairing, overlay=file)


def _digest(path: Path) -> str:
    if not path.is_file():
        raise ThermdataError(f"There is no file {readable(str(path))}. Check the path.")
    if not is_video(path):
        raise ThermdataError(f"{readable(path.name)} isn't a video. Give the colour camera's video, such as an MP4.")
    return sha256(path)


def _checked(points: Sequence[Sequence[float]], thermal: tuple[int, int], colour: tuple[int, int]) -> Floats:
    if len(points) < LEAST_POINTS or any(len(point) != 4 for point in points):
        raise ThermdataError(
            f"Give {LEAST_POINTS} or more points, each as x and y in the thermal picture, then in the colour one."
        )
    pairs, limits = np.array(points, np.float64), np.array([*thermal, *colour])
    if len(outside := np.flatnonzero(~((pairs >= 0) & (pairs <= limits)).all(axis=1))):
        sizes = "The thermal one is {}×{} pixels, and the colour one {}×{}".format(*limits)
        raise ThermdataError(f"Point {outside[0] + 1} lies outside a picture. {sizes}.")
    if (np.ptp(pairs, axis=0).reshape(2, 2).max(axis=1) < _APART * min(max(thermal), max(colour))).any():
        raise ThermdataError("The points lie too close together. Choose spots from all over the picture.")
    errors = np.linalg.norm(mapped(pairs[:, 2:], mapping_by_points(pairs)) - pairs[:, :2], axis=1)
    if errors.max() > _CLICKED_WITHIN * max(thermal):
        raise ThermdataError(
            f"The points contradict each other by up to {errors.max():.0f} px. Check that each shows the same spot in "
            "both pictures, and that they are in the same order."
        )
    return pairs


def _model(project: Project) -> Yolo | None:
    with suppress(ThermdataError):  # Without weights, points can still settle it.
        last = project.proposals.last_model_id()
        return Yolo((last and weights_of(project, project.models[last])) or find_model(project, None)[1])
    return None


def _refuse_unconfirmed(found: Aligned, recording: str, video: str, *, has_points: bool, has_offset: bool) -> None:
    if found.fit.same_time or (has_offset and (has_points or found.fit.same_place)):
        return
    if found.fit.same_place or has_points:
        scene = (
            f"{video} shows the same scene as {recording}, but nothing"
            if found.fit.same_place
            else "With these points, nothing"
        )
        give = remedy(
            command="give --offset: the seconds into it at which the thermal video begins",
            app="set the offset under “Align by hand”",
        )
        raise ThermdataError(
            f"{scene} moves alike in both at any time. It may be another take. If it is the right video, {give}. "
            + _UNCHANGED
        )
    give = remedy(
        command="give three or four spots that both show, each as --point THERMAL_X,THERMAL_Y,COLOUR_X,COLOUR_Y",
        app="click three or four spots that both show under “Align by hand”",
    )
    raise ThermdataError(
        f"{video} doesn't seem to show the scene of {recording}: neither edges nor people match. It may be another "
        f"video, or too dark or hazy to tell. If it is the right one, {give}. {_UNCHANGED}"
    )
