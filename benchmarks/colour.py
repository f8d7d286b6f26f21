"""How well a colour video is aligned with a thermal one, and how many corrections it saves.

    THERMDATA_TEST_DATA=DIR python benchmarks/colour.py align | refuse | drags | learn | time [--clips …] [--cameras …]

The colour twins in data/rgb-video are registered with their thermal clips, so each is filmed again by the cameras
below (harness/colour.py), which are shifted, turned, zoomed, delayed and resampled.

align   The error of `pair` on those copies. "Scene" is the mean over a grid of the whole shared picture. "People" is
        the mean where things move, and only it counts with parallax. The twins themselves are a little out of step,
        so each error is given against the twin as it is labelled, and against the alignment found for the twin.
refuse  Whether the wrong video is refused: each other clip, and the other half of the same clip.
drags   Proposals with and without the colour camera, judged on the thermal reference (harness/judging.py).
learn   The same for the labelling model, which learns without labels.
time    The whole command, on one copy.
"""

import argparse
import sys
import tempfile
from functools import lru_cache
from pathlib import Path

import numpy as np
from measuring import run_command

sys.path.insert(0, str(Path(__file__).parents[1]))

import thermdata
from harness import judging
from harness.colour import Camera, read_colour, write_colour
from harness.judging import DATA, WEIGHTS, frames_of, proposed
from thermdata.media import Tone
from thermdata.propose.colour.alignment import mapped
from thermdata.propose.colour.video import Video
from thermdata.store import Method
from thermdata.store.proposals import Options
from thermdata.support.progress import silent
from thermdata.workflows.proposing.models import find_model
from thermdata.workflows.proposing.proposer import Proposer

CLIPS = {"0111_1716": "day, tuning", "0117_1620": "smoke, tuning", "0113_1714": "day", "1230_1202": "day, tuning"}
CAMERAS = {
    "narrow": Camera((800, 600), 25, -0.7, zoom=1.15, turn=4, shift=(20, -12)),
    "wide": Camera((960, 540), 15, 1.3, zoom=0.7, turn=-7, shift=(-25, 10), tilt=0.05, parallax=8),
    # No setting was chosen by these three.
    "hd": Camera((1280, 720), 50, 2.17, zoom=0.85, turn=2.5, shift=(-40, 18), parallax=5),
    "cropped": Camera((480, 360), 24, -1.42, zoom=1.5, turn=-11, shift=(15, -45)),
    "stretched": Camera((854, 480), 20, 0.55, zoom=0.95, turn=17, shift=(33, 21), stretch=0.75, tilt=-0.04),
}
SIZE = np.array([640.0, 480])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["align", "refuse", "drags", "learn", "time"])
    parser.add_argument("--clips", nargs="+", choices=list(CLIPS), default=list(CLIPS))
    parser.add_argument("--cameras", nargs="*", choices=list(CAMERAS), help="By default all to align, else `hd`.")
    parser.add_argument("--copies", type=Path, help="A folder in which the copies are kept for the next run.")
    options = parser.parse_args()
    cameras = options.cameras if options.cameras is not None else list(CAMERAS) if options.part == "align" else ["hd"]
    for clip in options.clips:
        with tempfile.TemporaryDirectory() as scratch:
            project = thermdata.Project.create(Path(scratch, "project"))
            project.set("weights", str(WEIGHTS))
            thermdata.ingest(project, [judging.video(clip)])
            project.frames.set_splits([frame.id for frame in project.frames.find()], "train")  # So that none is blind.
            copies = {name: copy(clip, name, options.copies or Path(scratch)) for name in cameras}
            print(f"{clip} ({CLIPS[clip]})", flush=True)
            {"align": align, "refuse": refuse, "drags": drags, "learn": learn, "time": time}[options.part](
                project, clip, copies
            )


def twin(clip):
    return DATA / f"data/rgb-video/{clip}.mp4"


pictures_of = lru_cache(1)(read_colour)


def copy(clip, camera, folder):
    path = folder / f"{clip}-{camera}.mp4"
    return path if path.exists() else CAMERAS[camera].film(*pictures_of(twin(clip)), path)


