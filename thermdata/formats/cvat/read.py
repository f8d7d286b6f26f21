"""CVAT's XML to labelled images."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from thermdata.formats.drawings import Drawing, read_drawings, reading
from thermdata.formats.finder import key_of, without_suffix
from thermdata.formats.labels import LabelSet, Notes
from thermdata.formats.names import Skeleton, is_person, split_in
from thermdata.formats.search import ImageRef, Search
from thermdata.formats.shapes import Shape
from thermdata.pose import NO_TRACK
from thermdata.pose.skeleton import JOINT_COUNT, JOINTS
from thermdata.support.errors import ThermdataError


def is_cvat(path: Path) -> bool:
    with suppress(ParseError, DefusedXmlException, StopIteration, ValueError), path.open("rb") as file:
        return bool(next(iterparse(file, ["start"]))[1].tag == "annotations")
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
            for event, element in iterparse(file, ["start", "end"]):
                depth += 1 if event == "start" else -1
                if event == "start" or depth != 1:
                    continue
                if element.tag == "meta":
                    self._meta = element
                    continue
                if element.tag == "image":
                    images.append(self._image(element))
                elif element.tag == "track":
                    for frame, drawn in self._track(element):
                        frames[element.get("task_id", ""), frame] += drawn
                element.clear()
        if self._refusals and not any(self._skeletons.values()):
            raise self._refusals[0]
        return images + [self._frame(*place, frames[place]) for place in sorted(frames) if frames[place]]

    def _image(self, image: Element) -> Drawing:
        name, subset = image.attrib["name"], image.get("subset") or self._meta.findtext("*/subset") or ""
        key = without_suffix(key_of(name)) if "." in name else key_of(name)
        drawn = [one for number, shape in enumerate(image) for one in self._shapes(shape, shape, f"shape {number}")]
        size = int(image.attrib["width"]), int(image.attrib["height"])
        # A video that is exported as images has them named by their numbers.
        source = self._source(image.get("task_id", "")) if key[-1] == f"frame_{int(image.attrib['id']):06}" else None
        index = int(image.attrib["id"]) if source else None
        wanted = ImageRef(f"{name} ({self._path.name})", key_of(image.get("subset", "")) + key, size, source, index)
        return _drawing(wanted, drawn, subset, *key[-2:-1])

    def _frame(self, task_id: str, frame: int, drawn: list[Shape]) -> Drawing:
        task, source, name = self._task(task_id), self._source(task_id), f"frame_{frame:06}"
        size = [
            int(task.findtext(f"original_size/{side}") or self._meta.findtext(f"original_size/{side}") or 0)
            for side in ("width", "height")
        ]
        wanted = ImageRef(f"{name} of {source or self._path.name}", (name,), (size[0], size[1]), source, frame)
        return _drawing(wanted, drawn, task.findtext("subset") or "")

    def _task(self, task_id: str) -> Element:
        tasks = [*self._meta.iter("task"), *self._meta.iter("job")]
        return next((task for task in tasks if task_id in ("", task.findtext("id"))), self._meta)

    def _source(self, task_id: str) -> str | None:
        return self._task(task_id).findtext("source") or self._meta.findtext("source")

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
        name, auto = owner.attrib["label"], owner.get("source") == "auto"
        values = {one.get("name"): one.text or "" for one in shape.iterfind("attribute")}
        group = owner.get("group_id") if owner.get("group_id", "0") != "0" else None
        score = float(value) if (value := values.get("score") or shape.get("score")) else None
        track = int(values["track_id"]) if values.get("track_id", "").isdecimal() else NO_TRACK
        if shape.get("outside") == "1":
            return []
        if shape.tag == "box":
            box = [float(shape.attrib[side]) for side in ("xtl", "ytl", "xbr", "ybr")]
            return [Shape(name, box, group, score=score, track=track, auto=auto)]
        if shape.tag == "points" and ";" not in shape.attrib["points"]:
            return [_point(shape, name, group, auto)]
        if shape.tag != "skeleton":
            self._notes.add(
                "Shapes other than skeletons, single points and boxes were left out", f"{name} ({shape.tag})"
            )
            return []
        points = shape.findall("points")
        names = self._joint_names(name, [point.attrib["label"] for point in points])
        placed = [(point, joint) for point, joint in zip(points, names, strict=False) if point.get("outside") != "1"]
        return [_point(point, joint, group or own_group, auto) for point, joint in placed]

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


def _point(point: Element, name: str, group: str | None, auto: bool) -> Shape:
    x, y = map(float, point.attrib["points"].split(","))
    score = point.findtext("attribute[@name='score']") if len(point) else None
    return Shape(name, (x, y), group, point.get("occluded") == "1", float(score) if score else None, auto=auto)


def _drawing(image: ImageRef, drawn: list[Shape], *split_names: str) -> Drawing:
    return Drawing(image, drawn, bool(drawn) and all(shape.auto for shape in drawn), split_in(*split_names))
