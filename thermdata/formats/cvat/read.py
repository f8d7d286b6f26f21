"""CVAT's XML to labelled images."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse as guarded_iterparse

from thermdata.formats.cvat.tasks import Task, tasks_in
from thermdata.formats.cvat.write import BOX, CHECKED
from thermdata.formats.drawings import Drawing, read_drawings, reading, unreadable
from thermdata.formats.finder import key_of, without_suffix
from thermdata.formats.labels import MAYBE_UNSEEN, LabelSet, Notes, Split, name_in_video
from thermdata.formats.names import Skeleton, is_person, split_in
from thermdata.formats.records import RECORD, Record, read_record
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.shapes import Shape
from thermdata.formats.text import MALFORMED, number, stated_size
from thermdata.pose import NO_TRACK
from thermdata.pose.skeleton import JOINT_COUNT, JOINTS
from thermdata.support.errors import ThermdataError

_NUMBERED = re.compile(r"frame_(\d{6,})(\.\w+)?")
_UNEDITED = "auto", "file"

_Place = tuple[str, int]
"""A task's id and a frame's number."""


@dataclass
class _Drawn:
    """What is on one image or frame."""

    shapes: list[Shape] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def is_cvat(path: Path) -> bool:
    with suppress(ParseError, DefusedXmlException, StopIteration, *MALFORMED), path.open("rb") as file:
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
        images: list[tuple[dict[str, str], Drawing]] = []
        frames, depth = defaultdict[_Place, _Drawn](_Drawn), 0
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
                if element.tag == "image" and not key_of(element.get("name", "")):
                    self._notes.leave_out(f"Image number {len(images) + 1} in {self._path.name} lacks its name.")
                elif element.tag == "image":
                    images.append((dict(element.attrib), self._image(element)))
                elif element.tag == "track":
                    self._track(element, frames)
                element.clear()
        if self._refusals and not any(self._skeletons.values()):
            raise self._refusals[0]
        places = sorted(place for place, drawn in frames.items() if drawn.shapes or drawn.doubts)
        return [*self._placed(images, {place: frames[place] for place in places})]

    def _placed(self, images: list[tuple[dict[str, str], Drawing]], frames: dict[_Place, _Drawn]) -> Iterator[Drawing]:
        """With the frames of videos traced to their source. One that is exported as images has them named by number."""
        numbered = {
            row: (image.get("task_id", ""), int(match[1]))
            for row, (image, drawing) in enumerate(images)
            if (match := _NUMBERED.fullmatch(image["name"])) and not drawing.origins
        }
        videos = {task.findtext("id") for task in self._meta.iter("task") if task.findtext("source")}
        tasks = tasks_in(self._meta, [*frames, *(place for place in numbered.values() if place[0] in videos)])
        for row, (attributes, drawing) in enumerate(images):
            name, of_video = attributes["name"], False
            if row in numbered and (task := tasks.get(numbered[row][0]) or tasks.get("")) and task.source:
                index, of_video = numbered[row][1] - task.offset, True
                name = name_in_video(task.source, index)
                image = drawing.image._replace(name=name, source=task.source, frame_index=index)
                drawing = replace(drawing, image=image)
            if drawing.shapes is None:
                self._notes.add(MAYBE_UNSEEN, name)
            # Most frames of a video have no label, and aren't wanted in the project.
            if drawing.shapes is not None or not of_video:
                yield drawing
        for (task_id, frame), drawn in frames.items():
            yield self._frame(tasks.get("") or tasks[task_id], frame, drawn, in_project=bool(task_id))

    def _image(self, image: Element) -> Drawing:
        name, subset = image.attrib["name"], image.get("subset") or self._meta.findtext("*/subset") or ""
        key = without_suffix(key_of(name)) if "." in name else key_of(name)
        tags = [tag for tag in image.iterfind("tag") if tag.get("label") == RECORD]
        shapes, drawn = [(place, shape) for place, shape in enumerate(image) if shape not in tags], _Drawn()
        for place, shape in shapes:
            drawn.shapes += self._shapes(shape, shape, f"shape {place}", drawn.doubts)
        size, record = stated_size(image.get("width"), image.get("height")), self._record(tags, name, key[-1])
        where = f"{name} ({self._path.name})", key_of(image.get("subset", "")) + key
        wanted = ImageRef(*where, size, record.source, record.frame_index, record.group)
        split = split_in(subset, *key[-2:-1])
        if record.origins:
            checked = any(tag.findtext(f"attribute[@name='{CHECKED}']", "").lower() == "true" for tag in tags)
            # An edit makes a shape manual. So does the import of a whole data set, which shows in the tag too.
            edited = tags[0].get("source") in _UNEDITED and any(
                part.get("source") in ("manual", "semi-auto") for _, shape in shapes for part in shape.iter()
            )
            return Drawing(wanted, drawn.shapes, False, split, record.origins, not (checked or edited), drawn.doubts)
        if not shapes and not self._is_from_first_release:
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
            content = json.loads("".join(parts[str(part)] for part in range(len(parts))))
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

    def _frame(self, task: Task, frame: int, drawn: _Drawn, *, in_project: bool) -> Drawing:
        if task.of_images:
            raise ThermdataError(
                f"{self._path} has the labels of images in CVAT's format for video, which doesn't name the images. "
                "Export it as CVAT for images."
            )
        stem, index = f"frame_{frame:06}", frame - task.offset
        key = (*key_of(task.subset or "default"), stem) if in_project else (stem,)
        name = name_in_video(task.source, index) if task.source else name_in_video(self._path.name, frame)
        return _drawing(ImageRef(name, key, task.size, task.source, index), drawn, split_in(task.subset))

    def _track(self, track: Element, frames: dict[_Place, _Drawn]) -> None:
        """Add its shapes to their frames."""
        joints, name = defaultdict(list), track.get("id", "")
        for own in track.iterfind("track"):  # Older releases give each point of a skeleton a track.
            for point in own:
                point.set("label", own.get("label", ""))
                joints[point.get("frame")].append(point)
        identity = int(name) if name.isdecimal() and len(name) < 19 else NO_TRACK
        for shape in track:
            if shape.tag in ("track", "attribute"):
                continue
            if not (frame := shape.get("frame", "")).isdecimal() or len(frame) > 18:
                self._notes.leave_out(f"A shape of track {name} in {self._path.name} lacks its frame's number.")
                continue
            shape.extend(joints[frame])
            drawn = frames[track.get("task_id", ""), int(frame)]
            shapes = self._shapes(shape, track, f"track {name or len(drawn.shapes)}", drawn.doubts)
            if shapes and shape.get("keyframe") == "0":
                self._notes.add("Shapes that CVAT interpolated between keyframes were read as labels too")
            drawn.shapes += (one._replace(track=identity) for one in shapes)

    def _shapes(self, shape: Element, owner: Element, own_group: str, doubts: list[str]) -> list[Shape]:
        """`owner` has the label and the group: the shape itself, or its track."""
        if shape.get("outside") == "1":
            return []
        try:
            name, source = owner.attrib["label"], owner.get("source")
            group = owner.get("group_id") if owner.get("group_id", "0") != "0" else None
            if shape.tag == "box":
                values = {one.get("name"): one.text or "" for one in shape.iterfind("attribute")}
                score = number(value, "score") if (value := values.get("score") or shape.get("score")) else None
                track = int(values["track_id"]) if values.get("track_id", "").isdecimal() else NO_TRACK
                return [Shape(name, _box(shape), group, score=score, track=track, auto=_is_auto(source, score))]
            if shape.tag == "points" and ";" not in shape.get("points", ""):
                return [_point(shape, name, group, source)]
            if shape.tag != "skeleton":
                self._notes.add(
                    "Shapes other than skeletons, single points and boxes were left out", f"{name} ({shape.tag})"
                )
                return []
            points = shape.findall("points")
            names = self._joint_names(name, [point.attrib["label"] for point in points])
        except MALFORMED as error:
            doubts.append(unreadable(owner.get("label"), error))
            return []
        placed = []
        for point, joint in zip(points, names, strict=False):
            try:
                if point.get("outside") != "1":
                    placed.append(_point(point, joint, group or own_group, source))
            except MALFORMED as error:
                doubts.append(unreadable(joint, error))
        return placed

    def _joint_names(self, label: str, names: list[str]) -> list[str]:
        """Empty if the skeleton isn't a person's."""
        if is_person(label) and set(names) == {str(joint + 1) for joint in range(JOINT_COUNT)}:
            self._notes.add("The joints are numbered, not named, so they were taken to be COCO's 17 in COCO's order")
            names = [JOINTS[int(name) - 1] for name in names]
        if label not in self._skeletons:
            where = f"{self._path}, skeleton {label!r}"
            declared = [one.findtext("name", "") for one in self._meta.iter("label") if one.findtext("parent") == label]
            try:
                # A joint that comes twice is a fault of that frame, not of the skeleton.
                own = list(dict.fromkeys(names))
                Skeleton(own if len(own) >= len(declared) else declared, where).check(where, Notes())
                self._skeletons[label] = True
            except ThermdataError as error:
                self._skeletons[label] = False
                self._refusals.append(error)
                self._notes.add("Skeletons that aren't a person's were left out", label)
        return names if self._skeletons[label] else []


def _point(point: Element, name: str, group: str | None, source: str | None) -> Shape:
    x, _, y = point.get("points", "").partition(",")
    text = point.findtext("attribute[@name='score']") if len(point) else None
    score = number(text, "score") if text else None
    auto = _is_auto(source, score) and point.get("source", source) in _UNEDITED
    return Shape(name, (number(x, "x"), number(y, "y")), group, point.get("occluded") == "1", score, auto=auto)


def _box(box: Element) -> list[float]:
    """The upright box around one that is turned about its centre."""
    left, top, right, bottom = (number(box.get(side), side) for side in ("xtl", "ytl", "xbr", "ybr"))
    if not (angle := math.radians(number(box.get("rotation") or 0, "rotation"))):
        return [left, top, right, bottom]
    cos, sin, width, height = abs(math.cos(angle)), abs(math.sin(angle)), right - left, bottom - top
    wider, higher = (width * cos + height * sin - width) / 2, (width * sin + height * cos - height) / 2
    return [left - wider, top - higher, right + wider, bottom + higher]


def _is_auto(source: str | None, score: float | None) -> bool:
    """CVAT calls every uploaded shape `file`, so only its score shows that a model made it."""
    return source == "auto" or (source == "file" and score is not None)


def _drawing(image: ImageRef, drawn: _Drawn, split: Split | None) -> Drawing:
    by_model = bool(drawn.shapes) and all(shape.auto for shape in drawn.shapes)
    return Drawing(image, drawn.shapes, by_model, split, unconfirmed=True, doubts=drawn.doubts)
