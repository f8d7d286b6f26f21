"""The Score and Propose pages, in a real browser: another model's predictions, and keeping their place."""

import json
import re

import pytest
from playwright.sync_api import expect

from harness import other_models as tools
from harness.pages import SLOW, press, sees, type_choice
from harness.projects import add_recording, label, predicted, standing
from harness.serving import Server
from thermdata import Project, export_labels

TWO = standing(200, 450)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("score") / "project")
    for frame_id in add_recording(project, "clip", 3, split="test"):
        label(project, frame_id, TWO)
    return project


@pytest.fixture(scope="module")
def page(browser, project):
    with Server(project.folder) as server:
        context = browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 800})
        yield context.new_page()
        context.close()


def test_predictions_are_uploaded_scored_and_found_again(page, project, tmp_path):
    export_labels(project, tmp_path / "out")
    listing = json.loads((tmp_path / "out/annotations/person_keypoints_test.json").read_text())
    listing["images"] = [image | {"id": 50 + image["id"]} for image in listing["images"]]
    page.goto("/score")
    page.get_by_role("tab", name="Another model's predictions").click()
    page.get_by_role("textbox", name="Name").fill("*vit* <b>")
    page.locator("input[type=file]").first.set_input_files(
        tools.results(tmp_path, {51: predicted(TWO), 52: predicted(TWO)})
    )
    sees(page, "results.json")
    press(page, "Import")
    sees(page, "Under “More options”, give the COCO file")

    page.get_by_text("More options", exact=True).click()
    page.locator("input[type=file]").last.set_input_files(tools.dump(tmp_path / "theirs.json", listing))
    sees(page, "theirs.json")
    press(page, "Import")
    sees(page, "Read 4 people in 2 frames from a COCO results list, as the predictions of *vit* <b>.")
    expect(page.get_by_text("results.json")).to_have_count(0, timeout=SLOW)
    assert not any((project.folder / "uploads").iterdir())

    press(page, "Score it")
    sees(page, "*vit* <b> on 3 frames of the test split")
    type_choice(page, "Frames", "all")
    press(page, "Score")
    sees(page, "has no predictions for 1 frame")
    page.reload()
    sees(page, "*vit* <b> on 3 frames")
    expect(page).to_have_url(re.compile("frames=all"), timeout=SLOW)
    expect(page.get_by_role("combobox", name="Frames")).to_have_value("all", timeout=SLOW)


def test_propose_keeps_its_options_over_a_reload(page):
    page.goto("/propose")
    page.get_by_role("radio", name="thorough").click()
    expect(page).to_have_url(re.compile("effort=thorough"), timeout=SLOW)
    page.get_by_text("More options").click()
    type_choice(page, "Recording", "clip")
    expect(page).to_have_url(re.compile("recording=clip"), timeout=SLOW)
    page.reload()
    expect(page.get_by_role("combobox", name="Recording")).to_have_value("clip", timeout=SLOW)
    expect(page.get_by_role("radio", name="thorough")).to_be_checked(timeout=SLOW)
