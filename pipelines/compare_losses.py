"""The method's first experiment on a project's own labels: five losses for YOLOv8n-Pose, with intervals.

    python pipelines/compare_losses.py --project thermdata-project [--quick]

Run it again after an interruption and it goes on from the last finished epoch.
"""

import argparse
import os
import sys

import thermdata

PUBLISHED = {
    "name": "losses",
    "losses": ["oks", "l1", "oks+l1", "l2", "oks+l2"],
    "models": ["yolov8n-pose.pt"],
    "augmentations": ["stock"],
    "batch": 40,
    "epochs": 100,
    "imgsz": 640,
    "seeds": 3,
}
QUICK = PUBLISHED | {"name": "losses-quick", "batch": 16, "epochs": 5, "imgsz": 320}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--project", default=os.environ.get("THERMDATA_PROJECT", "thermdata-project"))
    parser.add_argument("--quick", action="store_true", help="5 epochs at half the size, for a CPU")
    parser.add_argument("--model", dest="models", nargs=1, help="other weights to start from")
    for setting in ("epochs", "imgsz", "batch", "seeds"):
        parser.add_argument(f"--{setting}", type=int)
    parser.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster")
    options = parser.parse_args()

    changes = {name: value for name, value in vars(options).items() if name in PUBLISHED and value is not None}
    project, recipe = thermdata.Project.open(options.project), (QUICK if options.quick else PUBLISHED) | changes
    with thermdata.progress_bar() as progress:
        losses = thermdata.study(project, recipe, ray=options.ray, announce=print, progress=progress)
    print(losses)
    sys.exit(bool(losses.problems))


if __name__ == "__main__":
    try:
        main()
    except thermdata.ThermdataError as error:
        sys.exit(f"Error: {error}")
