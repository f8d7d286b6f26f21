"""Reading raw values, and the frames between the kept ones, from a recording's source files."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thermdata.media import Tone, load_image
from thermdata.media.footage import is_video
from thermdata.media.pictures import read_source
from thermdata.media.reader import Decoded
from thermdata.media.readers import reader_for
from thermdata.propose.motion import motion
from thermdata.store import Frame, Project, Recording

_MOST_STEPS = 10
"""Between two kept frames. More would cost memory and time, and add little."""
_MOMENT_SECONDS = 2


@dataclass(frozen=True, eq=False)
class Segment:
    """The video from one kept frame to the next."""

    frame: Frame
    """The frame that it ends at."""
    images: list[NDArray[np.uint8]]
    """Both frames and those between them, as the project shows them; of the first segment, only its frame."""
    unbroken: bool
    """Whether people can be followed through it: it has no cut, calibration freeze or leap in time."""


def source_pixels(project: Project, frame: Frame) -> NDArray[Any]:
    """A frame's values as its file holds them, before the tone mapping."""
    version = Tone.from_json(project.recordings[frame.recording_id].tone).version
    return read_source(project.recordings.file_of(frame.id), frame.index, frame.timestamp, version)


def segments(project: Project, first: Frame, last: Frame) -> Iterator[Segment]:
    """The segment that ends at each frame from `first` to `last`. It seeks, so it costs the same anywhere."""
    recording = project.recordings[first.recording_id]
    file, tone = project.recordings.file_of(first.id), Tone.from_json(recording.tone)
    between: Iterator[Decoded] | None = None
    step = 0
    earlier, images = None, list[NDArray[np.uint8]]()
    for frame in project.frames.find(recording_id=recording.id, between=(first.position, last.position)):
        images, filmed = images[-1:], earlier is not None and is_filmed(recording, earlier, frame)
        if earlier and filmed and recording.kind == "video" and is_video(file) and file.exists():
            step, former = ceil((frame.index - earlier.index) / _MOST_STEPS), step
            if not between or step != former:  # Stretches may have been taken at different rates.
                between = reader_for(file, tone.version).decode_from(earlier.index, earlier.timestamp, step)
            while (decoded := next(between, None)) and decoded.index < frame.index:
                if decoded.index > earlier.index and len(images) < 2 * _MOST_STEPS:
                    images.append(tone.apply(decoded.pixels))
        else:
            between = None
        images.append(load_image(project.frames.path(frame.image)))
        frozen = earlier is None or earlier.frozen or frame.frozen
        yield Segment(frame, images, not frozen and all(motion(*pair, filmed=filmed) for pair in pairwise(images)))
        earlier = frame


def is_filmed(recording: Recording, earlier: Frame, later: Frame) -> bool:
    """Whether two frames are known to be only a moment apart. Stills may have been taken at any time."""
    return recording.kind != "stills" and (later.timestamp or 0) - (earlier.timestamp or 0) <= _MOMENT_SECONDS
