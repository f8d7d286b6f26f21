"""The pages around the editor, when empty, failing and in use. test_loop.py walks the main path."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from harness.editing import own_tab
from harness.footage import filmed, write_video
from harness.pages import SLOW, go_to, press, sees, type_choice, type_number
from harness.projects import add_proposals, add_recording, add_simulated, label, predicted, standing
from harness.serving import Server, eventually, free_port
from thermdata import Project, audit, export_labels, ingest, status
from thermdata.simulate import Clip
from thermdata.store import JobState
from thermdata.workflows.labelling.sharing import invite
from thermdata.workflows.scoring.score import report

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
        "Annotate": "no frames to label",
        "Ingest": "Add footage",
        "Team": "no frames to label",
        "Score": "nothing to score against",
        "Failures": "There are no frames yet",
        "Browse": "no frames to browse",
        "Train": "nothing to train on",
    }.items():
        go_to(page, title)
        sees(page, text)
    go_to(page, "Team")
    page.get_by_role("tab", name="Sign-in links").click()
    sees(page, "The app answers on this computer only")
    assert [url for url in requested if url.startswith("http") and not url.startswith(server.url)] == []


def test_the_sample_leads_from_the_editor_through_scoring_to_the_failures_offline(tab, server, project):
    page = tab.page
    page.goto(server.url)
    press(page, "Try the sample")
    page.wait_for_selector("[data-frame]", timeout=SLOW)
    sample = Project.open(project.folder.with_name("thermdata-sample"))
    assert (len(sample.frames), len(project.frames)) == (200, 0)
    assert all(status(sample).splits[split]["labelled"] for split in ("train", "val", "test"))
    sees(page, "Next: correct 3 frames")
    eventually(lambda: status(sample).proposed == 200)
    for frame in (2, 3, 4):
        label(sample, frame)
    page.get_by_role("link", name="Next: score the model").click()
    press(page, "Score")
    page.get_by_role("link", name="Next: see the failures").click(timeout=SLOW)
    sees(page, "Weak on")
    expect(page.locator(".close-up img").first).to_be_in_viewport(ratio=1)
    go_to(page, "Home")
    sees(page, "These clips are simulated")
    press(page, "Skip this step")
    sees(page, "Next: train a model")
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
    type_number(page, "From frame", 10)
    sees(page, f"4 frames: {ODD_NAME}.mp4, frame 10 to {ODD_NAME}.mp4, frame 25")
    for _ in range(2):
        press(page, "Add the queue")
        expect(page.get_by_test_id("stText").get_by_text(ODD_NAME, exact=True)).to_be_visible()

    page.get_by_role("tab", name="Agreement").click()
    page.get_by_role("button", name="Add a calibration batch").dblclick()
    press(page, "Label the latest batch")
    tab.shows().says("Calibration")
    made = {queue.name: project.queues.frame_ids(queue) for queue in project.queues.all() if queue.stored_id}
    assert made == {ODD_NAME: {3, 4, 5, 6}, "Calibration 1": {1, 2, 3, 4, 5, 6}}
    for author in ("first", "second"):
        label(project, 2, standing(100), author=author, blind=True)
    page.go_back()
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
    expect(page.locator(".close-up span")).to_have_text([audit(project).findings[0]["reason"]])
    for _ in range(2):
        press(page, "Go through them in the editor")
        tab.shows(3)
        page.go_back()
    assert [queue.name for queue in project.queues.all() if queue.stored_id] == ["Audit"]
    press(page, "Dismiss")
    page.get_by_text("Show the dismissed").click()
    press(page, "Restore")
    sees(page, "1 duplicate person")

    Clip(0, seconds=1).write(tmp_path / "simulated.mp4")
    ingest(project, [tmp_path / "simulated.mp4"])
    add_proposals(project, range(7, 12), predicted(standing(400, height=120)))
    page.get_by_role("tab", name="What to label next").click()
    press(page, "Select and queue")
    press(page, "Label them")
    assert tab.shows().frame in range(7, 12)


def test_back_and_a_reload_find_failures_on_its_model_and_slice(tab, server, project):
    page, done = tab.page, list(project.frames.find(states=["done"]))
    for name in ("older.pt", "newer.pt"):
        model = project.models.register(name, name, name)
        project.scores.add_predictions(model.id, [(frame.id, predicted(standing(100), 9)) for frame in done])
        report(project, model, done, "all")

    def is_in_place():
        sees(page, "Back to the weakest slices")
        expect(page.get_by_role("combobox", name="Model")).to_have_value("older.pt")
        assert parse_qs(urlsplit(page.url).query) == {"model": ["older.pt"], "slice": ["upright"]}

    page.goto(f"{server.url}/failures")
    type_choice(page, "Model", "older.pt")
    page.locator(".st-key-look-at-upright button").click()
    is_in_place()
    page.locator(".close-up").first.click()
    tab.shows()
    page.go_back()
    is_in_place()
    go_to(page, "Score")  # Which has a `model` of its own.
    sees(page, "By joint")
    expect(page.locator(".frames a").first).to_contain_text(f"{ODD_NAME}.mp4, frame ")
    page.go_back()
    is_in_place()
    entries = page.evaluate("history.length")
    page.get_by_role("tab", name="What to label next").click()
    page.wait_for_url("**/failures?tab=What+to+label+next")
    assert page.evaluate("navigation.canGoForward && history.length") == entries


@pytest.mark.parametrize(
    ("path", "role", "name", "choice"),
    [
        ("propose?more=true", "combobox", "Recording", "simulated"),
        ("score", "combobox", "Frames", "train"),
        ("team?tab=Queues", "spinbutton", "Take one in", "3"),
        ("failures?tab=What+to+label+next", "spinbutton", "Frames", "7"),
        ("train", "combobox", "Augmentation", "stock"),
        ("train?tab=Studies", "spinbutton", "Seeds", "2"),
        ("exchange", "combobox", "Format", "CVAT"),
    ],
)
def test_back_and_a_reload_keep_each_pages_choices(tab, server, path, role, name, choice):
    page = tab.page
    page.goto(f"{server.url}/{path}")
    control = page.get_by_role(role, name=name)
    control.wait_for()
    before = page.url
    (type_choice if role == "combobox" else type_number)(page, name, choice)
    page.wait_for_url(lambda url: url != before)
    chosen, address = control.input_value(), page.url
    assert chosen.startswith(choice)
    go_to(page, "Home")
    sees(page, "Your project")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(control).to_have_value(chosen)
        assert page.url == address


def test_home_shows_what_was_cancelled_without_a_tick_until_it_is_left(tab, server, project):
    page = tab.page
    job = project.jobs.add("propose", {})
    project.jobs.report(job, "Finding people", 4, 11)
    project.jobs.end(job, JobState.CANCELLED)
    page.goto(server.url)
    sees(page, "Proposing was cancelled at 4 of 11.")
    expect(page.locator(".steps i").nth(1)).to_have_text("!")
    press(page, "Leave it")
    expect(page.locator(".steps i").nth(1)).to_have_text("✓")
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(page.get_by_test_id("stTopNavLink").get_by_text("Import and export")).to_be_in_viewport(ratio=1)


def test_home_leads_on_after_a_damaged_video_and_back_to_a_cancelled_ingest(tab, server, project, tmp_path):
    def cancel(activity, done, total):
        raise KeyboardInterrupt

    page, step = tab.page, tab.page.locator(".steps i").first
    (tmp_path / "bad.mp4").write_bytes(b"not a video")
    write_video(tmp_path / "good.mp4", filmed(1, 15))
    assert "bad.mp4" in str(ingest(project, [tmp_path]))
    page.goto(server.url)
    sees(page, "Next: propose people")
    expect(step).to_have_text("✓")
    expect(page.locator(".notice.bad")).to_have_count(0)

    with pytest.raises(KeyboardInterrupt):
        ingest(project, [write_video(tmp_path / "late.mp4", filmed(2, 15))], progress=cancel)
    page.reload()
    sees(page, "Adding footage stopped before the end. Still to be added: late")
    expect(step).to_have_text("!")
    press(page, "Finish the ingest")
    press(page, "Go on from there")
    sees(page, "Added 3 frames")
    go_to(page, "Home")
    expect(step).to_have_text("✓")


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


def test_an_annotator_who_joins_an_empty_project_waits_and_then_gets_the_editor(browser, tmp_path):
    project, port = Project.create(tmp_path), free_port()
    url = f"http://127.0.0.1:{port}"
    with Server(project.folder, "--public-url", url, port=port), browser.new_context() as context:
        page, held = context.new_page(), []
        page.route("**/editor/main.js", lambda route: held.append(route))
        page.goto(invite(project, "early", url=url))
        sees(page, "once the project's owner has added footage")
        expect(page.get_by_role("button", name="Add footage")).to_have_count(0)
        add_recording(project, "late", 1)
        sees(page, "Opening the editor")
        eventually(lambda: page.wait_for_timeout(10) or held)[0].continue_()
        page.wait_for_selector("[data-frame]", timeout=SLOW)
