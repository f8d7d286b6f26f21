"""The method's second experiment on a project's own labels: five sizes of YOLOv8-Pose, for accuracy against speed.

    python pipelines/compare_models.py --project thermdata-project [--quick]

Run it again after an interruption and it goes on from the last finished epoch.
"""

import argparse
import os
import sys

import thermdata

PUBLISHED = {
    "name": "sizes",
    "losses": ["oks"],
    "models": [f"yolov8{size}-pose.pt" for size in "nsmlx"],
    "batch": [40, 24, 12, 10, 8],
    "augmentations": ["stock"],
    "epochs": 600,
    "imgsz": 640,
    "seeds": 3,
}
QUICK = PUBLISHED | {"name": "sizes-quick", "batch": 8, "epochs": 2, "imgsz": 256}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--project", default=os.environ.get("THERMDATA_PROJECT", "thermdata-project"))
    parser.add_argument("--quick", action="store_true", help="2 epochs on small images, for a CPU")
    parser.add_argument("--models", nargs="+", help="other weights to start from; without --quick, give --batch too")
    for setting in ("epochs", "imgsz", "batch", "seeds"):
        parser.add_argument(f"--{setting}", type=int)
    parser.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster")
    options = parser.parse_args()

    recipe = dict(QUICK if options.quick else PUBLISHED)
    recipe.update((name, value) for name, value in vars(options).items() if name in recipe and value is not None)
    with thermdata.progress_bar() as progress:
        project = thermdata.Project.open(options.project)
        sizes = thermdata.study(project, recipe, ray=options.ray, announce=print, progress=progress)
    print(sizes)
    sys.exit(bool(sizes.problems))


if __name__ == "__main__":
    try:
        main()
    except thermdata.ThermdataError as error:
        sys.exit(f"Error: {error}")
