"""The Ingest page, taking more frames and removing, in a project with many recordings.

    THERMDATA_TEST_DATA=DIR python benchmarks/footage.py [--recordings 500] [--frames 200]

The recordings are stand-ins that share one real clip's images. The page is timed in Chromium, from the request until
its pictures have loaded.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness.serving import Server
from thermdata import Project, ingest, remove_recording

LOADED = "document.querySelector('a.recording img')?.complete"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--recordings", type=int, default=500)
    parser.add_argument("--frames", type=int, default=200)
    options = parser.parse_args()
    clip = min(Path(os.environ["THERMDATA_TEST_DATA"], "data/thermal-video").glob("*.mp4"))
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        ingest(project := Project.create(scratch), [clip])
        with Server(scratch) as server:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

            def visit():
                page.goto(f"{server.url}/ingest")
                page.wait_for_function(LOADED)

            visit()
            print(f"The page with 1 recording: {median(timed(visit) for _ in range(3)):.2f} s")
            fill(project, options.recordings, options.frames)
            first, later = timed(visit), median(timed(visit) for _ in range(3))
            print(f"With {options.recordings} of {options.frames} frames: {first:.2f} s at first, then {later:.2f} s")
        more = timed(lambda: ingest(project, [clip], start=2, stop=3, every=1))
        print(f"Every frame of one more second: {more:.2f} s")
        print(f"Removing that recording: {timed(lambda: remove_recording(project, clip.stem)):.2f} s")


def fill(project, recordings, frames):
    real, tone = list(project.frames.find()), project.recordings[1].tone
    with project.transaction():
        for number in range(recordings - 1):
            recording = project.recordings.add(f"take {number}", kind="video", group=None, tone=tone)
            source = project.recordings.add_source(recording.id, name="take.mp4", file=f"{number}.mp4")
            place = {"size": (real[0].width, real[0].height), "split": "train"}
            ids = [
                project.frames.add(
                    recording.id, source, index=n, timestamp=n / 5, image=real[n % len(real)].image, **place
                )
                for n in range(frames)
            ]
            project.overlaps.set_fingerprinted(ids[:1])


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
