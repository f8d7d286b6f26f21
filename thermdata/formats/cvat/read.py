"""CVAT's XML to labelled images."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse as guarded_iterparse

from thermdata.formats.cvat.tasks import Task, tasks_in
from thermdata.formats.cvat.write import BOX, CHECKED
from thermdata.formats.drawings import Drawing, read_drawings, reading
from thermdata.formats.finder import key_of, without_suffix
from thermdata.formats.labels import MAYBE_UNSEEN, LabelSet, Notes, Split
from thermdata.formats.names import Skeleton, is_person, split_in
from thermdata.formats.records import RECORD, Record, read_record
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.shapes import Shape
from thermdata.pose import NO_TRACK
from thermdata.pose.skeleton import JOINT_COUNT, JOINTS
from thermdata.support.errors import ThermdataError

_NUMBERED = re.compile(r"frame_(\d{6,})(\.\w+)?")
_UNEDITED = "auto", "file"


def is_cvat(path: Path) -> bool:
    with suppress(ParseError, DefusedXmlException, StopIteration, ValueError), path.open("rb") as file:
        return bool(next(guarded_iterparse(file, ["start"]))[1].tag == "annotations")
    return False


def read(paths: Sequence[Path], search: Search) -> LabelSet:
    notes, drawings = Notes(), list[Drawing]()
    for path in paths:
        try:
            with reading(str(path), "CVAT"):
                drawings += _File(path, notes).drawings()
        except ParseError as error:
            raise ThermdataError(f"{path} isn't valid XML: {error}. Correct it, or export it again.") from error
    return read_drawings("cvat", drawings, str(paths[0]), search, notes, by_stem=True)


class _File:
    """One XML file, read an image or a track at a time, as a whole tree would take gigabytes."""

    def __init__(self, path: Path, notes: Notes) -> None:
        self._path, self._notes, self._meta = path, notes, Element("meta")
        self._skeletons: dict[str, bool] = {}
        """Whether each is a person's."""
        self._refusals: list[ThermdataError] = []

    def drawings(self) -> list[Drawing]:
        images, frames, depth = [], defaultdict[tuple[str, int], list[Shape]](list), 0
        with self._path.open("rb") as file:
            # Entities can be declared only before the root, so the guarded parser, which is slow, need go no further.
            next(guarded_iterparse(file, ["start"]))
            file.seek(0)
            for event, element in iterparse(file, ["start", "end"]):
                depth += 1 if event == "start" else -1
                if event == "start" or depth != 1:
                    continue
                if element.tag == "meta":
                    self._meta = element
                    continue
                if element.tag == "image":
                    images.append((dict(element.attrib), self._image(element)))
                elif element.tag == "track":
                    for frame, drawn in self._track(element):
                        frames[element.get("task_id", ""), frame] += drawn
                element.clear()
        if self._refusals and not any(self._skeletons.values()):
            raise self._refusals[0]
        places = sorted(place for place, drawn in frames.items() if drawn)
        return [*self._placed(images, {place: frames[place] for place in places})]

    def _placed(
        self, images: list[tuple[dict[str, str], Drawing]], frames: dict[tuple[str, int], list[Shape]]
    ) -> Iterator[Drawing]:
        """With the frames of videos traced to their source. One that is exported as images has them named by number."""
        numbered = {
            row: (image.get("task_id", ""), int(match[1]))
            for row, (image, drawing) in enumerate(images)
            if (match := _NUMBERED.fullmatch(image["name"])) and not drawing.origins
        }
        videos = {task.findtext("id") for task in self._meta.iter("task") if task.findtext("source")}
        tasks = tasks_in(self._meta, [*frames, *(place for place in numbered.values() if place[0] in videos)])
        for row, (_, drawing) in enumerate(images):
            if row in numbered and (task := tasks.get(numbered[row][0]) or tasks.get("")) and task.source:
                if drawing.shapes is None:
                    continue  # Most frames of a video have no label, and aren't wanted in the project.
                index = numbered[row][1] - task.offset
                yield replace(drawing, image=drawing.image._replace(source=task.source, frame_index=index))
            else:
                yield drawing
        for (task_id, number), drawn in frames.items():
            yield self._frame(tasks.get("") or tasks[task_id], number, drawn, in_project=bool(task_id))

    def _image(self, image: Element) -> Drawing:
        name, subset = image.attrib["name"], image.get("subset") or self._meta.findtext("*/subset") or ""
        key = without_suffix(key_of(name)) if "." in name else key_of(name)
        tags = [tag for tag in image.iterfind("tag") if tag.get("label") == RECORD]
        shapes = [(number, shape) for number, shape in enumerate(image) if shape not in tags]
        drawn = [one for number, shape in shapes for one in self._shapes(shape, shape, f"shape {number}")]
        size, record = (int(image.attrib["width"]), int(image.attrib["height"])), self._record(tags, name, key[-1])
        where = f"{name} ({self._path.name})", key_of(image.get("subset", "")) + key
        wanted = ImageRef(*where, size, record.source, record.frame_index, record.group)
        split = split_in(subset, *key[-2:-1])
        if record.origins:
            checked = any(tag.findtext(f"attribute[@name='{CHECKED}']", "").lower() == "true" for tag in tags)
            # An edit makes a shape manual. So does the import of a whole data set, which shows in the tag too.
            edited = tags[0].get("source") in _UNEDITED and any(
                part.get("source") in ("manual", "semi-auto") for _, shape in shapes for part in shape.iter()
            )
            return Drawing(wanted, drawn, False, split, record.origins, unconfirmed=not (checked or edited))
        if not shapes and not self._is_from_first_release:
            self._notes.add(MAYBE_UNSEEN, name)
            return Drawing(wanted, None, split=split)
        return _drawing(wanted, drawn, split)

    @cached_property
    def _is_from_first_release(self) -> bool:
        """Those exports have no tags, and no image without shapes but where nobody is."""
        labels = {label.findtext("name") for label in self._meta.iter("label")}
        return BOX in labels and RECORD not in labels

    def _record(self, tags: list[Element], name: str, stem: str) -> Record:
        if not tags:
            return Record()
        try:
            parts = dict(tag.findtext("attribute[@name='record']", "").strip()[:-1].split("|", 1) for tag in tags)
            content = json.loads("".join(parts[str(number)] for number in range(len(parts))))
        except (KeyError, ValueError, RecursionError):
            content = {}
        record = read_record(content, name, self._notes)
        # A project's export adds a number to a name that two of its tasks have.
        if record.stem and key_of(record.stem) not in (key_of(stem), key_of(re.sub(r"_\d{1,5}$", "", stem))):
            raise ThermdataError(
                f"{self._path}: CVAT has put the labels of {record.stem} on {name}. Give a new task the export as one "
                "zip, with its folders and names as they are, and upload the annotations again."
            )
        return record

    def _frame(self, task: Task, number: int, drawn: list[Shape], *, in_project: bool) -> Drawing:
        if task.of_images:
            raise ThermdataError(
                f"{self._path} has the labels of images in CVAT's format for video, which doesn't name the images. "
                "Export it as CVAT for images."
            )
        name = f"frame_{number:06}"
        key = (*key_of(task.subset or "default"), name) if in_project else (name,)
        wanted = ImageRef(
            f"{name} of {task.source or self._path.name}", key, task.size, task.source, number - task.offset
        )
        return _drawing(wanted, drawn, split_in(task.subset))

    def _track(self, track: Element) -> Iterator[tuple[int, list[Shape]]]:
        joints = defaultdict(list)
        for own in track.iterfind("track"):  # Older releases give each point of a skeleton a track.
            for point in own:
                point.set("label", own.attrib["label"])
                joints[point.attrib["frame"]].append(point)
        for shape in track:
            if shape.tag not in ("track", "attribute"):
                shape.extend(joints[shape.attrib["frame"]])
                drawn = self._shapes(shape, track, f"track {track.attrib['id']}")
                if drawn and shape.get("keyframe") == "0":
                    self._notes.add("Shapes that CVAT interpolated between keyframes were read as labels too")
                yield int(shape.attrib["frame"]), [one._replace(track=int(track.attrib["id"])) for one in drawn]

    def _shapes(self, shape: Element, owner: Element, own_group: str) -> list[Shape]:
        """`owner` has the label and the group: the shape itself, or its track."""
        name, source = owner.attrib["label"], owner.get("source")
        values = {one.get("name"): one.text or "" for one in shape.iterfind("attribute")}
        group = owner.get("group_id") if owner.get("group_id", "0") != "0" else None
        score = float(value) if (value := values.get("score") or shape.get("score")) else None
        track = int(values["track_id"]) if values.get("track_id", "").isdecimal() else NO_TRACK
        if shape.get("outside") == "1":
            return []
        if shape.tag == "box":
            return [Shape(name, _box(shape), group, score=score, track=track, auto=_is_auto(source, score))]
        if shape.tag == "points" and ";" not in shape.attrib["points"]:
            return [_point(shape, name, group, source)]
        if shape.tag != "skeleton":
            self._notes.add(
                "Shapes other than skeletons, single points and boxes were left out", f"{name} ({shape.tag})"
            )
            return []
        points = shape.findall("points")
        names = self._joint_names(name, [point.attrib["label"] for point in points])
        placed = [(point, joint) for point, joint in zip(points, names, strict=False) if point.get("outside") != "1"]
        return [_point(point, joint, group or own_group, source) for point, joint in placed]

    def _joint_names(self, label: str, names: list[str]) -> list[str]:
        """Empty if the skeleton isn't a person's."""
        if is_person(label) and set(names) == {str(number + 1) for number in range(JOINT_COUNT)}:
            self._notes.add("The joints are numbered, not named, so they were taken to be COCO's 17 in COCO's order")
            names = [JOINTS[int(name) - 1] for name in names]
        if label not in self._skeletons:
            where = f"{self._path}, skeleton {label!r}"
            declared = [one.findtext("name", "") for one in self._meta.iter("label") if one.findtext("parent") == label]
            try:
                Skeleton(names if len(names) >= len(declared) else declared, where).check(where, Notes())
                self._skeletons[label] = True
            except ThermdataError as error:
                self._skeletons[label] = False
                self._refusals.append(error)
                self._notes.add("Skeletons that aren't a person's were left out", label)
        return names if self._skeletons[label] else []


