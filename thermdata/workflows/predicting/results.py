"""A recording's overlay video and table: their names, and writing both as the frames come."""

import glob
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from thermdata.formats.track_table import TrackTable
from thermdata.media.movie import comment_of, writing_movie
from thermdata.media.track_overlay import canvas_size, with_tracks
from thermdata.propose.smoothing import TrackedFrame
from thermdata.support.files import PARTIAL, replacing

SUFFIX = "-poses"

_SLIDES_A_SECOND = 5
"""How fast frames that have no times are played."""


class Signature(NamedTuple):
    """What a result was made of. It is kept as the video's comment."""

    model: str
    footage: str
    """A hash of the files' content."""
    settings: str
    """A hash of all else that decides the result."""

    def __str__(self) -> str:
        return f"Made by thermdata with {self.model}: {self.footage} {self.settings}"


def signature_of(video: Path) -> Signature | None:
    """None for a file that is missing, or that thermdata didn't write."""
    found = re.fullmatch(r"Made by thermdata with (.*): (\w+) (\w+)", comment_of(video) or "", re.DOTALL)
    return Signature(*found.groups()) if found else None


def table_of(video: Path) -> Path:
    return video.with_suffix(".csv")


def write_results(video: Path, frames: Iterator[TrackedFrame], signature: Signature) -> Iterator[TrackedFrame]:
    """Yield each frame once it is written. Neither file appears before the last frame, nor if there is none."""
    if not (opening := [frame for frame in (next(frames, None), next(frames, None)) if frame]):
        return
    size, began = canvas_size(opening[0].image), opening[0].time or 0
    step = (opening[-1].time or 0) - began
    for file in (video, table_of(video)):
        for left_by_a_kill in video.parent.glob(PARTIAL.replace("*", glob.escape(file.name))):
            left_by_a_kill.unlink(missing_ok=True)
    with (
        replacing(video) as partial_video,
        replacing(table_of(video)) as partial_table,
        partial_table.open("w", encoding="utf-8-sig", newline="") as text,
        writing_movie(partial_video, size, 1 / step if step > 0 else _SLIDES_A_SECOND, str(signature)) as add_picture,
    ):
        table = TrackTable(text)
        for place, frame in enumerate(chain(opening, frames)):
            time = place / _SLIDES_A_SECOND if frame.time is None else frame.time - began
            add_picture(with_tracks(frame.image, frame.people, size), time)
            table.add(frame.source, frame.index, frame.time, frame.people)
            yield frame
