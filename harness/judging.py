"""Judging proposals on the thermal reference, whose labels a vision-language model placed from the pictures alone.

The reference and its judge lie in THERMDATA_TEST_DATA, as data/thermal-reference and tools/judge.py. People are given
as {(source file's name, frame index): People or Predictions}.
"""

import os
import runpy
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from thermdata.curate.effort import DRAG_BELOW
from thermdata.media.changes import grey
from thermdata.pose import NO_TRACK, People, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import extents, iou, share_inside
from thermdata.pose.oks import keypoint_similarity
from thermdata.pose.skeleton import BODY, MIRROR, PARTS
from thermdata.propose.views import rgb
from thermdata.store import Origin, Provenance

DATA = Path(os.environ.get("THERMDATA_TEST_DATA", "THERMDATA_TEST_DATA is not set"))
WEIGHTS = DATA / "weights/yolo11n-pose.pt"
TUNING = ("0117_1620", "0112_1707", "0114_1551", "0115_1829", "0111_1803", "0118_1904", "1204_1139")
HELD_OUT = ("0114_1609", "0113_1714", "0111_1716", "1208_1717", "0112_1732", "0118_1913")
DENSE = {"0117_1620": range(150, 301, 5), "0114_1609": range(60, 206, 5)}
"""The runs in which every fifth frame is labelled."""
JITTER = 1.5
"""The simulated annotator's error on each axis, in pixels."""

_SAME_BOX = 0.4


def video(clip):
    return DATA / f"data/thermal-video/{clip}.mp4"


@cache
def reference():
    """The labels, with the regions to ignore as crowds."""
    return {key: _people(annotations) for key, annotations in _annotations().items()}


def frames_of(project):
    """The project's frames that the reference has labels for."""
    return {key: frame for frame in project.frames.find() if (key := (frame.source, frame.index)) in reference()}


def proposed(project):
    """The latest proposals on those frames."""
    proposals = {key: frame.proposal_id for key, frame in frames_of(project).items()}
    return {key: project.proposals[one].predictions for key, one in proposals.items() if one}


def judge(found, clips=None):
    """The judge's counts over the frames of `found`, or over those of some clips."""
    keys = [key for key in found if key in reference() and (clips is None or Path(key[0]).stem in clips)]
    by_clip = _tool()["judge"]({key: _annotations()[key] for key in keys}, {key: _coco(found[key]) for key in keys})
    return sum(by_clip.values(), Counter())


def report(name, found):
    for part, clips in {"tuning": TUNING, "held out": HELD_OUT}.items():
        if counts := judge(found, clips):
            print(f"{name:28} {part:9} {_tool()['summary'](counts)}", flush=True)


def yolo_predict(images, track=False, weights=WEIGHTS, **settings):
    """What Ultralytics' own `YOLO.predict`, or `YOLO.track`, finds in each image."""
    import thermdata.propose.ultralytics_setup  # noqa: F401, I001
    from ultralytics import YOLO

    model = YOLO(weights)
    for image in map(rgb, map(grey, images)):
        [found] = model.track(image, persist=True, **settings) if track else model.predict(image, **settings)
        boxes, joints = found.boxes.cpu(), found.keypoints.cpu()
        yield Predictions.of(
            boxes.xyxy, joints.xy, joints.conf, boxes.conf, tracks=NO_TRACK if boxes.id is None else boxes.id
        )


def corrected(key, view, random):
    """What a simulated annotator makes of the editor's view of a frame: the people, and their provenance.

    They drag each joint that the judge would count, add missed people, delete false ones, and set the flags.
    """
    truth, draft = reference()[key], view.people
    sure = np.array([one.get("sides_sure", True) for one in _annotations()[key]])[~truth.crowd]
    regions, truth = truth[truth.crowd], truth[~truth.crowd]
    partners = dict(zip(*assign(iou(truth.boxes[:, None], draft.boxes), _SAME_BOX), strict=True))
    ignored = share_inside(draft.boxes[:, None], regions.boxes).sum(axis=1) >= 0.5
    kept = [
        row for row in np.flatnonzero(ignored | (extents(draft.boxes).max(axis=1) < 45)) if row not in partners.values()
    ]
    people, provenance = [draft[kept]], [view.provenance[row] for row in kept]
    for row in range(len(truth)):
        right = truth[[row]]
        if row not in partners:
            joints = right.joints + random.normal(0, JITTER, right.joints.shape)
            people.append(People.of(right.boxes, joints, right.visibility))
            provenance.append(Provenance(Origin.MANUAL))
            continue
        person = draft[[partners[row]]]
        for limb in () if sure[row] else (list(PARTS["arms"]), list(PARTS["legs"])):
            other = truth[[row]]
            for values in (other.joints, other.visibility):
                values[0, limb] = values[0, np.take(MIRROR, limb)]
            if _off(other, person)[limb].sum() < _off(right, person)[limb].sum():
                right.joints[0, limb], right.visibility[0, limb] = other.joints[0, limb], other.visibility[0, limb]
        off, flagged = _off(right, person), right.labelled[0] & (right.visibility != person.visibility)[0]
        person.joints[0, off] = right.joints[0, off] + random.normal(0, JITTER, (off.sum(), 2))
        person.visibility[0, flagged] = right.visibility[0, flagged]
        if iou(person.boxes, right.boxes) < 0.7:
            person.boxes[:] = right.boxes
        people.append(person)
        provenance.append(
            view.provenance[partners[row]]._replace(touched=tuple(np.flatnonzero(off | flagged).tolist()))
        )
    return People.joined(people), provenance


def _off(truth, person):
    return (truth.labelled & BODY & (keypoint_similarity(truth.joints - person.joints, truth.areas) < DRAG_BELOW))[0]


@cache
def _tool():
    return runpy.run_path(str(DATA / "tools/judge.py"))


@cache
def _annotations():
    return _tool()["frames_of"]([DATA / "data/thermal-reference/reference.json"])


def _people(annotations):
    boxes = np.reshape([one["bbox"] for one in annotations], (-1, 2, 2)).cumsum(axis=1)
    joints = np.reshape([one.get("keypoints") or [0] * 51 for one in annotations], (-1, 17, 3))
    tracks, crowd = [one.get("track_id", NO_TRACK) for one in annotations], [one["iscrowd"] for one in annotations]
    return People.of(boxes, joints[..., :2], joints[..., 2], crowd=crowd, tracks=tracks)


def _coco(people):
    flags = people.visibility if isinstance(people, People) else np.full((len(people), 17), 2)
    return [
        {"bbox": [*box[:2], *extents(box)], "keypoints": np.c_[joints, own], "track_id": None if track < 0 else track}
        for box, joints, own, track in zip(people.boxes, people.joints, flags, people.tracks.tolist(), strict=True)
    ]
