"""Going back to the files that frames came from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thermdata.media import Tone, load_image, video
from thermdata.store import Frame, Project


@dataclass(frozen=True, eq=False)
class SourceFrame:
    index: int
    timestamp: float | None
    pixels: NDArray[np.uint8]
    """(h, w) grey or (h, w, 3) RGB, as the project shows them."""
    frame: Frame | None
    """The project's frame, unless this one lies between two that were kept."""


def source_frames(project: Project, first: Frame, last: Frame) -> Iterator[SourceFrame]:
    """A recording from `first` to `last`, both included, with the video frames between the kept ones.

    It seeks, so a stretch costs the same anywhere in a video. Damaged frames are left out.
    """
    recording = project.recordings[first.recording_id]
    frames = list(project.frames.find(recording_id=recording.id, between=(first.id, last.id)))
    file = project.recordings.file_of(first.id)
    if recording.kind != "video" or not file.exists():
        for frame in frames:
            yield SourceFrame(frame.index, frame.timestamp, load_image(project.frames.path(frame.image)), frame)
        return
    tone, kept = Tone.from_json(recording.tone), {frame.index: frame for frame in frames}
    for decoded in video.decode_from(file, first.index, first.timestamp):
        if decoded.index > last.index:
            return
        yield SourceFrame(decoded.index, decoded.timestamp, tone.apply(decoded.pixels), kept.get(decoded.index))
