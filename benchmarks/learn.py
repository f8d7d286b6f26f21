"""What `thermdata learn` makes of the proposals on real thermal video, and how long it takes.

    THERMDATA_TEST_DATA=FOLDER python benchmarks/learn.py [ROW ...] [--part tuning|held-out] [--keep FOLDER]

none    no labels, in a project of all 13 clips of the reference
eight   8 labelled frames of a dense run, judged between them, in a new project of that clip
later   the same 8 frames, added to the project of `none`
others  the labels of about 90 frames of other clips, added to the project of `none`

Each row runs `thermdata learn` and `thermdata propose`, and judges the drafts that the editor would show beside
`YOLO.predict` with the same weights. No constant of the product was chosen on the held-out clips.
"""

import argparse
import json
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from measuring import run_command

import thermdata
from harness import judging
from thermdata.media import load_image

PARTS = {"tuning": judging.TUNING, "held-out": judging.HELD_OUT}
ROWS = ("none", "eight", "later", "others")
_LINE = "{:8}{:10}{:>8}{:>16}{:>14}{:>22}{:>22}{:>9}{:>8}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--part", choices=PARTS)
    parser.add_argument("--keep", type=Path, help="Keep the projects here, and reuse that of `none` if it is there.")
    options = parser.parse_args()
    if set(options.rows) - set(ROWS):
        parser.error(f"A row is one of {', '.join(ROWS)}.")
    parts = [options.part] if options.part else list(PARTS)
    heads = "found (YOLO)", "false (YOLO)", "joints off (× YOLO)", "hidden (visible)", "seconds", "CPU s"
    print(_LINE.format("row", "clips", "labels", *heads))
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(options.keep or Path(temporary))
        for row in options.rows or ROWS:
            for part in parts:
                getattr(bench, row)(part)


class Bench:
    def __init__(self, folder):
        self._folder, self._times = folder, {}
        os.environ["THERMDATA_HOME"] = str(folder / "home")

    def none(self, part):
        self._report("none", part, self._unlabelled(), _keys(PARTS[part]), 0)

    def eight(self, part):
        clip, labelled, between = _dense(part)
        project = self._ingested(f"eight-{part}", [clip])
        self._report("eight", part, self._learnt(project, labelled), between, len(labelled))

    def later(self, part):
        _, labelled, between = _dense(part)
        self._report("later", part, self._learnt(self._copy(f"later-{part}"), labelled), between, len(labelled))

    def others(self, part):
        judged = _keys(set(PARTS[part]) - set(judging.DENSE))
        labelled = [key for key in judging.reference() if key not in judged]
        self._report("others", part, self._learnt(self._copy(f"others-{part}"), labelled), judged, len(labelled))

    def _unlabelled(self):
        if thermdata.Project.exists(folder := self._folder / "none"):
            return thermdata.Project.open(folder)
        return self._learnt(self._ingested("none", judging.TUNING + judging.HELD_OUT), [])

    def _ingested(self, name, clips):
        shutil.rmtree(self._folder / name, ignore_errors=True)
        run_command("ingest", *map(judging.video, clips), "--project", self._folder / name)
        return thermdata.Project.open(self._folder / name)

    def _copy(self, name):
        shutil.rmtree(self._folder / name, ignore_errors=True)
        return thermdata.Project.open(thermdata.backup(self._unlabelled(), self._folder / name).folder)

    def _learnt(self, project, labelled):
        if labelled:
            run_command("import", _labels(labelled, self._folder / "labels.json"), "--project", project.folder)
        before = sum(os.times()[2:4])
        seconds, _ = run_command("learn", "--weights", judging.WEIGHTS, "--project", project.folder)
        self._times[project.folder] = f"{seconds:.0f}", f"{sum(os.times()[2:4]) - before:.0f}"
        run_command("propose", "--project", project.folder)
        return project

    def _report(self, row, part, project, keys, labels):
        frames = judging.frames_of(project)
        ours = judging.judge({key: project.proposals[frames[key].proposal_id].draft(frames[key]) for key in keys})
        yolo = judging.judge({key: _yolo(project.frames.path(frames[key].image)) for key in keys})
        cells = (
            f"{ours['found'] / ours['people']:.0%} ({yolo['found'] / yolo['people']:.0%})",
            f"{ours['false'] / ours['frames']:.2f} ({yolo['false'] / yolo['frames']:.2f})",
            f"{ours['drags'] / ours['joints']:.1%} ({ours['drags'] / yolo['drags']:.2f}×)",
            f"{ours['hidden flagged'] / ours['hidden']:.0%} ({ours['visible flagged'] / ours['visible']:.1%})",
        )
        print(_LINE.format(row, part, labels, *cells, *self._times.get(project.folder, "––")), flush=True)


def _keys(clips):
    return [key for key in judging.reference() if Path(key[0]).stem in clips]


def _dense(part):
    """The part's dense run, 8 evenly spaced frames of it, and those between them."""
    [clip] = set(PARTS[part]) & set(judging.DENSE)
    run = [(f"{clip}.mp4", index) for index in judging.DENSE[clip]]
    labelled = [run[place] for place in np.linspace(0, len(run) - 1, 8).round().astype(int)]
    return clip, labelled, [key for key in run if key not in labelled]


def _labels(keys, path):
    coco = json.loads((judging.DATA / "data/thermal-reference/reference.json").read_bytes())
    images = [image for image in coco["images"] if (Path(image["source"]).name, image["frame_index"]) in keys]
    people = [person for person in coco["annotations"] if person["image_id"] in {image["id"] for image in images}]
    path.write_text(json.dumps(coco | {"images": images, "annotations": people}))
    return path


@cache
def _yolo(image):
    return next(judging.yolo_predict([load_image(image)]))


if __name__ == "__main__":
    main()