def _point(point: Element, name: str, group: str | None, source: str | None) -> Shape:
    x, y = map(float, point.attrib["points"].split(","))
    text = point.findtext("attribute[@name='score']") if len(point) else None
    score = float(text) if text else None
    auto = _is_auto(source, score) and point.get("source", source) in _UNEDITED
    return Shape(name, (x, y), group, point.get("occluded") == "1", score, auto=auto)


def _box(box: Element) -> list[float]:
    """The upright box around one that is turned about its centre."""
    left, top, right, bottom = (float(box.attrib[side]) for side in ("xtl", "ytl", "xbr", "ybr"))
    if not (angle := math.radians(float(box.get("rotation") or 0))):
        return [left, top, right, bottom]
    cos, sin, width, height = abs(math.cos(angle)), abs(math.sin(angle)), right - left, bottom - top
    wider, higher = (width * cos + height * sin - width) / 2, (width * sin + height * cos - height) / 2
    return [left - wider, top - higher, right + wider, bottom + higher]


def _is_auto(source: str | None, score: float | None) -> bool:
    """CVAT calls every uploaded shape `file`, so only its score shows that a model made it."""
    return source == "auto" or (source == "file" and score is not None)


def _drawing(image: ImageRef, drawn: list[Shape], split: Split | None) -> Drawing:
    return Drawing(image, drawn, bool(drawn) and all(shape.auto for shape in drawn), split, unconfirmed=True)
