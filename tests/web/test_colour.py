"""The colour camera in the app: pairing by hand on a recording's page, and showing it in the editor."""

import shutil

import numpy as np
from playwright.sync_api import expect

from harness.colour import write_colour
from harness.editing import own_tab
from harness.footage import filmed, write_video
from harness.pages import press, sees, type_number
from harness.serving import Server
from thermdata import ingest

RED = "canvas => { const [r, g] = canvas.getContext('2d').getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data; return r - g }"  # noqa: E501


def test_a_refused_video_is_paired_by_hand_shown_in_the_editor_and_unpaired(project, browser, tmp_path):
    ingest(project, [write_video(tmp_path / "clip.mp4", filmed(0, 30))])
    red = write_colour(tmp_path / "red.mp4", [np.full((120, 160, 3), (200, 0, 0), np.uint8)] * 5, 10)
    with Server(project.folder) as server, own_tab(browser, server) as tab:
        page = tab.page
        page.goto(address := f"{server.url}/ingest?recording=1&tab=Colour+camera")
        page.locator("input[type=file]").set_input_files(red)
        expect(page.get_by_role("button", name="Remove red.mp4")).to_be_visible()
        press(page, "Pair")
        sees(page, "click three or four spots that both show under “Align by hand”")
        type_number(page, "Offset in seconds", 0)
        for side in range(2):
            for count, (x, y) in enumerate([(40, 40), (300, 60), (200, 220)], 1):
                picture = page.locator(".picture.points").nth(side)
                picture.click(position={"x": x, "y": y})
                expect(picture.locator(".point")).to_have_count(count)
        expect(page.get_by_text("3 pairs of points")).to_be_visible()
        press(page, "Pair with these")
        sees(page, "clip is paired with red.mp4")
        expect(page.get_by_alt_text("The overlay")).to_be_visible()
        assert np.allclose(project.colour.of(1).mapping, np.eye(3), atol=0.5)
        assert not list(project.folder.glob("uploads/*/*"))

        canvas = tab.open(frame=2).page.locator("canvas.picture").element_handle()
        for redness in (100, 200, 0):
            tab.press("/")
            page.wait_for_function(f"canvas => Math.abs(({RED})(canvas) - {redness}) < 15", arg=canvas)
        tab.open(frame=6).button("colour").click()
        tab.says("The colour video has no picture of this moment.")

        page.goto(address)
        page.get_by_text("Pair another video").click()
        page.get_by_role("textbox", name="Or give its path").fill(str(shutil.copy(red, tmp_path / "other.mp4")))
        press(page, "Pair")
        press(page, "Keep the present pairing")
        sees(page, "clip is paired with red.mp4")
        page.reload()
        press(page, "Unpair")
        press(page, "Unpair and delete")
        sees(page, "Did a colour camera film")
        expect(tab.open(frame=2).button("colour")).to_be_hidden()
        project.remove_recording(1)
        tab.says("The recording clip was removed.")
