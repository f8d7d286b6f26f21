"""People to Label Studio's tasks, with the labelling config that shows them."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from thermdata.formats.export import Files, image_path, shown_people
from thermdata.formats.labels import LabelledImage, Notes
from thermdata.formats.records import RECORD, write_record
from thermdata.pose import NO_TRACK, People
from thermdata.pose.skeleton import JOINTS, OCCLUDED

_COLOURS = {"left": "#4da3ff", "right": "#ff6fb5", "nose": "#ffd400"}
_POINTS = "\n".join(
    f'    <Label value="{name}" model_index="{index}" background="{_COLOURS[name.split("_")[0]]}"/>'
    for index, name in enumerate(JOINTS)
)
CONFIG = f"""<View>
  <Image name="image" value="$image" zoom="true"/>
  <RectangleLabels name="box" toName="image">
    <Label value="person"/>
    <Label value="crowd"/>
  </RectangleLabels>
  <KeyPointLabels name="keypoints" toName="image">
{_POINTS}
  </KeyPointLabels>
  <Choices name="visibility" toName="image" perRegion="true">
    <Choice value="occluded"/>
  </Choices>
</View>
"""


def files(images: dict[str, LabelledImage], notes: Notes) -> Files:
    """Images are named for Label Studio's local storage, with the export's folder as its root."""
    result: Files = {}
    tasks = []
    for stem, image in images.items():
        path = image_path(stem, image)
        result[path] = image.path
        about = {name: getattr(image, name) for name in ("source", "frame_index", "group", "split")}
        people = shown_people(image)
        task = {
            "data": {"image": f"/data/local-files/?d={quote(path)}", **about, RECORD: write_record(image, people)},
            "predictions" if image.people is None else "annotations": [{"result": list(_results(image, people))}],
        }
        tasks.append(json.dumps(task, separators=(",", ":"), check_circular=False))
        if (people.tracks != NO_TRACK).any():
            notes.add("Label Studio's image tasks have no place for tracks; COCO keeps them")
    return result | {"tasks.json": ("[" + ",\n".join(tasks) + "]").encode(), "label-config.xml": CONFIG.encode()}


def _results(image: LabelledImage, people: People) -> Iterator[dict[str, Any]]:
    guess, scale = image.proposal, (100 / image.width, 100 / image.height)
    common = {"to_name": "image", "original_width": image.width, "original_height": image.height}
    flags, joints = (people.visibility * people.labelled).tolist(), (people.joints * scale).round(7).tolist()
    for row, (left, top, right, bottom) in enumerate((people.boxes * (scale * 2)).round(7).tolist()):
        place = {"x": left, "y": top, "width": right - left, "height": bottom - top, "rotation": 0}
        value = place | {"rectanglelabels": ["crowd" if people.crowd[row] else "person"]}
        score = {"score": float(guess.scores[row])} if guess else {}
        yield {"id": f"p{row}", "from_name": "box", "type": "rectanglelabels", "value": value, **common, **score}
        for joint, (flag, (x, y)) in enumerate(zip(flags[row], joints[row], strict=True)):
            region, place = {"id": f"p{row}k{joint}", "parentID": f"p{row}", **common}, {"x": x, "y": y, "width": 0.5}
            score = {"score": float(guess.confidence[row, joint])} if guess else {}
            if flag:
                value = place | {"keypointlabels": [JOINTS[joint]]}
                yield {"from_name": "keypoints", "type": "keypointlabels", "value": value, **region, **score}
            if flag == OCCLUDED:
                value = place | {"choices": ["occluded"]}
                yield {"from_name": "visibility", "type": "choices", "value": value, **region}
