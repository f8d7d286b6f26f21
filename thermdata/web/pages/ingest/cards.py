"""A recording's pictures, figures, split and progress as HTML."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import pairwise
from statistics import median

from thermdata.media import Tone
from thermdata.store import Frame, Project
from thermdata.support.words import count, frame_name, size
from thermdata.workflows.footage.manage import Listed, size_on_disk

_FILES_MEASURED = 24
"""A longer recording's size is judged by this many of its images, which are all of much the same size."""
_HOLE = 4
"""Frames that lie this many of the usual steps apart, and more than a second, belong to different stretches."""
_COLOURS = {"train": "#5b9cf5", "val": "#b48cf2", "test": "#e6b23c"}


def card(project: Project, one: Listed) -> str:
    middle, *others = _middle_first(project.frames.spread(one.id, 3))
    pictures = "".join(map(_image, [middle, *others]))
    group = f" · group {one.group}" * (one.group != one.name)
    return (
        f"<a class='recording' href='/ingest?recording={one.id}'><div class='pictures'>{pictures}</div>"
        f"<div class='title'><b>{escape(one.name)}</b>{_chip(one.split)}</div>"
        f"<span>{escape(facts(project, one) + group)}</span>{progress(one)}</a>"
    )


def header(project: Project, one: Listed) -> str:
    return (
        "<a class='back' href='/ingest'>← All recordings</a>"
        f"<div class='header'><div><h1>{escape(one.name)}{_chip(one.split)}</h1>"
        f"<span>{escape(f'{facts(project, one)} · group {one.group}')}</span></div><div>{progress(one)}</div></div>"
    )


def facts(project: Project, one: Listed) -> str:
    frames = count(one.frames, "still" if one.kind == "stills" else "frame")
    return f"{frames} · {size(space(project, one))} · {Tone.from_json(project.recordings[one.id].tone).palette}"


def space(project: Project, one: Listed) -> int:
    stream = project.colour.of(one.id)
    return _space(project, one.id, one.frames, (project.recordings[one.id].tone, stream and stream.file))


def progress(one: Listed) -> str:
    labelled, proposed = (100 * min(part / (one.wanted or 1), 1) for part in (one.labelled, one.proposed))
    return (
        f"<div class='bar'><i class='proposed' style='width:{proposed:.1f}%'></i>"
        f"<i class='labelled' style='width:{labelled:.1f}%'></i></div>"
        f"<span>{one.labelled:,} of {one.wanted:,} labelled · {one.proposed:,} proposed</span>"
    )


def sheet(frames: Sequence[Frame]) -> str:
    """Frames as links into the editor."""
    links = (f"<a href='/annotate?frame={f.id}'>{_image(f)}{escape(frame_name(f))}</a>" for f in frames)
    return f"<div class='gallery sheet'>{''.join(links)}</div>"


def timeline(frames: Sequence[Frame], seconds: float) -> str:
    """Which parts of a video have been taken, each in its split's colour."""
    times = [frame.timestamp or 0 for frame in frames]
    step = median(later - earlier for earlier, later in pairwise(times)) if len(times) > 1 else 0
    seconds = max(seconds, times[-1]) or 1
    blocks = "".join(
        f"<i title='{escape(split)}, {first:.1f} to {last:.1f} s' style='left:{100 * first / seconds:.2f}%;"
        f"width:{100 * (last - first) / seconds:.2f}%;background:{_COLOURS.get(split, '#7c8494')}'></i>"
        for split, first, last in _blocks(frames, step)
    )
    chips = "".join(map(_chip, dict.fromkeys(frame.split or "none" for frame in frames)))
    axis = f"<span>0 s</span><div>{chips}</div><span>{seconds:.1f} s</span>"
    return f"<div class='timeline'>{blocks}</div><div class='axis'>{axis}</div>"


def _blocks(frames: Sequence[Frame], step: float) -> Iterator[tuple[str, float, float]]:
    """Each run of frames in one split, with the time at which it begins and ends."""
    first, hole = frames[0].timestamp or 0, max(_HOLE * step, 1)
    for frame, following in pairwise([*frames, None]):
        assert frame
        time, next_time = frame.timestamp or 0, (following and following.timestamp) or 0
        goes_on = following is not None and next_time - time <= hole
        if not (following and goes_on and following.split == frame.split):
            yield frame.split or "none", first, next_time if goes_on else time + step
            first = next_time


@lru_cache(4096)
def _space(project: Project, recording_id: int, frames: int, state: object) -> int:
    """`frames` and `state` change with the recording's files."""
    return size_on_disk(project, recording_id, sample=_FILES_MEASURED if frames > _FILES_MEASURED else None)


def _middle_first(frames: list[Frame]) -> list[Frame]:
    return [frames.pop(len(frames) // 2), *frames]


def _image(frame: Frame) -> str:
    return f"<img alt='' loading='lazy' src='/api/images/{escape(frame.image)}'>"


def _chip(split: str) -> str:
    return f"<em style='color:{_COLOURS.get(split, '#a4abb8')}'>{escape(split)}</em>"
