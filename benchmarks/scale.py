"""Every page and command in projects of 100, 54,000 and 540,000 frames.

    python benchmarks/scale.py [--frames 100 54000 540000] [--only pages commands saves formats] [--keep DIR]

Every frame has a proposal of one simulated person, and a tenth are done and scored (half, of 100). A recording has up
to 18,000 frames, an hour of video. Its frames share 200 images, so what reads each image is timed with a warm cache.
A page is timed in Chromium, from a click on its link to the end of its script, on the first visit after the start.
`formats` exports and imports the labels of a project in which every frame is done, without writing or reading images.
"""

import argparse
import shutil
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path
from statistics import median

import cv2
import httpx
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

import thermdata
from benchmarks.measuring import p95, run_command
from harness.pages import go_to
from harness.projects import add_simulated, predicted, standing
from harness.serving import Server, eventually
from thermdata import formats
from thermdata.curate.splits import assign_splits
from thermdata.media import Tone
from thermdata.simulate import Clip
from thermdata.store import Action, Edit, Effort
from thermdata.web.messages import people_json
from thermdata.web.navigation import PAGES
from thermdata.workflows.scoring.score import report

PARTS = ("pages", "commands", "saves", "formats")
RECORDING = 18_000
IMAGES = 100
ANNOTATORS = 20
IDLE = "[data-testid=stApp][data-test-script-state=notRunning]"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, nargs="+", default=[100, 54_000, 540_000])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS[:3])
    parser.add_argument("--keep", type=Path, help="keep the projects here, or use them again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for frames in options.frames:
            print(f"\n{frames:,} frames", flush=True)
            for part in options.only:
                every = 1 if part == "formats" else 2 if frames <= 100 else 10
                project = built((options.keep or Path(scratch)) / f"{frames}-{every}", frames, every)
                with tempfile.TemporaryDirectory(dir=scratch) as out:
                    globals()[f"time_{part}"](project, Path(out))


def built(folder, frames, done_every):
    if thermdata.Project.exists(folder):
        return thermdata.Project.open(folder)
    project, random = thermdata.Project.create(folder), np.random.default_rng(0)
    add_simulated(project, 0, "train")
    model, file = project.models.register("model.pt", "model", None), project.recordings.file_of(1).name
    drawn, left = [pictures(2), pictures(4)], frames - len(project.frames)
    length = min(RECORDING, left // 5 + 1)
    for first in range(0, left, length):
        # A few bytes after the picture's end make them this recording's own.
        done, unlabelled = (
            [(project.frames.keep_image(data + b"%d" % first, ".jpg"), people) for data, people in some]
            for some in drawn
        )
        with project.transaction():
            recording = project.recordings.add(
                f"hour-{first}", kind="video", group=None, tone=Tone().to_json(), every=5
            )
            source = project.recordings.add_source(recording.id, name=f"hour-{first}.mp4", file=file)
            for n in range(min(length, left - first)):
                image, truth = (done if n * done_every < length else unlabelled)[n % IMAGES]
                frame_id = project.frames.add(
                    recording.id, source, index=5 * n, timestamp=n / 5, size=(640, 512), image=image
                )
                guess = predicted(truth, random.normal(0, 3, truth.joints.shape))
                project.proposals.add(model.id, [(frame_id, guess)])
                if n * done_every < length:
                    began = {"proposal_id": project.frames[frame_id].proposal_id, "seconds": 9, "base": None}
                    edit = Edit(
                        frame_id=frame_id, people=truth, action=Action.ACCEPT, author=f"simulated {n % 5}", **began
                    )
                    project.labels.save(edit, Effort(2, False))
                    project.scores.add_predictions(model.id, [(frame_id, guess)])
    assign_splits(project)
    report(project, model, list(project.frames.find(states=["done"], limit=500)), "all")
    return project


def pictures(seed):
    """JPEGs of a simulated clip, each with its people."""
    truths = map(Clip(seed, seconds=20).frame, range(0, 5 * IMAGES, 5))
    return [(cv2.imencode(".jpg", t.image)[1].tobytes(), t.people) for t in truths]


def time_pages(project, _):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1600, "height": 900}
        )
        began = time.perf_counter()
        with Server(project.folder) as server:
            page.goto(server.url)
            page.get_by_role("button", name="Back up").wait_for()
            times = {"Start to home page": time.perf_counter() - began}
            for path, (title, _) in [*list(PAGES.items())[1:], ("", PAGES["home"])]:
                began = time.perf_counter()
                go_to(page, title)
                ready = "[data-frame]" if path == "annotate" else f"h1:has-text('{title if path else 'project'}')"
                for selector in (ready, IDLE):
                    eventually(page.locator(selector).count)  # Playwright's own waits look only twice a second.
                times[title] = time.perf_counter() - began
                page.get_by_text("Working this out").wait_for(state="detached", timeout=600_000)
                if (whole := time.perf_counter() - began) > times[title] + 0.2:
                    times[f"{title}, its figures"] = whole
            print("  " + "; ".join(f"{name} {seconds:.2f} s" for name, seconds in times.items()))
            print(
                f"  The server then holds {psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB",
                flush=True,
            )


