"""The actions that labelling with keyframes takes, beside two other ways; and the filmstrip's speed.

    THERMDATA_TEST_DATA=DIR python benchmarks/keyframes.py [--only actions speed] [--clips 0114_1609]

Actions. The simulated annotators of harness/annotating.py label the thermal reference's two dense runs: 0117_1620, on
which the fill was tuned, and 0114_1609, which is held out. In thermdata, the project holds the one clip and no labels.
The annotator labels a handful of frames from all through the run in the editor, then the rest in the filmstrip, and
waits for each round of learning that is due. The peers are means over several seeds, as they cost next to nothing.

Speed. In headless Chromium at 1280×800, on real video and in a recording of 50,000 frames with 500 tracks.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import sync_playwright

import thermdata
from thermdata.media import load_image
from thermdata.workflows.learning.status import HANDFUL, is_learning_due

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.editor import LARGE, OFFLINE, build
from benchmarks.measuring import p95
from harness import annotating, judging
from harness.editing import Tab, new_context
from harness.filmstrip import Strip
from harness.projects import add_proposals, predicted, standing
from harness.serving import Server

KINDS = ("drags", "flags", "swaps", "adds", "deletes", "accepts")
SCREEN, SPACINGS, SEEDS = 18, (1, 2, 3, 4, 6, 8, 15), range(5)
TRACKS, AT_A_TIME, TIMES = 500, 5, 10

PROBE = """
root => {
  const rendered = () => new Promise(resolve => requestAnimationFrame(() => {
    const channel = new MessageChannel();  // its message runs once this frame is rendered
    channel.port1.onmessage = () => resolve(performance.now());
    channel.port2.postMessage(0);
  }));
  const isBusy = () => root.querySelector('.filmstrip').ariaBusy === 'true';
  // The times from the next such event until the filmstrip is painted, and until it is painted with its fill.
  window.arm = type => {
    window.times = new Promise(resolve => addEventListener(type, async ({timeStamp}) => {
      let painted, filled;
      do filled = painted = await rendered(); while (!root.dataset.filmstrip);
      while (isBusy()) filled = await rendered();
      resolve([painted - timeStamp, filled - timeStamp]);
    }, {capture: true, once: true}));
  };
  // Moves the held pointer once in every animation frame, as a mouse would; returns the times between frames.
  window.circle = async (x, y) => {
    const [sheet, times] = [root.querySelector('.sheet'), []];
    for (let n = 0; n <= 180; n++) {
      const [clientX, clientY] = [x + 20 * Math.cos(n / 10), y + 20 * Math.sin(n / 10)];
      sheet.dispatchEvent(new PointerEvent('pointermove', {clientX, clientY}));
      times.push(await rendered());
    }
    return times.slice(1).map((time, n) => time - times[n]);
  };
}
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=("actions", "speed"), default=("actions", "speed"))
    parser.add_argument("--clips", nargs="+", choices=judging.DENSE, default=judging.DENSE)
    options = parser.parse_args()
    if "THERMDATA_TEST_DATA" not in os.environ:
        parser.error("set THERMDATA_TEST_DATA to the folder that holds data/, weights/ and tools/")
    with tempfile.TemporaryDirectory() as scratch:
        for clip in options.clips if "actions" in options.only else ():
            count_actions(footage(Path(scratch, clip), clip), clip)
        if "speed" in options.only:
            time_filmstrips(Path(scratch))


def footage(folder, clip):
    """A project of one clip, none of whose frames is set aside to be labelled blind."""
    project = thermdata.Project.create(folder)
    thermdata.ingest(project, [judging.video(clip)])
    project.frames.set_splits([frame.id for frame in project.frames.find()], "train")
    thermdata.propose_people(project, weights=judging.WEIGHTS)
    return project


