"""Starting runs and studies, and what came of them."""

from thermdata.web import served
from thermdata.web.pages.train import runs, studies
from thermdata.web.widgets import first_do, heading, open_tab
from thermdata.workflows.upkeep.status import status


def show() -> None:
    project = served.project()
    heading(
        "Train", "Retrain YOLOv8-Pose on the done frames with the loss you choose. You can go on labelling meanwhile."
    )
    done = {split: counts["labelled"] for split, counts in status(project).splits.items()}
    if not done.get("train") and not any("snapshot" in run.record for run in project.runs.all()):
        first_do(
            "No frame of the train split is done yet, so there is nothing to train on.", "Correct frames", "annotate"
        )
        return
    data = (
        f"{done.get('train', 0):,} to learn from, {done.get('val', 0):,} to choose the checkpoint on, "
        f"{done.get('test', 0):,} to test it on."
    )
    tabs = {"Runs": runs, "Studies": studies}
    tabs[open_tab(tabs)].show(project, f"Done frames: {data}")
