"""One round of active learning: retrain, score, adopt the run if it is better, propose again, select the next batch.

    python pipelines/active_round.py --project thermdata-project --count 100

Then correct the new queue in the editor, and run it again. After an interruption it goes on where it was.
"""

import argparse
import os
import sys

import thermdata


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--project", default=os.environ.get("THERMDATA_PROJECT", "thermdata-project"))
    parser.add_argument("--count", type=int, default=100, help="frames to queue")
    parser.add_argument("--loss")
    parser.add_argument("--model", help="weights or a run to start from (default: yolov8n-pose.pt)")
    for setting in ("epochs", "imgsz", "batch", "seed"):
        parser.add_argument(f"--{setting}", type=int)
    given = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}

    project = thermdata.Project.open(given.pop("project"))
    with thermdata.progress_bar() as progress:
        result = thermdata.active_round(project, **given, progress=progress)
    print(result)


if __name__ == "__main__":
    try:
        main()
    except thermdata.ThermdataError as error:
        sys.exit(f"Error: {error}")
