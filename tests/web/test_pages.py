"""The pages around the editor, when empty, failing and in use. test_loop.py walks the main path."""

import re

import pytest
from playwright.sync_api import expect

from harness.editing import own_tab
from harness.pages import go_to, press, sees, type_choice, type_number
from harness.projects import add_proposals, add_recording, add_simulated, label, predicted, standing
from harness.serving import Server, free_port
from thermdata import Project, export_labels, ingest, status
from thermdata.simulate import Clip

ODD_NAME = "<b>a</b> *b* :smile: $c$"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Starts empty; the tests fill it in turn."""
    return Project.create(tmp_path_factory.mktemp("pages") / "project")


@pytest.fixture(scope="module")
def server(project):
    """Cut off from the weights' download by a proxy that isn't there."""
    with Server(
        project.folder, env={"HTTPS_PROXY": f"http://127.0.0.1:{free_port()}", "NO_PROXY": "127.0.0.1"}
    ) as server:
        yield server


@pytest.fixture(scope="module")
def tab(browser, server):
    with own_tab(browser, server) as tab:
        yield tab


def test_an_empty_projects_pages_say_what_to_do_first_and_ask_no_other_host(tab, server):
    page, requested = tab.page, []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.url)
    sees(page, "Next: add footage")
    for title, text in {
        "Propose": "no frames to propose people in",
        "Team": "no frames to label",
        "Score": "nothing to score against",
        "Failures": "There are no frames yet",
        "Browse": "no frames to browse",
        "Train": "nothing to train on",
    }.items():
        go_to(page, title)
        sees(page, text)
    assert [url for url in requested if url.startswith("http") and not url.startswith(server.url)] == []


def test_the_sample_opens_in_the_editor_apart_from_the_project_and_trains_a_starter_offline(tab, server, project):
    page = tab.page
    page.goto(server.url)
    press(page, "Try the sample")
    page.wait_for_selector("[data-frame]", timeout=120_000)
    sample = status(Project.open(project.folder.with_name("thermdata-sample")))
    assert (sample.frames, len(project.frames)) == (200, 0)
    assert all(sample.splits[split]["labelled"] for split in ("train", "val", "test"))
    tab.says("Proposals are on their way")
    go_to(page, "Home")
    sees(page, "These clips are simulated")
    sees(page, "Training a starter model")
    press(page, "Cancel")
    sees(page, "Cancelled")
    press(page, "Go to your own project")
    sees(page, "Next: add footage")


def test_a_wrong_path_is_reported_as_it_was_typed(tab, server):
    tab.page.goto(f"{server.url}/ingest")
    tab.page.get_by_label("Or give paths on this computer").fill(f'"/{ODD_NAME}.mp4"')
    press(tab.page, "Add footage")
    expect(tab.page.locator(".notice.bad")).to_contain_text(f"There is no file or folder /{ODD_NAME}.mp4")


def test_without_the_weights_it_says_what_to_download_and_offers_labelling_by_hand(tab, server, project):
    add_recording(project, ODD_NAME, 6, split="train")
    tab.page.goto(f"{server.url}/propose")
    press(tab.page, "Propose")
    sees(tab.page, re.compile(r"Download https://\S+/yolov8n-pose\.pt and save it as \S+yolov8n-pose\.pt"))
    press(tab.page, "Label by hand instead")
    tab.shows(1).says(ODD_NAME)


def test_the_team_page_shows_pace_and_makes_queues_and_calibration_batches(tab, server, project):
    page = tab.page
    add_proposals(project, range(1, 7), predicted(standing(100)))
    label(project, 1, seconds=12)
    page.goto(f"{server.url}/team")
    expect(page.get_by_test_id("stMetricValue")).to_have_text(["300", "0.0", "100%", "5", "60 s"])

    page.get_by_role("tab", name="Queues").click()
    page.get_by_label("Name", exact=True).fill(ODD_NAME)
    press(page, "Add the queue")
    expect(page.get_by_test_id("stText").get_by_text(ODD_NAME)).to_be_visible()

    page.get_by_role("tab", name="Agreement").click()
    press(page, "Add a calibration batch")
    press(page, "Label the latest batch")
    tab.shows().says("Calibration")
    for author in ("first", "second"):
        label(project, 2, standing(100), author=author, blind=True)
    go_to(page, "Team")
    page.get_by_role("tab", name="Agreement").click()
    sees(page, "Between first, second.")


def test_the_failures_page_leads_to_label_errors_and_to_frames_worth_labelling(tab, server, project, tmp_path):
    page = tab.page
    for queue in project.queues.all():
        if queue.stored_id:
            project.queues.remove(queue)
    label(project, 3, standing(100, 101))
    page.goto(f"{server.url}/failures")
    page.get_by_role("tab", name="Label errors").click()
    sees(page, "1 duplicate person")
    press(page, "Go through them in the editor")
    tab.shows(3)

    Clip(0, seconds=1).write(tmp_path / "simulated.mp4")
    ingest(project, [tmp_path / "simulated.mp4"])
    add_proposals(project, range(7, 12), predicted(standing(400, height=120)))
    go_to(page, "Failures")
    page.get_by_role("tab", name="What to label next").click()
    press(page, "Select and queue")
    press(page, "Label them")
    assert tab.shows().frame in range(7, 12)


def test_the_contact_sheet_names_the_palette_which_can_be_changed(tab, server, project):
    page = tab.page
    page.goto(f"{server.url}/ingest")
    sees(page, "simulated · white-hot")
    page.get_by_text("Palette, masks and window").click()
    type_choice(page, "Recorded in", "black-hot")
    press(page, "Apply")
    sees(page, "Redrew 5 frames")
    sees(page, "simulated · black-hot")


def test_an_uploaded_zip_can_be_tried_and_the_project_backed_up(tab, server, project, tmp_path):
    page, archive = tab.page, export_labels(project, tmp_path / "labels.zip", format="cvat").folder
    page.goto(f"{server.url}/exchange")
    page.locator("input[type=file]").set_input_files(archive)
    expect(page.get_by_role("button", name="Remove labels.zip")).to_be_visible()
    press(page, "Try it without changing anything")
    sees(page, "3 frames had the same label already")
    go_to(page, "Home")
    press(page, "Back up")
    sees(page, "Backed up the database")
    assert status(Project.open(f"{project.folder}-backup")).labelled == 3


def test_a_large_projects_figures_follow_its_page(tab, server, project):
    label(project, add_recording(project, "long", 1000, split="train")[0], standing(100), author="latest", seconds=36)
    messages = []  # The notice may be replaced before it is painted.
    tab.page.once("websocket", lambda socket: socket.on("framereceived", lambda data: messages.append(data)))
    tab.page.goto(f"{server.url}/team")
    expect(tab.page.get_by_test_id("stMetricValue").nth(3)).to_have_text(f"{status(project).to_do:,}")
    assert any(b"Working this out" in message for message in messages)


def test_a_study_is_run_from_the_train_page_and_its_run_adopted(browser, tmp_path):
    project = Project.create(tmp_path)
    for seed, split in enumerate(["train", "val", "test"]):
        add_simulated(project, seed, split, 2)
    project.set("weights", "yolov8n-pose.yaml")
    with Server(project.folder) as server, own_tab(browser, server) as tab:
        page = tab.page
        page.goto(f"{server.url}/train")
        page.get_by_role("tab", name="Studies").click()
        for name, number in {"Seeds": 1, "Epochs": 1, "Image size": 64}.items():
            page.get_by_role("button", name="Run the study").wait_for()
            type_number(page, name, number)
        press(page, "Run the study")
        sees(page, "The report is")
        expect(page.frame_locator("iframe").get_by_text("no clear difference")).to_have_count(4)
        project.set("proposer", "study-arm1-seed0")
        page.get_by_role("tab", name="Runs").click()
        press(page, "Make it the proposer")
        sees(page, "study-arm5-seed0 is now the project's proposer")
