"""Train YOLOv8n-Pose from scratch on simulated clips, and score it on other simulated clips.

Fails if the OKS misses the target. With --starter, measures the sample's starter model, which has no target.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness.starter import ARCHITECTURE, FIRST_SEED, train_starter
from thermdata.pose import CONFIDENT
from thermdata.pose.oks import UNMATCHED, known_mean, match
from thermdata.pose.skeleton import BODY
from thermdata.propose import Yolo
from thermdata.simulate import STARTER_WEIGHTS, Clip

TARGET = 0.75
LONGER = {"clips": 500, "epochs": 10}
TEST_SEEDS = range(40)
EVERY = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starter", action="store_true", help="only score the model that thermdata ships")
    parser.add_argument("--folder", type=Path, help="keep the run here, or resume it")
    arguments = parser.parse_args()
    if arguments.starter:
        score(STARTER_WEIGHTS)
        return

    with tempfile.TemporaryDirectory() as scratch:
        wall, cpu = time.perf_counter(), time.process_time()
        trained = train_starter(arguments.folder or Path(scratch), **LONGER)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        details = trained.details
        print(f"Recipe    {ARCHITECTURE}, {details['settings']}")
        print(f"Data      {details['images']['train']} simulated frames from seeds {FIRST_SEED} and up")
        print(f"Time      {wall:.0f} s, {cpu:.0f} s of CPU, on {details['device']} in {details['precision']}")
        oks = score(trained.weights)
    if oks < TARGET:
        sys.exit(f"OKS is below the target of {TARGET}.")


def score(weights: Path) -> float:
    """Print and return the OKS over every person in the test clips, at full size, with a missed one as 0."""
    model = Yolo(weights)
    similarities, missed, proposed = [], 0, 0
    for clip in map(Clip, TEST_SEEDS):
        frames = [clip.frame(index) for index in range(0, len(clip), EVERY)]
        for frame, found in zip(frames, model.predict(frame.image for frame in frames), strict=True):
            partners, similarity = match(frame.people[frame.people.posed], found.joints)
            similarities.extend(similarity)
            missed += (partners == UNMATCHED).sum()
            proposed += len(found)
    joints = np.array(similarities)
    oks = float(known_mean(joints).mean())
    print(f"Test      {len(joints)} people in every {EVERY}th frame of seeds {TEST_SEEDS[0]} to {TEST_SEEDS[-1]}")
    print(f"Found     {missed} missed and {proposed - len(joints) + missed} false at confidence {CONFIDENT}")
    print(f"OKS       {oks:.3f}")
    print(f"Body OKS  {np.nanmean(known_mean(joints[:, BODY])):.3f}")
    return oks


if __name__ == "__main__":
    main()
