"""The tasks in a CVAT file's `meta`, and which frame of which video each frame number means."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from xml.etree.ElementTree import Element

from thermdata.formats.text import stated_size


@dataclass(frozen=True)
class Task:
    subset: str
    source: str | None
    """Its video's name."""
    size: tuple[int | None, int | None]
    of_images: bool
    frames: range | None
    """The frames of the video that it has, where the file says."""
    offset: int = 0
    """What a project's export adds to its frame numbers."""


def tasks_in(meta: Element, numbers: Sequence[tuple[str, int]]) -> dict[str, Task]:
    """By id, and the only one also under "". `numbers` are the task and frame number of all that was drawn on videos.

    A project's export numbers frames on through the tasks of each subset, in the order listed. The earliest releases
    that exported projects didn't, and only the numbers tell the two apart.
    """
    elements = [*meta.iter("task"), *meta.iter("job")] or [meta]
    tasks = {element.findtext("id", ""): _task(element, meta) for element in elements}
    if len(elements) == 1:
        return tasks | {"": next(iter(tasks.values()))}
    if not numbers:
        return tasks
    ends, shifted = Counter[str](), {}
    for task_id, task in tasks.items():
        if task.frames is None:
            raise ValueError(f"task {task_id} has no `size`, so the frames of the tasks after it can't be found")
        shifted[task_id] = replace(task, offset=ends[task.subset])
        ends[task.subset] += task.frames.stop
    for reading in shifted, tasks:
        if all(number - reading[task].offset in (reading[task].frames or ()) for task, number in numbers):
            return _without_shared_names(reading)
    raise ValueError("its frame numbers lie outside their tasks")


def _task(task: Element, meta: Element) -> Task:
    def text(path: str) -> str:
        return task.findtext(path) or meta.findtext(path) or ""

    start, step = int(text("start_frame") or 0), int(text("frame_filter").partition("step=")[2] or 1)
    return Task(
        text("subset"),
        text("source") or None,
        stated_size(text("original_size/width"), text("original_size/height")),
        text("mode") == "annotation",
        range(start, start + step * int(text("size")), step) if text("size") else None,
    )


def _without_shared_names(tasks: dict[str, Task]) -> dict[str, Task]:
    """Tasks over the same frames of videos of one name may be of different videos, so only their images can tell."""
    result = dict(tasks)
    for (one_id, one), (other_id, other) in combinations(tasks.items(), 2):
        ours, theirs = one.frames or range(0), other.frames or range(0)
        if one.source == other.source and max(ours.start, theirs.start) < min(ours.stop, theirs.stop):
            result |= {one_id: replace(one, source=None), other_id: replace(other, source=None)}
    return result
