"""The editor's speed in headless Chromium, beside Label Studio in the same run.

    THERMDATA_TEST_DATA=DIR python benchmarks/editor.py [--only small large training learning drag pose memory peer]

A step is timed inside the page, as the peer's script does it: from Enter's keydown to the end of the first rendered
frame that shows the next frame and its people. Both sides get a 1440×900 window, one proposed person a frame, three
untimed steps and the same pause on each frame. The images are frames of real clips, each a file of its own; the large
project repeats them, but no image is shown twice within a measurement.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import psutil
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

import thermdata
from thermdata.media import Tone
from thermdata.store import JobState, State
from thermdata.workflows.background import jobs

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.measuring import p95
from harness.editing import Tab, new_context
from harness.projects import add_proposals, label, predicted, standing
from harness.serving import Server, eventually

PARTS = ("small", "large", "training", "learning", "drag", "pose", "memory", "peer")
CLIPS = ("0111_1803", "0112_1732", "0118_1904")
WINDOW, WARM_UP, LARGE, MEMORY_FRAMES, CROWD = (1440, 900), 3, 50_000, 2000, 20
ONE = standing(320, top=80)
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

ROOT = "document.querySelector('[data-testid=stBidiComponentIsolated]')?.shadowRoot?.querySelector('.editor')"
PROBE = """
root => {
  const rendered = () => new Promise(resolve => requestAnimationFrame(() => {
    const channel = new MessageChannel();  // its message runs once this frame is rendered
    channel.port1.onmessage = () => { channel.port1.close(); resolve(performance.now()); };
    channel.port2.postMessage(0);
  }));
  window.arm = () => {
    const previous = root.dataset.frame;
    window.step = new Promise(resolve => addEventListener('keydown', async event => {
      let now;
      do now = await rendered(); while (root.dataset.frame === previous);
      resolve(now - event.timeStamp);
    }, {capture: true, once: true}));
  };
  // Moves the held pointer once in every animation frame, as a mouse would; returns the times between frames.
  window.circle = async (x, y, frames) => {
    const [canvas, times] = [root.querySelector('.picture'), []];
    for (let n = 0; n <= frames; n++) {
      const [clientX, clientY] = [x + 60 * Math.cos(n / 10), y + 60 * Math.sin(n / 10)];
      canvas.dispatchEvent(new PointerEvent('pointermove', {clientX, clientY}));
      times.push(await rendered());
    }
    return times.slice(1).map((time, n) => time - times[n]);
  };
}
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--frames", type=int, default=40, help="steps to time")
    parser.add_argument("--pause", type=float, default=1, help="seconds spent on each frame before Enter")
    parser.add_argument("--peer-venv", type=Path, default=Path(tempfile.gettempdir(), "label-studio-venv"))
    options = parser.parse_args()
    if "THERMDATA_TEST_DATA" not in os.environ:
        parser.error("set THERMDATA_TEST_DATA to the folder that holds data/, weights/ and tools/")
    data = Path(os.environ["THERMDATA_TEST_DATA"])
    with tempfile.TemporaryDirectory() as scratch:
        medians = measure(options, data, Path(scratch)) if set(options.only) != {"peer"} else {}
        if "peer" in options.only:
            peer = time_peer(options, data, Path(scratch))
            for name, ours in medians.items():
                say(f"{name}: {peer / ours:.1f}× faster than Label Studio in the median")


