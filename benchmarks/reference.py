"""Model-labelled references for the real clips, which have no labels of their own.

    THERMDATA_TEST_DATA=DIR python benchmarks/reference.py SHEET.jpg    # draws them, to be checked by eye

The pass uses the same weights as everything that is measured against it, with 9 searches of each frame, 22 large crops
of each person, and the neighbouring frames. So it shares the model's blind spots, and favours methods that resemble it.
Joints that it doubts are left unlabelled, and people whom it doubts are boxes alone, which scoring ignores.
"""

import os
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import thermdata
from thermdata.media import overlay
from thermdata.pose import People
from thermdata.propose import TTAPredictor, Yolo
from thermdata.propose.tta import Augmentations
from thermdata.store import Method
from thermdata.support.home import home
from thermdata.workflows.proposing.propose import propose_stretch

DATA = Path(os.environ["THERMDATA_TEST_DATA"])
WEIGHTS = DATA / "weights/yolo11n-pose.pt"
CLIPS = {path.stem: path for path in sorted(DATA.glob("data/thermal-video/*.mp4"))}
FRAMES = 36
"""Kept frames from the middle of each clip."""
EXPENSIVE = Augmentations(
    searches=[(1, 0), (1, 30), (1, -30), (1, 90), (1, -90), (1, 180), (0.6, 0), (1.5, 0), (2.2, 0)],
    refine=[(fill, sway) for fill in (0.4, 0.5, 0.6, 0.7, 0.8) for sway in (-6, 6)],
    crop=0.8,
)
SURE = 0.5


def stretch(project, clip):
    """The frames of a clip that have a reference. It is ingested if need be."""
    thermdata.ingest(project, [CLIPS[clip]])
    frames = [frame for frame in project.frames.find() if frame.recording == clip]
    return frames[max(len(frames) - FRAMES, 0) // 2 :][:FRAMES]


def reference(clip):
    """A label for each of those frames. It is worked out once, and kept in THERMDATA_HOME."""
    kept = home("references") / f"{clip}.pickle"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as scratch:
            project = thermdata.Project.create(scratch)
            frames, model = stretch(project, clip), project.models.register("reference", "reference", None)
            propose_stretch(project, TTAPredictor(Yolo(WEIGHTS), EXPENSIVE), model.id, frames, Method.THOROUGH)
            found = [project.proposals[project.frames[frame.id].proposal_id].predictions for frame in frames]
        kept.write_bytes(pickle.dumps([as_label(*pair) for pair in zip(frames, found, strict=True)]))
    return pickle.loads(kept.read_bytes())


def as_label(frame, found):
    sure = (found.confidence >= SURE) & (found.scores >= SURE)[:, None]
    flags = found.as_draft(frame.width, frame.height).visibility * sure * (sure.sum(axis=1) >= 5)[:, None]
    return People.of(found.boxes, found.joints, flags)


def main():
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        project = thermdata.Project.create(scratch)
        for clip in CLIPS:
            pairs = list(zip(stretch(project, clip), reference(clip), strict=True))
            pictures = (overlay.drawn(project.frames.path(frame.image), label) for frame, label in pairs[3::14][:2])
            rows += [np.asarray(picture) for picture in pictures]
    rows += [0 * rows[0]] * (-len(rows) % 4)
    Image.fromarray(np.vstack([np.hstack(rows[first : first + 4]) for first in range(0, len(rows), 4)])).save(
        sys.argv[1]
    )


if __name__ == "__main__":
    main()
