"""Retrain YOLOv8-Pose on a project's done frames with a chosen loss, and let the run propose the next round.

    python pipelines/retrain.py --project thermdata-project --loss oks+l1 --propose

Run it again after an interruption and it goes on from the last finished epoch.
"""

import argparse
import os
import sys

import thermdata


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--project", default=os.environ.get("THERMDATA_PROJECT", "thermdata-project"))
    parser.add_argument("--loss", default="oks+l1", help="oks, l1, l2, oks+l1, oks+l2, or a sum like 0.5*oks+0.5*l1")
    parser.add_argument("--model", help="weights or a run to start from (default: yolov8n-pose.pt)")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--imgsz", type=int)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unlabelled", action="store_true", help="learn from unlabelled frames too")
    parser.add_argument("--propose", action="store_true", help="propose with the new run afterwards")
    options = parser.parse_args()

    project = thermdata.Project.open(options.project)
    with thermdata.progress_bar() as progress:
        run = thermdata.retrain(
            project,
            loss=options.loss,
            model=options.model,
            epochs=options.epochs,
            imgsz=options.imgsz,
            batch=options.batch,
            seed=options.seed,
            unlabelled=options.unlabelled,
            progress=progress,
        )
        proposed = thermdata.propose_people(project, weights=run.name, progress=progress) if options.propose else ""
    print(run, proposed, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except thermdata.ThermdataError as error:
        sys.exit(f"Error: {error}")