def measure(options, data, scratch):
    """Return the median step of each case."""
    footage = thermdata.Project.create(scratch / "footage")
    thermdata.ingest(footage, [data / f"data/thermal-video/{name}.mp4" for name in CLIPS], every=1)
    medians = {}

    def time_steps(name, tab, project):
        times = [step(tab, options.pause) for _ in range(WARM_UP + options.frames)][WARM_UP:]
        tab.saved()
        assert sum(1 for _ in project.frames.find(states=[State.DONE])) >= WARM_UP + options.frames
        medians[name] = median(times)
        say(f"{name}: Enter to next frame painted: median {median(times):.1f} ms, p95 {p95(times):.1f} ms")

    for name, frames in (("small", 200), ("large", LARGE)):
        if name in options.only:
            project = build(scratch / name, footage, frames)
            with editing(project) as tab:
                time_steps(f"{frames:,} frames", tab, project)
    if "training" in options.only:
        project = build(scratch / "training", footage, 400)
        with training(project, data / "weights/yolo11n-pose.pt"), editing(project) as tab:
            time_steps("while training", tab, project)
    if "learning" in options.only:
        project = build(scratch / "learning", footage, 400)
        arguments = {"weights": str(data / "weights/yolo11n-pose.pt"), "steps": 10_000}
        with running(project, "learn", "learning", **arguments), editing(project) as tab:
            time_steps("while learning", tab, project)
    if "drag" in options.only:
        with editing(build(scratch / "drag", footage, 1, crowd())) as tab:
            time_drag(tab)
    if "pose" in options.only:
        time_poses(scratch / "pose", data)
    if "memory" in options.only:
        project = build(scratch / "memory", footage, MEMORY_FRAMES + 100)
        with Server(project.folder) as server, bare_browser(scratch / "profile") as (browser, send):
            send("Page.navigate", url=f"{server.url}/annotate")
            watch_memory(browser, send)
    return medians


def build(folder, footage, frames, people=ONE):
    """A project of one long recording, with these people proposed on every frame."""
    project = thermdata.Project.create(folder)
    shutil.copytree(footage.folder / "frames", folder / "frames", dirs_exist_ok=True, copy_function=os.link)
    with project.transaction():
        recording = project.recordings.add("long", kind="video", group=None, tone=Tone().to_json())
        source = project.recordings.add_source(recording.id, name="long.mp4", file="long.mp4")
        ids = [
            project.frames.add(recording.id, source, index=n, timestamp=n / 25, size=(f.width, f.height), image=f.image)
            for n, f in enumerate(islice(cycle(footage.frames.find()), frames))
        ]
    add_proposals(project, ids, predicted(people))
    return project