def time_saves(project, _):
    """Each annotator saves about once a second, and sends the editor's heartbeat after each save."""
    times = []

    def annotate(number, client):
        who, random = {"project": project.id, "annotator": f"simulated {number}"}, np.random.default_rng(number)
        claim = who | {"queue": "all", "holder": f"tab {number}"}
        [frame], base = client.post("/api/claim", json=claim | {"count": 1}).json()["fresh"], None
        base = client.get(f"/api/frames/{frame}").json()["base"]
        for _ in range(15):
            time.sleep(random.uniform(0.5, 1.5))
            save = who | {"frame": frame, "base": base, "key": (base := uuid.uuid4().hex), "action": "edit"}
            save["people"], began = people_json(standing(random.uniform(100, 500))), time.perf_counter()
            assert client.post("/api/save", json=save).json()["outcome"] == "applied"
            times.append(1000 * (time.perf_counter() - began))
            client.get(f"/api/frames/{frame}/carried")
            client.post("/api/claim", json=claim | {"keep": [frame], "seen": {frame: 0}})

    with Server(project.folder) as server:
        clients = [httpx.Client(base_url=server.url, trust_env=False, timeout=60) for _ in range(ANNOTATORS)]
        threads = [threading.Thread(target=annotate, args=pair) for pair in enumerate(clients)]
        for step in ("start", "join"):
            for thread in threads:
                getattr(thread, step)()
    print(
        f"  {len(times)} saves by {ANNOTATORS} annotators: median {median(times):.1f} ms, p95 {p95(times):.1f} ms",
        flush=True,
    )


def time_commands(project, out):
    Clip(len(project.frames), seconds=1).write(out / "more.mp4")
    commands = [["--help"], ["status"], ["split"], ["queue"], ["progress"], ["ingest", out / "more.mp4"], ["failures"]]
    commands += [["audit"], ["select", 20], ["export", out / "export"], ["check"], ["backup", out / "backup"]]
    for words in commands:
        seconds, megabytes = run_command(*words, *(["--project", project.folder] if words != ["--help"] else []))
        print(f"  {words[0]}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)


def time_formats(project, out):
    write = formats.write_export
    formats.write_export = lambda folder, files, progress: write(
        folder, {name: content for name, content in files.items() if not isinstance(content, Path)}, progress
    )
    # The same frames without their labels.
    empty = built(out / "empty", len(project.frames), 10**9)
    for format in formats.FORMATS:
        began = time.perf_counter()
        thermdata.export_labels(project, out / format, format=format)
        line = f"  {format}: out {time.perf_counter() - began:.2f} s"
        if format not in ("csv", "parquet"):
            target, began = (
                thermdata.Project.open(shutil.copytree(empty.folder, out / f"into {format}")),
                time.perf_counter(),
            )
            result = thermdata.import_labels(target, out / format)
            line += f", in {time.perf_counter() - began:.2f} s ({result.labelled + result.unchanged:,} frames)"
        print(line, flush=True)
    formats.write_export = write


if __name__ == "__main__":
    main()
