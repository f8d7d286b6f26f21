"""How many corrections proposals need, beside plain `YOLO.predict` with the same weights.

    THERMDATA_TEST_DATA=DIR python benchmarks/drags.py [--only simulated real stills turned] [--tuning]

A drag is a labelled joint whose proposed position has KS < 0.85; every joint of a missed person counts. A false person
is one to delete. People with fewer than 5 labelled joints aren't counted.

In video, a simulated annotator goes through a real project frame by frame. They put each such joint in its place,
leave the others, delete false people, set the flags, and accept; the editor's carry-over then runs. Simulated clips
have exact labels. Real clips have the model-labelled references of benchmarks/reference.py. The settings were tuned
on the clips of --tuning, and are reported on others. The stills are COCO's photos in grey, with its crowd workers'
labels; the crops' sizes were chosen on these same photos.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import thermdata
from benchmarks.reference import CLIPS, DATA, WEIGHTS, reference, stretch
from harness.projects import label
from thermdata.curate.effort import DRAG_BELOW
from thermdata.curate.scores import score_frame
from thermdata.formats import read_labels
from thermdata.media import load_image
from thermdata.media.changes import grey
from thermdata.pose import People, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import iou
from thermdata.pose.oks import UNMATCHED
from thermdata.propose import TTAPredictor, Yolo, ultralytics_setup  # noqa: F401
from thermdata.simulate import Clip
from thermdata.store import Method
from thermdata.workflows.labelling.annotate import open_frame
from thermdata.workflows.proposing.carry import carry_over
from thermdata.workflows.proposing.propose import propose_stretch

PEER = "YOLO.predict"
TUNING = {"simulated": range(100, 108), "real": ["0111_1803", "0115_1829", "1230_1202", "0118_1904", "1208_1654"]}
REPORTED = {"simulated": range(200, 210), "real": [clip for clip in CLIPS if clip not in TUNING["real"]]}
SECONDS = 8


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=["simulated", "real", "stills", "turned"])
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    clips, tta = TUNING if options.tuning else REPORTED, TTAPredictor(Yolo(WEIGHTS))
    for kind in options.only:
        if kind == "turned":
            turned(tta, clips["real"])
            continue
        totals = stills(tta) if kind == "stills" else video(tta, kind, clips[kind])
        print(f"\n{kind}: {totals[PEER]['people']} people")
        for way, total in totals.items():
            print(
                f"  {way:26} {total['drags'] / total['people']:5.2f} drags a person "
                f"({total['drags'] / totals[PEER]['drags']:.2f}×), {total['missed']} missed, {total['false']} false"
            )


def work(truth, proposed):
    score, counted = score_frame(truth, proposed), truth.labelled.sum(axis=1) >= 5
    drags, missed = (score.similarity[counted] < DRAG_BELOW).sum(), score.missed[counted].sum()
    return {"people": counted.sum(), "drags": drags, "missed": missed, "false": score.false.sum()}


def corrected(truth, draft):
    """What the annotator accepts."""
    score = score_frame(truth, Predictions.of(draft.boxes, draft.joints))
    people = truth[np.arange(len(truth))]
    for row in np.flatnonzero(score.partners != UNMATCHED):
        left = ~(score.similarity[row] < DRAG_BELOW)
        people.joints[row, left] = draft.joints[score.partners[row], left]
        if iou(truth.boxes[row], draft.boxes[score.partners[row]]) > 0.8:
            people.boxes[row] = draft.boxes[score.partners[row]]
    return People.of(people.boxes, people.joints, people.visibility)


def yolo_predict(images):
    from ultralytics import YOLO

    model = YOLO(WEIGHTS)
    for image in images:
        [found] = model.predict(cv2.cvtColor(grey(image), cv2.COLOR_GRAY2BGR), verbose=False)
        yield Predictions.of(found.boxes.xyxy, found.keypoints.xy, found.keypoints.conf, found.boxes.conf)


def footage(project, kind, clip):
    """A clip's frames in the project, none of them blind, and their labels."""
    if kind == "real":
        frames, truths = stretch(project, clip), reference(clip)
    else:
        simulated, path = Clip(clip, SECONDS), project.folder / f"simulated-{clip}.mp4"
        simulated.write(path)
        thermdata.ingest(project, [path])
        frames = list(project.frames.find())
        truths = [simulated.frame(frame.index).people for frame in frames]
    project.frames.set_splits([frame.id for frame in frames], "train")
    return frames, truths


def video(tta, kind, clips):
    totals = defaultdict(Counter)
    for clip in clips:
        with tempfile.TemporaryDirectory() as scratch:
            project = thermdata.Project.create(scratch)
            frames, truths = footage(project, kind, clip)
            ways = {PEER: list(yolo_predict(load_image(project.frames.path(frame.image)) for frame in frames))}
            for method in (Method.FAST, Method.THOROUGH):
                model = project.models.register(method, method, None)
                propose_stretch(project, tta, model.id, frames, method)
                ways[method] = [project.proposals[project.frames[f.id].proposal_id].predictions for f in frames]
            ways["thorough with carry-over"] = list(annotate(project, frames, truths))
        for way, proposals in ways.items():
            for truth, proposed in zip(truths, proposals, strict=True):
                totals[way].update(work(truth, proposed))
    return totals


def annotate(project, frames, truths):
    """What the editor shows at each frame."""
    for frame, truth in zip(frames, truths, strict=True):
        view = open_frame(project, frame.id, annotator="simulated")
        yield view.proposal.predictions
        label(project, frame.id, corrected(truth, view.people), author="simulated")
        next(carry_over(project, frame.id), None)


def stills(tta):
    totals, photos = defaultdict(Counter), read_labels(DATA / "data/coco-people").images
    images = [grey(load_image(photo.path)) for photo in photos]
    for way, found in {PEER: yolo_predict(images), Method.THOROUGH: map(tta.people, images)}.items():
        for photo, proposed in zip(photos, found, strict=True):
            totals[way].update(work(photo.people, proposed))
    return totals


def turned(tta, clips):
    """Of the people found upright, how many are found in the same place once the frame is turned."""
    with tempfile.TemporaryDirectory() as scratch:
        project = thermdata.Project.create(scratch)
        thermdata.ingest(project, [CLIPS[clip] for clip in clips], every=50)
        images = [load_image(project.frames.path(frame.image)) for frame in project.frames.find()]
    upright = {PEER: list(yolo_predict(images)), Method.THOROUGH: list(map(tta.people, images))}
    print(f"\nturned by 90° each way: {len(images)} real frames")
    for way, find in {PEER: yolo_predict, Method.THOROUGH: lambda some: map(tta.people, some)}.items():
        again = Counter()
        for quarters in (1, 3):
            seen = find(np.ascontiguousarray(np.rot90(image, quarters)) for image in images)
            for row, (image, found) in enumerate(zip(images, seen, strict=True)):
                height, width = image.shape[:2]
                left, top, right, bottom = found.boxes.T
                back = (width - bottom, left, width - top, right), (top, height - right, bottom, height - left)
                boxes = np.column_stack(back[quarters // 2])
                again.update(
                    {by: len(assign(iou(own[row].boxes[:, None], boxes), 0.5)[0]) for by, own in upright.items()}
                )
        for by, own in upright.items():
            people = 2 * sum(map(len, own))
            print(f"  {way:14} finds {again[by] / people:.1%} of the {people // 2} people that {by} finds upright")


if __name__ == "__main__":
    main()