def crowd():
    people = standing(*np.tile(np.linspace(50, 590, CROWD // 2), 2), top=20, height=210)
    people.joints[CROWD // 2 :, :, 1] += 230
    people.boxes[CROWD // 2 :, 1::2] += 230
    return people


@contextmanager
def editing(project):
    with Server(project.folder) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[OFFLINE])
        tab = Tab(new_context(browser, size=WINDOW).new_page(), server.url).open()
        tab.root.evaluate(PROBE)
        yield tab
        assert not tab.errors, tab.errors


def training(project, weights):
    """A real run at the default size on the project's last frames, in its epochs from start to end of the block."""
    ids = [frame.id for frame in project.frames.find()]
    for split, block in (("train", ids[-200:-20]), ("val", ids[-20:])):
        project.frames.set_splits(block, split)
        for frame_id in block:
            label(project, frame_id)
    return running(project, "train", "epoch", epochs=100, model=str(weights), imgsz=640)


@contextmanager
def running(project, kind, activity, **arguments):
    """A job that has got as far as this activity, and goes on to the end of the block."""
    job = jobs.start(project, kind, **arguments)
    try:
        while activity not in (job := project.jobs[job.id]).activity.lower():
            assert job.state is JobState.RUNNING, job.message
            time.sleep(0.5)
        process, start = psutil.Process(job.pid), time.monotonic()
        used = sum(process.cpu_times()[:2])
        yield
        assert project.jobs[job.id].state is JobState.RUNNING, "the run ended too soon"
        say(f"the {kind} job used {(sum(process.cpu_times()[:2]) - used) / (time.monotonic() - start):.1f} cores")
    finally:
        jobs.cancel(project, job)


def step(tab, pause):
    tab.page.wait_for_timeout(pause * 1000)
    tab.page.evaluate("arm()")
    tab.press("Enter")
    return tab.page.evaluate("step")


def time_poses(folder, data):
    """From asking for a person to the answer, while the model works ahead as it does for a real annotator."""
    project = thermdata.Project.create(folder)
    thermdata.ingest(project, [data / "data/thermal-video/0117_1620.mp4"])
    thermdata.propose_people(project, weights=data / "weights/yolo11n-pose.pt")
    times = {"click": [], "box": []}
    with editing(project) as tab:
        steps = []
        for number in range(30):
            steps.append(step(tab, 1.5))
            frame = project.frames[tab.frame]
            for box in project.proposals[frame.proposal_id].predictions.boxes[: int(number > 3)]:
                tab.press("Shift+N")
                how = list(times)[number % 2]
                with tab.page.expect_request_finished(lambda request: request.url.endswith("/person")) as asked:
                    tab.click((box[:2] + box[2:]) / 2) if how == "click" else tab.drag(box[:2], box[2:])
                times[how].append(asked.value.timing["responseEnd"])
                tab.painted()
                tab.press("Control+z")
    say(f"with the model at work: Enter to next frame painted: median {median(steps):.1f} ms, p95 {p95(steps):.1f} ms")
    for how, own in times.items():
        say(f"a pose from a {how}: median {median(own):.0f} ms, at most {max(own):.0f} ms of {len(own)}")


def time_drag(tab):
    wrist = crowd().joints[4, 9]
    tab.drag(wrist, wrist + 10, release=False)
    gaps = tab.page.evaluate("([x, y]) => circle(x, y, 600)", tab.on_screen(wrist))
    tab.page.mouse.up()
    tab.says("Draft")
    say(f"dragging among {CROWD} people: {1000 * len(gaps) / sum(gaps):.1f} fps, p95 {p95(gaps):.1f} ms a frame")


@contextmanager
def bare_browser(profile):
    """Chromium, and a function that sends its page a DevTools command. Playwright would keep every response in it."""
    flags = ["--headless", "--no-sandbox", "--remote-debugging-port=0", "--disable-background-networking"]
    flags += [f"--user-data-dir={profile}", "--window-size={},{}".format(*WINDOW), OFFLINE, "about:blank"]
    browser = psutil.Popen([shutil.which("chromium"), *flags], stderr=subprocess.DEVNULL)
    try:
        address = profile / "DevToolsActivePort"
        port = eventually(lambda: address.exists() and address.read_text().split())[0]
        listing = f"http://127.0.0.1:{port}/json"
        pages = eventually(lambda: [t for t in httpx.get(listing, trust_env=False).json() if t["type"] == "page"])
        with connect(pages[0]["webSocketDebuggerUrl"], proxy=None, ping_interval=None) as socket:

            def send(method, **params):
                socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                return json.loads(socket.recv())["result"]

            yield browser, send
    finally:
        processes = [browser, *browser.children(recursive=True)]
        browser.terminate()
        psutil.wait_procs(processes, 30)


def watch_memory(browser, send):
    def evaluate(expression):
        return send("Runtime.evaluate", expression=expression, awaitPromise=True)["result"].get("value")

    eventually(lambda: evaluate(f"{ROOT}?.dataset.frame"))
    evaluate(f"({PROBE})({ROOT})")
    for done in range(1, MEMORY_FRAMES + 1):
        evaluate("arm()")
        for kind in ("keyDown", "keyUp"):
            send("Input.dispatchKeyEvent", type=kind, key="Enter", code="Enter")
        assert evaluate("step") > 0
        if done == 100 or done % 500 == 0:
            eventually(lambda: evaluate(f"{ROOT}.dataset.saving") == "saved")
            send("HeapProfiler.collectGarbage")
            heap, nodes = send("Runtime.getHeapUsage")["usedSize"], send("Memory.getDOMCounters")["nodes"]
            renderers = [p for p in browser.children(recursive=True) if "--type=renderer" in " ".join(p.cmdline())]
            rss = max(renderers, key=lambda p: p.cpu_times().user).memory_info().rss
            say(f"after {done:,} frames: JS heap {heap / 1e6:.1f} MB, {nodes} DOM nodes, renderer {rss / 1e6:.0f} MB")


def time_peer(options, data, scratch):
    command = [sys.executable, data / "tools/time_label_studio.py", options.peer_venv, scratch / "peer"]
    command += ["--frames", str(options.frames), "--pause", str(options.pause)]
    result = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()[-1]
    print(f"Label Studio: {result}")
    return float(re.search(r"median (\d+) ms", result)[1])


def say(text):
    print(f"{text} (load {psutil.getloadavg()[0]:.1f}, {os.cpu_count()} cores)", flush=True)


if __name__ == "__main__":
    main()
