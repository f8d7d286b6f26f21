"""What CVAT does with one of our exports, after its `load_anno`, `match_dm_item` and `dump_as_cvat_annotation`."""

import json
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, parse, tostring


def upload(export, *, frames=None, source="file"):
    """A task's annotations after the export's XML is uploaded to it.

    `frames` are the task's names for its images; by default those that a zip of the `images` folder gives.
    """
    images = (path.relative_to(export).as_posix() for path in (export / "images").rglob("*.*"))
    frames, uploaded = sorted(frames or images), parse(export / "annotations.xml").getroot()
    labels = json.loads((export / "cvat-labels.json").read_text())
    declared = {
        one["name"]: {attribute["name"] for attribute in one["attributes"]}
        for label in labels
        for one in (label, *label.get("sublabels", ()))
    }
    task = Element("annotations")
    task.append(uploaded.find("meta"))
    placed = [SubElement(task, "image", id=str(number), name=name) for number, name in enumerate(frames)]
    for image in uploaded.iter("image"):
        frame = placed[frames.index(name) if (name := image.get("name")) in frames else int(image.get("id"))]
        frame.attrib |= {"width": image.get("width"), "height": image.get("height")}
        frame.extend(image)
    for shape in (part for frame in placed for part in frame.iter() if part.get("label")):
        shape.set("source", source)
        for attribute in shape.iterfind("attribute"):
            assert attribute.get("name") in declared[shape.get("label")]
            attribute.text = attribute.text[:4096]
        for name in {"xtl", "ytl", "xbr", "ybr", "points"} & shape.attrib.keys():
            shape.set(name, ",".join(f"{float(value):.2f}" for value in shape.get(name).split(",")))
    return task


def download(task, folder: Path):
    folder.mkdir(exist_ok=True)
    (folder / "annotations.xml").write_bytes(tostring(task))
    return folder


def drag(point, by=5):
    x, y = map(float, point.get("points").split(","))
    point.attrib |= {"points": f"{x + by:.2f},{y:.2f}", "source": "manual"}
