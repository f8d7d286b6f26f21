"""Reading raw values, and the frames between the kept ones, from a recording's source files."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thermdata.media import Tone, load_image
from thermdata.media.changes import is_cut
from thermdata.media.footage import is_video
from thermdata.media.pictures import read_source
from thermdata.media.reader import Decoded
from thermdata.media.readers import reader_for
from thermdata.store import Frame, Project

_MOST_STEPS = 10
"""Between two kept frames. More would cost memory and time, and add little."""


@dataclass(frozen=True, eq=False)
class Segment:
    """The video from one kept frame to the next."""

    frame: Frame
    """The frame that it ends at."""
    images: list[NDArray[np.uint8]]
    """Both frames and those between them, as the project shows them; of the first segment, only its frame."""
    unbroken: bool
    """Whether people can be followed through it: it has no cut and no calibration freeze."""


def source_pixels(project: Project, frame: Frame) -> NDArray[Any]:
    """A frame's values as its file holds them, before the tone mapping."""
    return read_source(project.recordings.file_of(frame.id), frame.index, frame.timestamp)


def segments(project: Project, first: Frame, last: Frame) -> Iterator[Segment]:
    """The segment that ends at each frame from `first` to `last`. It seeks, so it costs the same anywhere."""
    recording = project.recordings[first.recording_id]
    file, tone = project.recordings.file_of(first.id), Tone.from_json(recording.tone)
    between: Iterator[Decoded] = iter(())
    if recording.kind == "video" and first.id != last.id and is_video(file) and file.exists():
        between = reader_for(file).decode_from(first.index, first.timestamp, ceil(recording.every / _MOST_STEPS))
    earlier, images = None, list[NDArray[np.uint8]]()
    for frame in project.frames.find(recording_id=recording.id, between=(first.position, last.position)):
        images = images[-1:]
        while earlier and (decoded := next(between, None)) and decoded.index < frame.index:
            if decoded.index > earlier.index and len(images) < 2 * _MOST_STEPS:
                images.append(tone.apply(decoded.pixels))
        images.append(load_image(project.frames.path(frame.image)))
        frozen = earlier is None or earlier.frozen or frame.frozen
        yield Segment(frame, images, not frozen and not any(is_cut(*pair) for pair in pairwise(images)))
        earlier = frame
