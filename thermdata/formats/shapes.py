"""People from loose boxes and points, as drawing tools store them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from thermdata.formats.bodies import Body, check_count
from thermdata.formats.labels import Notes
from thermdata.formats.names import Skeleton, is_crowd, is_person, point_named
from thermdata.formats.text import shown
from thermdata.pose import NO_TRACK, People
from thermdata.pose.assignment import assign
from thermdata.pose.matching import likeness
from thermdata.pose.skeleton import JOINT_COUNT, JOINTS, MIRROR, OCCLUDED, VISIBLE
from thermdata.support.errors import ThermdataError
from thermdata.support.words import some

FARTHEST = 1e7
_JOINED_FROM = 0.75
"""The share of a pose's joints that lie in a box that is the same person's."""
_ANOTHER_PERSON = 4
"""This many joints that are named twice are no slip of the hand."""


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
        spellings = {JOINTS[known[0]] if (known := point_named(name)) else name: None for name in points}
        Skeleton(list(spellings), where).check(where, notes)
    elif not any(map(is_person, boxes)) and not any(map(is_crowd, boxes)):
        others = f"only {some(boxes)}. If one of these is people, rename it to person" if boxes else "nor anything else"
        raise ThermdataError(f"{where} has no annotations of people, {others}.")


def people_of(shapes: Sequence[Shape], where: str, notes: Notes, *, by_model: bool) -> list[Body]:
    """One image's people. Shapes that aren't grouped are joined by where they lie."""
    groups: dict[str, list[Shape]] = defaultdict(list)
    loose, faults = list[Shape](), list[str]()
    for number, shape in enumerate(shapes):
        if len(shape.place) == 2 and point_named(shape.name) is None:
            continue
        if not sum(map(abs, shape.place)) < FARTHEST:
            faults.append(f"{shown(shape.name)} has a coordinate that is NaN or absurd, and was left out")
        elif shape.group is None and len(shape.place) == 2:
            loose.append(shape)
        else:
            groups[f"alone {number}" if shape.group is None else f"group {shape.group}"].append(shape)
    for key, group in list(groups.items()):
        if all(len(one.place) == 4 and not (is_person(one.name) or is_crowd(one.name)) for one in group):
            notes.add("Shapes other than people were left out", group[0].name)
            del groups[key]
        elif len(boxes := _boxes(group)) > 1:
            faults.append(f"one group has {len(boxes)} boxes, so its points were given to the boxes that hold them")
            loose += (one for one in groups.pop(key) if len(one.place) == 2)
            groups |= {f"part {number} of {key}": [box] for number, box in enumerate(boxes)}
    check_count(len(groups) // 2, where)
    people = [*groups.values(), *_give_to_boxes(loose, list(groups.values()), faults)]
    bodies = [body for group in people for body in _bodies(group, where, by_model, faults)]
    boxed = [body for body in bodies if body.box.any()]
    if any(not len(body.placed) and not body.crowd for body in boxed) and (
        poses := [body.checked(Notes()) for body in bodies if not body.box.any() and len(body.placed)]
    ):
        bodies = join_boxes_and_poses(boxed, poses, notes)
    return [*bodies, replace(Body.empty(where), faults=tuple(faults))] if faults else bodies


def _boxes(group: Sequence[Shape]) -> list[Shape]:
    boxes = [shape for shape in group if len(shape.place) == 4]
    return [box for box in boxes if is_person(box.name)] or boxes


def _give_to_boxes(points: Sequence[Shape], groups: Sequence[list[Shape]], faults: list[str]) -> list[list[Shape]]:
    """Give loose points to the boxes that hold them. Returns them as one more person if there is no box."""
    boxes = [group for group in groups if len(group) == 1 and len(group[0].place) == 4 and not is_crowd(group[0].name)]
    if not boxes or not points:
        return [list(points)] if points else []
    corners, unsure = np.array([group[0].place for group in boxes]).reshape(-1, 2, 2), list[str]()
    for point in points:
        outside = np.maximum(corners[:, 0] - point.place, point.place - corners[:, 1]).max(axis=1)
        chosen = int(outside.argmin())
        if len(holders := np.flatnonzero(outside <= 0).tolist()) > 1:
            unsure.append(point.name)
            chosen = min(holders, key=lambda row: (any(one.name == point.name for one in boxes[row]), outside[row]))
        boxes[chosen].append(point)
    if unsure:
        faults.append(
            f"points lie in two people's boxes and are grouped with neither: {some([*dict.fromkeys(unsure)])}"
        )
    return []


def _bodies(shapes: Sequence[Shape], where: str, by_model: bool, faults: list[str]) -> list[Body]:
    """One person, unless so many joints come twice that the second ones must be somebody else's."""
    boxes, layers = _boxes(shapes), [np.zeros((JOINT_COUNT, 3))]
    uses = [0] * JOINT_COUNT
    for shape in shapes:
        if len(shape.place) == 2 and (known := point_named(shape.name)):
            joint, occluded = known
            if uses[joint] == len(layers):
                check_count(len(layers), where)
                layers.append(np.zeros((JOINT_COUNT, 3)))
            confidence = 1 if shape.score is None else shape.score or 1e-6
            flag = OCCLUDED if occluded or shape.occluded else VISIBLE
            layers[uses[joint]][joint] = *shape.place, confidence if by_model else flag
            uses[joint] += 1
    score = next((box.score for box in boxes if box.score is not None), 1) if by_model else None
    box, crowd = np.array(boxes[0].place if boxes else [0, 0, 0, 0], np.float64), any(is_crowd(b.name) for b in boxes)
    first = Body(where, box, layers[0], score, crowd, max(one.track for one in shapes))
    if len(layers) == 1:
        return [first]
    twice = [joint for joint, count in enumerate(uses) if count > 1]
    if len(twice) >= _ANOTHER_PERSON:
        faults.append(f"one person has {len(twice)} joints twice, so the second ones were made another person")
        return [first, *(Body(where, np.zeros(4), points, score) for points in layers[1:])]
    for joint in twice:
        (x, y, _), other = layers[1][joint], "" if uses[MIRROR[joint]] else f" and no {JOINTS[MIRROR[joint]]}"
        faults.append(f"one person has {JOINTS[joint]} twice{other}. The second, at ({x:.0f}, {y:.0f}), was left out")
    return [first]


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
        people[box] = replace(alone.pop(pose), box=boxes[box].box, faults=poses[pose].faults + boxes[box].faults)
        notes.add("Boxes and joints were separate annotations, and were joined by where they lie")
    for row, body in alone.items():
        if inside[row][~crowd].any(axis=0).mean() >= _JOINED_FROM:
            body = Body.empty(body.where, body.entry).faulty(
                "joints that are spread over several people's boxes may mix them up, and were left out"
            )
        people.append(body)
    return people