def count_actions(project, clip):
    annotator = annotating.FilmstripAnnotator(project, clip, seed=0)
    images = (load_image(project.frames.path(frame.image)) for frame in annotator.frames)
    yolo = dict(zip(annotator.truth, judging.yolo_predict(images, verbose=False), strict=True))
    peers = {"YOLO.predict, frame by frame": mean(annotating.frame_by_frame(clip, yolo, seed) for seed in SEEDS)}
    for name, model in {"Interpolation": None, "Interpolation, keyframes from YOLO": yolo}.items():
        spaced = {k: mean(annotating.interpolating(clip, k, seed, model) for seed in SEEDS) for k in SPACINGS}
        best = min(spaced, key=lambda spacing: spaced[spacing].total())
        peers[f"{name}, every {best}"] = spaced[best]

    ours = label_run(annotator, lambda: catch_up(project))
    print(f"\n{clip:45}", *(f"{kind:>8}" for kind in (*KINDS, "all")), "  ours")
    for name, actions in {**peers, "thermdata": ours}.items():
        counts = (*(actions[kind] for kind in KINDS), actions.total())
        print(f"{name:45}", *(f"{count:8.0f}" for count in counts), f" {ours.total() / actions.total():.2f}×")


def label_run(annotator, wait):
    frames = annotator.frames
    wait()
    for place in np.linspace(0, len(frames) - 1, HANDFUL + 1).round().astype(int):
        annotator.label_in_editor(frames[place])
    for first in range(0, len(frames), SCREEN):
        wait()
        annotator.label_screen(frames[first : first + SCREEN])
    assert not annotator.faults(), annotator.faults()
    return annotator.actions


def catch_up(project):
    """What the app does in the background."""
    if is_learning_due(project):
        print(thermdata.learn(project), flush=True)
        thermdata.propose_people(project)


def mean(counters):
    counters = list(counters)
    return Counter({kind: sum(counter[kind] for counter in counters) / len(counters) for kind in KINDS})


def time_filmstrips(scratch):
    video = footage(scratch / "video", "0117_1620")
    long = build(scratch / "long", video, LARGE)
    ids, span = [frame.id for frame in long.frames.find()], LARGE * AT_A_TIME // TRACKS
    people = predicted(standing(*np.linspace(80, 560, AT_A_TIME), height=250))
    for first in range(0, LARGE, span):
        tracks = np.arange(AT_A_TIME) + first // span * AT_A_TIME
        add_proposals(long, ids[first : first + span], replace(people, tracks=tracks))
    peopled = [frame.id for frame in video.frames.find() if len(video.proposals[frame.proposal_id].predictions)]
    time_filmstrip("Real video", video, peopled[::SCREEN])
    time_filmstrip(f"{LARGE:,} frames, {TRACKS} tracks", long, ids[1000 :: LARGE // TIMES + 19])


def time_filmstrip(name, project, starts):
    """Each opening is on frames that it hasn't shown yet. The first is a warm-up."""
    opened, filled, followed, gaps = [], [], [], []
    with Server(project.folder) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[OFFLINE])
        tab = Tab(new_context(browser, "benchmark", (1280, 800)).new_page(), server.url)
        page, strip = tab.page, Strip(tab)

        def timed(event, act):
            page.evaluate(f"arm('{event}')")
            act()
            return page.evaluate("times")

        for frame_id in starts:
            tab.open(frame=frame_id).root.evaluate(PROBE)
            page.wait_for_timeout(2000)
            shown = project.proposals[project.frames[frame_id].proposal_id].predictions
            for times, one in zip((opened, filled), timed("keydown", lambda: tab.press("Shift+F")), strict=True):
                times.append(one)
            joint = next(
                point for point in shown.joints.reshape(-1, 2)[::3] if strip.settled().has_joint_at(frame_id, point)
            )
            strip.drag(frame_id, joint, joint + 3, release=False)
            gaps += page.evaluate("([x, y]) => circle(x, y)", strip.on_screen(frame_id, joint))
            followed.append(timed("pointerup", page.mouse.up)[1])
            tab.saved()
            assert project.frames[frame_id].head_id, "the drag missed its joint"
        assert not tab.errors
    print(f"\n{name}")
    for what, times in {"Opens": opened, "Opens, filled in": filled, "Neighbours follow a drag": followed}.items():
        print(f"  {what}: median {median(times[1:]):.0f} ms, longest {max(times[1:]):.0f} ms")
    print(f"  Drags at {1000 * len(gaps) / sum(gaps):.1f} fps; p95 {p95(gaps):.1f} ms between frames")


if __name__ == "__main__":
    main()
