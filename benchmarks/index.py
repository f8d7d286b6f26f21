"""Index and score simulated frames, beside FiftyOne's add_samples and evaluate_detections on the same database.

Both get the same skeletons and boxes of labels and predictions, and a database that is running. Our time includes
starting FiftyOne to lay out the data set; the peer's leaves out importing it. Fails if a target is missed.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from thermdata.browse.index import Index
from thermdata.media import Tone
from thermdata.pose import People, Predictions
from thermdata.simulate import HEIGHT, WIDTH, Clip
from thermdata.store import Action, Edit, Project
from thermdata.support.progress import silent
from thermdata.workflows.browsing.database import Database, connected

TARGET_SPEED_UP = 10
TARGET_EDIT_SECONDS = 1
SIZE = np.array([WIDTH, HEIGHT])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=10_000)
    frames = parser.parse_args().frames

    with tempfile.TemporaryDirectory() as scratch:
        project = Project.create(scratch)
        pairs = fill(project, frames)
        with connected(project, silent) as database:
            index = database.index(project)
            start = time.perf_counter()
            assert index.catch_up() == frames
            ours = time.perf_counter() - start
            edit = statistics.median(time_edit(project, index, frame_id) for frame_id in range(1, 10))
            adding, evaluating = time_fiftyone(database, index.name, pairs)

    speed_up = (adding + evaluating) / ours
    print(f"Data       {frames:,} simulated frames with {sum(len(label) for label, _ in pairs):,} people")
    print(f"FiftyOne   {adding + evaluating:.1f} s: add_samples {adding:.1f} s, evaluate_detections {evaluating:.1f} s")
    print(f"thermdata  {ours:.1f} s, {speed_up:.1f} times faster (target {TARGET_SPEED_UP})")
    print(f"One edit   {edit * 1000:.0f} ms, the median of 9 (target {TARGET_EDIT_SECONDS} s)")
    sys.exit(speed_up < TARGET_SPEED_UP or edit > TARGET_EDIT_SECONDS)


def fill(project: Project, frames: int) -> list[tuple[People, Predictions]]:
    """The frames need no images, since neither side opens one."""
    random = np.random.default_rng(0)
    poses = [clip.frame(n).people for clip in map(Clip, range(4)) for n in range(0, len(clip), 12)]
    labels = [poses[n % len(poses)] for n in range(frames)]
    pairs = [(p, Predictions.of(p.boxes, p.joints + random.normal(0, 3, p.joints.shape), 0.9, 0.9)) for p in labels]
    with project.transaction():
        recording = project.recordings.add("simulated", kind="video", group=None, tone=Tone().to_json())
        source = project.recordings.add_source(recording.id, name="simulated.mp4", file="0.mp4")
        model = project.models.register("model.pt", "0", None)
        for n, (label, predictions) in enumerate(pairs):
            frame_id = project.frames.add(
                recording.id, source, index=n, timestamp=n / 25, size=(WIDTH, HEIGHT), image=f"{n:06}.jpg"
            )
            project.labels.save(Edit(frame_id=frame_id, people=label, action=Action.ACCEPT, author="a", base=None))
            project.scores.add_predictions(model.id, [(frame_id, predictions)])
        project.scores.set_report(model.id, {})
    return pairs


def time_edit(project: Project, index: Index, frame_id: int) -> float:
    head = project.labels.history(frame_id)[-1]
    project.labels.save(
        Edit(frame_id=frame_id, people=head.people[:1], action=Action.ACCEPT, author="a", base=head.key)
    )
    start = time.perf_counter()
    assert index.catch_up(thoroughly=False) == 1
    return time.perf_counter() - start


def time_fiftyone(database: Database, ours: str, pairs: list[tuple[People, Predictions]]) -> tuple[float, float]:
    os.environ.update(
        FIFTYONE_DATABASE_URI=database.uri,
        FIFTYONE_DATABASE_NAME=database.mongo.name,
        FIFTYONE_DO_NOT_TRACK="true",
        FIFTYONE_SHOW_PROGRESS_BARS="false",
    )
    import fiftyone as fo

    def fields(name: str, bodies: People | Predictions, **more: float) -> dict:
        points = (bodies.joints / SIZE).tolist()
        boxes = (np.hstack([bodies.boxes[:, :2], bodies.boxes[:, 2:] - bodies.boxes[:, :2]]) / [*SIZE, *SIZE]).tolist()
        return {
            name: fo.Keypoints(keypoints=[fo.Keypoint(label="person", points=own) for own in points]),
            f"{name}_boxes": fo.Detections(
                detections=[fo.Detection(label="person", bounding_box=box, **more) for box in boxes]
            ),
        }

    dataset = fo.Dataset()
    start = time.perf_counter()
    dataset.add_samples(
        fo.Sample(Path(f"{n:06}.jpg"), **fields("label", label), **fields("prediction", found, confidence=0.9))
        for n, (label, found) in enumerate(pairs)
    )
    added = time.perf_counter()
    dataset.evaluate_detections("prediction", gt_field="label", eval_key="eval")
    evaluated = time.perf_counter()
    dataset.delete()
    fo.delete_dataset(ours)
    return added - start, evaluated - added


if __name__ == "__main__":
    main()
