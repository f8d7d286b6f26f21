"""People from loose boxes and points, as drawing tools store them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from thermdata.formats.bodies import Body, check_count
from thermdata.formats.labels import Notes, some
from thermdata.formats.names import Skeleton, is_crowd, is_person, joint_named
from thermdata.pose import NO_TRACK, People
from thermdata.pose.assignment import assign
from thermdata.pose.matching import likeness
from thermdata.pose.skeleton import JOINT_COUNT, JOINTS, OCCLUDED, VISIBLE
from thermdata.support.errors import ThermdataError

FARTHEST = 1e7
_JOINED_FROM = 0.75
"""The share of a pose's joints that lie in a box that is the same person's."""


class Shape(NamedTuple):
    name: str
    place: Sequence[float]
    """A point's x and y, or a box's left, top, right and bottom."""
    group: str | None = None
    """Shared by the shapes of one person."""
    occluded: bool = False
    score: float | None = None
    track: int = NO_TRACK
    auto: bool = False
    """Made by a model and not changed since, as CVAT records."""


def check_names(shapes: Iterable[Shape], where: str, notes: Notes) -> None:
    """Refuse a data set that isn't of people, and note what will be left out of one that is."""
    names = dict.fromkeys((shape.name, len(shape.place)) for shape in shapes)
    boxes = [name for name, values in names if values == 4]
    if points := [name for name, values in names if values == 2]:
        # The same joint may be spelt differently from file to file.
        spellings = {name if (joint := joint_named(name)) is None else JOINTS[joint]: None for name in points}
        Skeleton(list(spellings), where).check(where, notes)
    elif not any(map(is_person, boxes)) and not any(map(is_crowd, boxes)):
        others = f"only {some(boxes)}. If one of these is people, rename it to person" if boxes else "nor anything else"
        raise ThermdataError(f"{where} has no annotations of people, {others}.")


def people_of(shapes: Sequence[Shape], where: str, notes: Notes, *, by_model: bool) -> list[Body]:
    """One image's people. Shapes that aren't grouped are joined by where they lie."""
    groups: dict[str, list[Shape]] = defaultdict(list)
    loose = []
    for number, shape in enumerate(shapes):
        if not sum(map(abs, shape.place)) < FARTHEST:
            raise ThermdataError(f"{where}: {shape.name!r} has a coordinate that is NaN or absurd. Correct it.")
        if len(shape.place) == 2 and joint_named(shape.name) is None:
            continue
        if shape.group is None and len(shape.place) == 2:
            loose.append(shape)
        else:
            groups[f"alone {number}" if shape.group is None else f"group {shape.group}"].append(shape)
    for key, group in list(groups.items()):
        if all(len(one.place) == 4 and not (is_person(one.name) or is_crowd(one.name)) for one in group):
            notes.add("Shapes other than people were left out", group[0].name)
            del groups[key]
    check_count(len(groups) // 2, where)
    people = [*groups.values(), *_give_to_boxes(loose, list(groups.values()), where)]
    bodies = [_body(group, where, by_model) for group in people]
    boxed = [body for body in bodies if body.box.any()]
    poses = [pose for body in bodies if not body.box.any() and (pose := body.checked(Notes()))]
    if not any(not len(body.placed) and not body.crowd for body in boxed):
        return bodies
    return join_boxes_and_poses(boxed, poses, notes) if poses else bodies


def _give_to_boxes(points: Sequence[Shape], groups: Sequence[list[Shape]], where: str) -> list[list[Shape]]:
    """Give loose points to the boxes that hold them. Returns them as one more person if there is no box."""
    boxes = [group for group in groups if len(group) == 1 and len(group[0].place) == 4 and not is_crowd(group[0].name)]
    if not boxes:
        return [list(points)] if points else []
    for point in points:
        corners = np.array([group[0].place for group in boxes]).reshape(-1, 2, 2)
        outside = np.maximum(corners[:, 0] - point.place, point.place - corners[:, 1]).max(axis=1)
        if (outside <= 0).sum() > 1:
            raise ThermdataError(
                f"{where}: {point.name!r} lies in two people's boxes and is grouped with neither. Group each person's "
                "box and points in the labelling tool, and export again."
            )
        boxes[outside.argmin()].append(point)
    return []


def _body(shapes: Sequence[Shape], where: str, by_model: bool) -> Body:
    boxes, points = [shape for shape in shapes if len(shape.place) == 4], np.zeros((JOINT_COUNT, 3))
    boxes = [box for box in boxes if is_person(box.name)] or boxes
    for shape in shapes:
        if len(shape.place) == 2 and (joint := joint_named(shape.name)) is not None:
            if points[joint, 2]:
                raise ThermdataError(
                    f"{where}: one person has {shape.name!r} twice. Group each person's box and points in the "
                    "labelling tool, and export again."
                )
            confidence = 1 if shape.score is None else max(shape.score, 1e-6)
            points[joint] = *shape.place, confidence if by_model else OCCLUDED if shape.occluded else VISIBLE
    if len(boxes) > 1:
        raise ThermdataError(f"{where}: one group has {len(boxes)} boxes. Give each person a group of their own.")
    score = next((box.score for box in boxes if box.score is not None), 1) if by_model else None
    box = np.array(boxes[0].place if boxes else [0, 0, 0, 0], np.float64)
    return Body(where, box, points, score, any(is_crowd(box.name) for box in boxes), max(one.track for one in shapes))


def join_boxes_and_poses(boxes: list[Body], poses: list[Body], notes: Notes) -> list[Body]:
    """Where a person's box and joints are unrelated annotations, give each pose the box that fits best."""
    check_count(max(len(boxes), len(poses)), poses[0].where)
    corners = np.reshape([box.box for box in boxes], (-1, 4))
    low, high = corners[:, None, :2], corners[:, None, 2:]
    inside = [np.asarray(((pose.placed >= low) & (pose.placed <= high)).all(axis=2)) for pose in poses]
    crowd, posed = np.array([box.crowd for box in boxes], bool), np.array([len(box.placed) for box in boxes], bool)
    possible = (np.array([own.mean(axis=1) for own in inside]) >= _JOINED_FROM) & ~crowd & ~posed
    fits = possible * likeness(People.of([pose.extent for pose in poses]), People.of(corners))
    people, alone = list(boxes), dict(enumerate(poses))
    for pose, box in zip(*assign(fits, 0), strict=True):
        people[box] = replace(alone.pop(pose), box=boxes[box].box)
        notes.add("Boxes and joints were separate annotations, and were joined by where they lie")
    for row, body in alone.items():
        if inside[row][~crowd].any(axis=0).mean() >= _JOINED_FROM:
            notes.add("Joints spread over other people's boxes may mix them up, and were left out", body.where)
        else:
            people.append(body)
    return people
