"""A thermal clip through every step, by clicking."""

import json
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from harness.editing import own_tab
from harness.pages import SLOW, go_to, press, sees, type_choice, type_number
from harness.serving import Server
from tests.web.watching import Watch
from thermdata import status
from thermdata.browse.install import mongod_program
from thermdata.support.progress import silent


def test_a_clip_goes_through_the_whole_loop_in_the_browser(project, clip_and_weights, browser, tmp_path):
    """Nor does it open an outside connection, or touch the user's settings."""
    clip, weights = clip_and_weights
    mongod_program(silent)  # The one download, besides weights.
    watch = Watch(tmp_path)
    with Server(project.folder, env=watch.env) as server, watch.on(server.process), own_tab(browser, server) as tab:
        page = tab.page
        page.goto(server.url)
        press(page, "Add footage")
        page.locator("input[type=file]").set_input_files(clip)
        expect(page.get_by_role("button", name=f"Remove {clip.name}")).to_be_visible()
        press(page, "Add footage")
        sees(page, "Added 59 frames from 1 file.")

        press(page, "Next: propose people")
        type_choice(page, "Model", weights)
        press(page, "Propose")
        page.reload()  # The job doesn't depend on the tab.
        sees(page, "people in 59 frames.")

        frame = next(
            f for f in project.frames.find() if f.id > 15 and len(project.proposals[f.proposal_id].predictions)
        )
        knee = project.proposals[frame.proposal_id].predictions.joints[0, 13]
        tab.open(frame=frame.id).drag(knee, knee + 30)
        page.reload()
        tab.shows(frame.id).drag(knee + 30, knee + 15)  # It can only be grabbed there if it is shown there.
        for _ in range(8):
            tab.go("Enter")
        tab.saved()
        assert status(project).labelled == 8
        label = project.labels[project.frames[frame.id].accepted_id]
        assert label.people.joints[0, 13] == pytest.approx(knee + 15, abs=1)
        assert sum(len(person.touched) for person in label.provenance) == 1

        go_to(page, "Train")
        type_choice(page, "Start from", weights)
        type_number(page, "Epochs", 1)
        type_number(page, "Image size", 320)
        press(page, "Train")
        sees(page, f"Trained run-1 from {weights.name} with oks+l1 for 1 epoch.")
        press(page, "Propose with this run")
        sees(page, "run-1 proposed")

        go_to(page, "Score")
        press(page, "Score")
        sees(page, "run-1 on 8 frames")
        sees(page, "This model trained on 8 of the frames")
        press(page, "See the failures")
        expect(page.locator(".close-up img").first).to_be_visible()

        press(page, "Browse them in FiftyOne")
        fiftyone = page.frame_locator("iframe")
        expect(fiftyone.locator("[data-cy=entry-counts]")).to_contain_text("8 samples", timeout=SLOW)
        expect(fiftyone.locator("[data-cy=looker]").first).to_be_visible()
        press(page, "Stop FiftyOne")
        sees(page, "Start FiftyOne")

        go_to(page, "Predict")
        type_choice(page, "Model", "run-1")
        page.get_by_role("textbox", name="Footage").fill(str(clip))
        press(page, "Predict")
        sees(page, "Made with run-1.")
        page.locator("video").evaluate("video => video.play()")
        page.wait_for_function("document.querySelector('video').currentTime > 0.2")
        table = page.request.get(server.url + page.get_by_role("link", name="the table").get_attribute("href"))
        assert f"{clip.name},290," in table.text()

        go_to(page, "Import and export")
        press(page, "Export")
        sees(page, "Exported 8 frames")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download coco.zip").click()
        exported = json.loads(ZipFile(download.value.path()).read("annotations/person_keypoints_train.json"))
    assert exported["annotations"][0]["keypoints"][39:41] == pytest.approx(knee + 15, abs=1)
