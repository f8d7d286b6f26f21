"""`thermdata import --model` and `thermdata score` on another model's predictions for 50,000 done frames.

    python benchmarks/import_model.py [--frames N] [--only results|openpose|mmpose|score]

The frames are blank and the people generated, two to a frame, since neither command looks at pixels for this.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.measuring import run_command
from harness import other_models as tools
from harness.projects import add_recording, predicted, standing
from thermdata.store import Action, Edit, Mode, Project
from thermdata.store.imported import ExportedImage


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=50_000)
    parser.add_argument("--only", nargs="+", default=["results", "openpose", "mmpose", "score"])
    options = parser.parse_args()
    people = standing(200, 450)
    found = predicted(people, 1.234567)
    with tempfile.TemporaryDirectory() as scratch:
        project = Project.create((folder := Path(scratch)) / "project")
        ids = add_recording(project, "clip", options.frames, split="test")
        with project.transaction():
            for frame_id in ids:
                label = {"people": people, "author": "generator", "mode": Mode.IMPORT}
                project.labels.save(Edit(frame_id=frame_id, action=Action.ACCEPT, base=None, **label))
        project.models.imported.note_export(ExportedImage(frame_id, "test", str(frame_id)) for frame_id in ids)
        by_index = dict.fromkeys(range(0, 5 * len(ids), 5), found)
        writers = {
            "results": lambda to: tools.results(to, dict.fromkeys(range(1, len(ids) + 1), found)),
            "openpose": lambda to: tools.openpose(to, by_index, "clip"),
            "mmpose": lambda to: tools.mmpose(to, by_index, "clip"),
        }
        for name in options.only:
            words = (
                ("import", writers[name](folder / name), "--model", name)
                if name in writers
                else ("score", "--weights", options.only[0])
            )
            seconds, megabytes = run_command(*words, "--project", project.folder)
            print(f"{name}: {seconds:.1f} s, {megabytes:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
