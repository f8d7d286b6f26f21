"""Importing by upload, checking the drafts, and publishing an export, as one visit."""

import json
import shutil
from zipfile import ZipFile

from playwright.sync_api import expect

from harness.editing import own_tab
from harness.pages import press, sees
from harness.serving import Server
from tests.workflows.exchange.test_drafts import exported


def upload(page, *files):
    page.locator("input[type=file]").set_input_files(files)
    for file in files:
        expect(page.get_by_role("button", name=f"Remove {file.name}")).to_be_visible()
    expect(page.get_by_role("textbox", name="Labels")).to_be_disabled()  # The server has them.


def test_uploaded_labels_with_a_zip_of_images_become_a_named_data_set(browser, project, tmp_path):
    folder = exported(tmp_path / "set", "coco")
    labels = folder / "annotations/person_keypoints_unsplit.json"
    content = json.loads(labels.read_text())
    content["annotations"][1]["keypoints"][0] = None
    labels.write_text(json.dumps(content))
    shutil.make_archive(tmp_path / "pictures", "zip", folder / "images")
    with Server(project.folder) as server, own_tab(browser, server) as tab:
        page = tab.page
        page.goto(f"{server.url}/exchange?details=true")
        upload(page, tmp_path / "pictures.zip", labels)
        press(page, "Import")
        sees(page, "b.png: Annotation 2: a number of point 1 is missing")
        expect(page.get_by_role("button", name="Remove pictures.zip")).to_have_count(0)

        page.get_by_role("textbox", name="Name").fill("Ward *7*")
        press(page, "Save the details")
        sees(page, "Exports carry: name")
        press(page, "Export")
        sees(page, "Exported 3 frames with 3 people to Ward-7-coco.zip")
        with ZipFile(project.folder / "exports/Ward-7-coco.zip") as archive:
            assert json.loads(archive.read("datacard.json"))["name"] == "Ward *7*"

        press(page, "Check 1 draft")
        sees(page, "Check this import")
        sees(page, "a number of point 1 is missing")