def align(project, clip, copies):
    motion = Video.read(judging.video(clip), Tone(), "", silent).motion
    cells = (np.argwhere(np.ones(motion.shape[1:]))[:, ::-1] + 0.5) * SIZE / motion.shape[:0:-1]
    lively, own = (motion > 60).sum(axis=0).ravel(), None
    frame = np.diff([one.timestamp for one in project.frames.find(limit=2)])[0] / 5
    for name, path in {"twin": twin(clip), **copies}.items():
        try:
            found = thermdata.pair(project, clip, path)
        except thermdata.ThermdataError as error:
            print(f"  {name:10} can't tell: {str(error)[:90]}…", flush=True)
            continue
        camera, own = CAMERAS.get(name, Camera()), own or found
        seen = camera.sees(cells, SIZE, moving=True)
        inside, line = ((seen > 0) & (seen < camera.size)).all(axis=1), f"  {name:10}"
        for truth, offset in (cells, 0), (mapped(cells, np.array(own.mapping)), own.offset):
            errors = np.linalg.norm(mapped(seen, np.array(found.mapping)) - truth, axis=1)
            scene = "   –" if camera.parallax else f"{errors[inside].mean():4.1f}"
            people, late = np.average(errors, weights=lively * inside), (found.offset - offset - camera.offset) / frame
            line += f" scene {scene} px, people {people:4.1f} px, {late:+5.2f} frames |"
        print(line, flush=True)


def refuse(project, clip, copies):
    (pictures, fps), folder = read_colour(twin(clip)), project.folder.parent
    thermal, half = read_colour(judging.video(clip))[0], len(pictures) // 2
    thermdata.ingest(project, [write_colour(folder / "half.mp4", thermal[: half - 5], fps)])
    wrong = [("half", write_colour(folder / "other half.mp4", pictures[half + 5 :], fps))]
    for recording, path in wrong + [(clip, twin(other)) for other in CLIPS if other != clip]:
        try:
            print(f"  {path.stem:10} PAIRED: {thermdata.pair(project, recording, path).fit}", flush=True)
        except thermdata.ThermdataError as error:
            print(f"  {path.stem:10} refused: {str(error)[:70]}…", flush=True)


def drags(project, clip, copies):
    for name in pairings(project, clip, copies):
        thermdata.propose_people(project, weights=WEIGHTS)
        report(f"{name}, fast", project)
        proposer = Proposer(project, find_model(project, WEIGHTS)[0].id, WEIGHTS)
        for frame in frames_of(project).values():
            proposer.propose([frame], Method.THOROUGH, Options())
        report(f"{name}, thorough", project)


def learn(project, clip, copies):
    for name in pairings(project, clip, copies):
        thermdata.learn(fresh := without_learning(project, name), weights=WEIGHTS)
        thermdata.propose_people(fresh)
        report(f"{name}, learnt", fresh)
        if thermdata.unpair(fresh, clip).video:
            thermdata.propose_people(fresh)
            report("  and then unpaired", fresh)


def without_learning(project, name):
    thermdata.backup(project, folder := project.folder.with_name(name))
    return thermdata.Project.open(folder)


def time(project, clip, copies):
    for name, path in copies.items():
        seconds, memory = run_command("pair", clip, path, "--project", project.folder)
        print(f"  {name:10} {seconds:.1f} s, {memory:.0f} MB", flush=True)


def pairings(project, clip, copies):
    """Yield while the project has thermal alone, and then with each colour video paired in turn."""
    for name, path in {"thermal": None, "twin": twin(clip), **copies}.items() if frames_of(project) else ():
        try:
            if path:
                thermdata.pair(project, clip, path)
        except thermdata.ThermdataError:  # As a user would, who knows the offset and clicks four spots.
            camera, spots = CAMERAS.get(name, Camera()), SIZE * [(0.3, 0.3), (0.7, 0.3), (0.3, 0.6), (0.7, 0.6)]
            points = np.hstack([spots, camera.sees(spots, SIZE)]) + np.random.default_rng(0).normal(0, 1.5, (4, 4))
            thermdata.pair(project, clip, path, points=points.tolist(), offset=camera.offset)
            name += " by points"
        yield name


def report(name, project):
    counts = judging.judge(proposed(project))
    line = "found {found}/{people}, false {false}, drags {drags}/{joints}".format_map(counts)
    print(f"  {name:24} {line}", flush=True)


if __name__ == "__main__":
    main()
