"""Walk through docs/tutorial.md in a browser, print how long each step takes, and write its pictures.

    python -m harness.screenshots

The pictures show the simulated sample only.
"""

import io
import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from harness.editing import Tab, new_context
from harness.filmstrip import Strip
from harness.pages import go_to, press, sees, type_choice
from harness.serving import Server, eventually
from thermdata import Project
from thermdata.pose.matching import likeness
from thermdata.simulate import Clip
from thermdata.workflows.labelling.annotate import open_frame
from thermdata.workflows.sample import SECONDS, SEEDS, UNSEEN

IMAGES = Path(__file__).parents[1] / "docs/images"
SIZE = 1280, 800
MOST_BYTES = 200_000
PALETTES = (128, 128), (86, 128), (64, 96), (52, 64), (40, 48)
EXACT = 20
PATIENCE_MS = 900_000
FIRST_LIMB = 5

_TILES_DRAWN = """() => {
  const tiles = [...document.querySelectorAll('[data-cy=fo-grid] [data-cy=looker] > canvas')];
  return tiles.length && tiles.every((tile) => tile.getAttribute('canvas-loaded') == 'true');
}"""


class Walk:
    """Each public method is a step of the tutorial."""

    def __init__(self, browser, server):
        self.folder = server.folder.parent
        self.tab = Tab(new_context(browser, "annotator", SIZE).new_page(), server.url)
        self.page = self.tab.page
        self.page.set_default_timeout(PATIENCE_MS)

    def add_footage(self):
        self.page.goto(self.tab.url)
        press(self.page, "Try the sample")
        self.tab.shows()
        eventually(lambda: not self._sample().queues.lacking_proposals()[0], PATIENCE_MS / 1000)
        go_to(self.page, "Ingest")
        sees(self.page, "simulated-4")
        self._photograph("ingest")

    def correct(self):
        go_to(self.page, "Annotate")
        self.tab.shows()
        self._drag_joints()
        self._photograph("editor")
        for _ in range(3):
            self.tab.go("Enter")
        self.tab.saved()

    def filmstrip(self):
        self.tab.press("Tab")
        Strip(self.tab).open()
        self._photograph("filmstrip")
        self.tab.press("Escape")

    def score(self):
        self._next("score the model").click()
        press(self.page, "Score")
        self._next("see the failures").wait_for()

    def failures(self):
        self._next("see the failures").click()
        self.page.locator(".gallery img").first.wait_for()
        self._photograph("failures")
        self.page.get_by_role("button", name="Look closer").first.click()
        sees(self.page, "Back to the weakest")

    def fiftyone(self):
        press(self.page, "Browse them in FiftyOne")
        app = self.page.frame_locator("iframe")
        app.get_by_label("Slice", exact=True).select_option("")
        self.page.wait_for_url(lambda url: "slice=" not in url)
        app.get_by_label("View", exact=True).select_option("people")
        self.page.wait_for_url(lambda url: "view=people" in url)
        self._grid_drawn()
        self._photograph("fiftyone")
        press(self.page, "Stop FiftyOne")

    def train(self):
        self._next("train a model").click()
        press(self.page, "Train")
        self._next("watch the run").wait_for()
        self._next("propose with run-1").wait_for()
        self._photograph("train")

    def propose(self):
        self._next("propose with run-1").click()
        press(self.page, "Propose")
        sees(self.page, "· run-1")

    def predict(self):
        go_to(self.page, "Predict")
        type_choice(self.page, "Model", "run-1")
        self.page.locator("input[type=file]").set_input_files(self._sample().folder / UNSEEN)
        self.page.get_by_role("button", name=f"Remove {UNSEEN}").wait_for()
        press(self.page, "Predict")
        self.page.wait_for_function("document.querySelector('video')?.readyState")
        self.page.locator("video").evaluate("video => { video.currentTime = 1 }")
        self._photograph("predict")

    def _sample(self):
        return Project.open(self.folder / "thermdata-sample")

    def _drag_joints(self):
        """Drag the joints of the limbs to where the simulator has them, unless they are near enough."""
        sample = self._sample()
        truth = Clip(SEEDS[0], SECONDS).frame(sample.frames[self.tab.frame].index).people
        self.tab.saved()
        shown = open_frame(sample, self.tab.frame, annotator="annotator").people
        for row, match in enumerate(likeness(shown, truth).argmax(axis=1)):
            for start, end in zip(shown.joints[row, FIRST_LIMB:], truth.joints[match, FIRST_LIMB:], strict=True):
                if np.linalg.norm(end - start) > 5:
                    self.tab.drag(start, end)
            self.tab.press("Tab")
        self.tab.saved()

    def _next(self, step):
        """The corner of every page of the sample. It is a link unless the step is on this page."""
        return self.page.locator(".st-key-next").get_by_text(f"Next: {step}")

    def _grid_drawn(self):
        self.page.frame_locator("iframe").locator(".thermdata-chooser[data-stale=false]").wait_for()
        app = next(frame for frame in self.page.frames if "/datasets/" in frame.url)
        for _ in range(2):
            self.page.wait_for_timeout(1500)
            app.wait_for_function(_TILES_DRAWN)

    def _photograph(self, name, seconds=2):
        self.page.mouse.move(SIZE[0] - 1, 0)
        self.page.wait_for_timeout(seconds * 1000)
        file = IMAGES / f"{name}.png"
        picture = Image.open(io.BytesIO(self.page.screenshot()))
        for greys, colours in PALETTES:
            with_palette(picture, greys, colours).save(file, optimize=True)
            if file.stat().st_size < MOST_BYTES:
                return
        raise RuntimeError(f"{file.name} is too large")


def with_palette(picture, greys, colours):
    """In so many greys and other colours. The commonest stay exact, or panels would be tinted and frames blotchy."""
    pixels = np.asarray(picture.convert("RGB"))
    packed, places, counts = np.unique(pixels @ [1 << 16, 1 << 8, 1], return_inverse=True, return_counts=True)
    distinct = packed[:, None] >> [16, 8, 0] & 255
    coloured = np.ptp(distinct, axis=1) > 1
    commonest = distinct[coloured][np.argsort(-counts[coloured])[:EXACT]]
    row = Image.fromarray(distinct[coloured][None].astype(np.uint8))
    others = row.quantize(colours - EXACT, Image.Quantize.MAXCOVERAGE).getpalette()
    levels = np.linspace(0, 255, greys).round().repeat(3)
    palette = np.concatenate([levels, commonest.ravel(), others]).astype(int).reshape(-1, 3)[:256]
    nearest = np.square(distinct[:, None] - palette).sum(axis=2).argmin(axis=1)
    nearest[~coloured] = np.rint(distinct[~coloured, 1] / 255 * (greys - 1))
    result = Image.fromarray(nearest.astype(np.uint8)[places].reshape(pixels.shape[:2]))
    result.putpalette(palette.ravel().tolist())
    return result


def main():
    os.environ.pop("THERMDATA_WEIGHTS", None)  # It would take the starter's place.
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with Server(Path(scratch, "thermdata-project")) as server:
            walk = Walk(browser, server)
            for step in (name for name in vars(Walk) if not name.startswith("_")):
                began = time.monotonic()
                getattr(walk, step)()
                print(f"{time.monotonic() - began:5.0f} s  {step}", flush=True)


if __name__ == "__main__":
    main()
