"""People to CVAT's XML for images, with the labels that a task needs to take it."""

import json
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring
from xml.sax.saxutils import escape, quoteattr

from thermdata.formats.export import Files, image_path, shown_people
from thermdata.formats.labels import LabelledImage, Notes
from thermdata.formats.records import RECORD, write_record
from thermdata.pose import NO_TRACK, People
from thermdata.pose.skeleton import ABSENT, JOINTS, LIMBS, OCCLUDED

SKELETON, BOX, CROWD = "person", "person box", "crowd"
"""In CVAT a skeleton has no box of its own, so one is grouped with it."""
CHECKED = "checked"
"""The tag's checkbox, by which an annotator says that a proposal is right as it is."""
_LONGEST_PART = 4000
"""CVAT cuts an attribute's value at 4,096 characters."""

_LEFT_SIDE = [(4, 7), (8, 10), (13, 24), (20, 39), (24, 53), (8, 55), (10, 75), (11, 95)]
_FIGURE = [(50, 11), *((50 + side * x, y) for x, y in _LEFT_SIDE for side in (1, -1))]


def files(images: dict[str, LabelledImage], notes: Notes) -> Files:
    result: Files = {}
    lines = ['<?xml version="1.0" encoding="utf-8"?>', "<annotations>", "<version>1.1</version>", _meta(len(images))]
    # CVAT goes by an image's name, and by its id as a place in the sorted names where no frame has that name.
    paths = sorted((image_path(stem, image), stem) for stem, image in images.items())
    for number, (path, stem) in enumerate(paths):
        image = images[stem]
        result[path], people = image.path, shown_people(image)
        lines += [f'<image id="{number}" name={quoteattr(path)} width="{image.width}" height="{image.height}">']
        lines += [*_shapes(image, people), *_tags(write_record(image, people, stem)), "</image>"]
    xml = "\n".join([*lines, "</annotations>", ""])
    return result | {"annotations.xml": xml.encode(), "cvat-labels.json": json.dumps(_labels(), indent=1).encode()}


def _tags(record: dict[str, Any]) -> Iterator[str]:
    """The record, in numbered parts."""
    text = json.dumps(record, separators=(",", ":"))
    for part, start in enumerate(range(0, len(text), _LONGEST_PART)):
        # The closing bar keeps a space at the part's end from being trimmed.
        value = _attribute("record", escape(f"{part}|{text[start : start + _LONGEST_PART]}|"))
        yield f'  <tag label="{RECORD}" source="auto">{_attribute(CHECKED, "false")}{value}</tag>'


def _shapes(image: LabelledImage, people: People) -> Iterator[str]:
    guess = image.proposal
    flags, joints = (people.visibility * people.labelled).tolist(), people.joints.round(5).tolist()
    for row, (left, top, right, bottom) in enumerate(people.boxes.round(5).tolist()):
        source = f'source="{"auto" if guess else "manual"}"'
        common = f'{source} z_order="0" group_id="{row + 1}"'
        track = "" if people.tracks[row] == NO_TRACK else _attribute("track_id", people.tracks[row])
        place = f'xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}"'
        score = _attribute("score", guess.scores[row]) if guess else ""
        yield f'  <box label="{CROWD if people.crowd[row] else BOX}" {common} occluded="0" {place}>{track}{score}</box>'
        if any(flags[row]):
            yield f'  <skeleton label="{SKELETON}" {common}>'
            for joint, (flag, (x, y)) in enumerate(zip(flags[row], joints[row], strict=True)):
                state = f'outside="{flag == ABSENT:d}" occluded="{flag == OCCLUDED:d}"'
                score = _attribute("score", guess.confidence[row, joint]) if guess else ""
                yield f'    <points label="{JOINTS[joint]}" {source} {state} points="{x},{y}">{score}</points>'
            yield "  </skeleton>"


def _attribute(name: str, value: object) -> str:
    return f'<attribute name="{name}">{value}</attribute>'


def _labels() -> list[dict[str, Any]]:
    """As the Raw tab of CVAT's label editor takes them."""

    def label(name: str, kind: str, *attributes: str) -> dict[str, Any]:
        text = {"mutable": True, "input_type": "text", "default_value": "", "values": [""]}
        return {"name": name, "type": kind, "attributes": [{"name": one, **text} for one in attributes]}

    edges = (
        f'<line x1="{_FIGURE[a][0]}" y1="{_FIGURE[a][1]}" x2="{_FIGURE[b][0]}" y2="{_FIGURE[b][1]}" '
        f'data-type="edge" data-node-from="{a + 1}" data-node-to="{b + 1}"></line>'
        for a, b in LIMBS
    )
    nodes = (
        f'<circle r="0.75" cx="{x}" cy="{y}" data-type="element node" data-element-id="{number}" '
        f'data-node-id="{number}" data-label-name="{name}"></circle>'
        for number, (name, (x, y)) in enumerate(zip(JOINTS, _FIGURE, strict=True), 1)
    )
    joints = [label(name, "points", "score") for name in JOINTS]
    skeleton = label(SKELETON, "skeleton") | {"sublabels": joints, "svg": "".join([*edges, *nodes])}
    tag = label(RECORD, "tag", "record")
    checkbox = {
        "name": CHECKED,
        "mutable": True,
        "input_type": "checkbox",
        "default_value": "false",
        "values": ["false"],
    }
    tag["attributes"].insert(0, checkbox)
    return [skeleton, *(label(name, "rectangle", "track_id", "score") for name in (BOX, CROWD)), tag]


def _meta(images: int) -> str:
    def fill(element: Element, **texts: object) -> Element:
        for tag, text in texts.items():
            SubElement(element, tag).text = "\n".join(text) if isinstance(text, list) else str(text)
        return element

    meta = Element("meta")
    labels = SubElement(fill(SubElement(meta, "task"), name="thermdata", size=images, mode="annotation"), "labels")
    for label in _labels():
        for one in [label, *label.get("sublabels", ())]:
            plain = {key: one[key] for key in ("name", "type", "svg") if key in one}
            element = fill(SubElement(labels, "label"), **plain, **({} if one is label else {"parent": label["name"]}))
            attributes = SubElement(element, "attributes")
            for attribute in one["attributes"]:
                fill(SubElement(attributes, "attribute"), **attribute)
    return tostring(meta, "unicode")
