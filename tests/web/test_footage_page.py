"""The footage page in a browser. The tests share one project, which they change in turn."""

import pytest
from playwright.sync_api import expect

from harness.footage import filmed, write_video
from harness.pages import SLOW, press, sees, type_choice
from harness.projects import add_recording, label, standing
from harness.serving import Server
from thermdata import Project, ingest, list_recordings
from thermdata.media import Tone

ODD_NAME = "<b>a</b> *b* :smile: $c$"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project.create(tmp_path_factory.mktemp("footage") / "project")


@pytest.fixture(scope="module")
def page(browser, project):
    with Server(project.folder) as server, browser.new_context(base_url=server.url) as context:
        context.set_default_timeout(SLOW)
        yield context.new_page()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_one_damaged_upload_neither_turns_the_ingest_red_nor_hides_the_next_step(page, project, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"not a video")
    page.goto("/ingest")
    page.locator("input[type=file]").set_input_files(
        [write_video(tmp_path / "walk.mp4", filmed(1, 50)), tmp_path / "bad.mp4"]
    )
    for name in ("walk", "bad"):
        expect(page.get_by_role("button", name=f"Remove {name}.mp4")).to_be_visible(timeout=SLOW)
    press(page, "Add footage")
    sees(page, "Added 10 frames from 1 file. Warning: bad.mp4 can't be read")
    sees(page, "Next: propose people")
    sees(page, "0 of 10 labelled")
    assert not page.locator(".notice.bad").count()
    assert not list(project.folder.glob("uploads/*"))


def test_more_frames_a_drawn_mask_and_a_new_name(page, project):
    page.locator("a.recording").click()
    sees(page, "Take more frames")
    for field, number in (("Keep one video frame in", 1), ("From, in seconds", 1), ("To, in seconds", 1.2)):
        page.get_by_role("spinbutton", name=field).fill(str(number))
    press(page, "Take more frames")
    sees(page, "Added 4 frames")

    open_tab(page, "Tone")
    type_choice(page, "Recorded in", "black-hot")
    for left, top, right, bottom in ((100, 60, 140, 100), (60, 40, 20, 10)):
        box = page.locator(".picture").bounding_box()
        page.mouse.move(box["x"] + box["width"] * left / 160, box["y"] + box["height"] * top / 120)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * right / 160, box["y"] + box["height"] * bottom / 120)
        page.mouse.up()
    press(page, "Remove box 1")
    press(page, "Apply")
    sees(page, "Redrew 14 frames")
    tone = Tone.from_json(project.recordings[1].tone)
    assert (tone.palette, tone.masks) == ("black-hot", ((20, 10, 60, 40),))
    page.reload()
    expect(page.locator(".picture .box")).to_have_count(1, timeout=SLOW)

    open_tab(page, "Name and group")
    page.get_by_role("textbox", name="Name").fill(ODD_NAME)
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_contain_text(ODD_NAME, timeout=SLOW)


def test_removal_stops_for_a_label_that_was_saved_after_the_question(page, project):
    open_tab(page, "Remove")
    sees(page, "It has no labels")
    label(project, 1, standing(100))
    press(page, "Remove the recording")
    sees(page, "has been worked on meanwhile")
    sees(page, "1 labelled frame, saved by first")
    page.get_by_text("Delete these labels too").click()
    press(page, "Remove the recording")
    sees(page, f"Removed {ODD_NAME}: 14 frames")
    assert not list_recordings(project)


def test_a_cancelled_ingest_goes_on(page, project, tmp_path):
    def cancel(activity, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(project, [write_video(tmp_path / "late.mp4", filmed(2, 15))], progress=cancel)
    page.goto("/ingest")
    sees(page, "An ingest is unfinished. Still to add: late")
    press(page, "Go on from there")
    sees(page, "Added 3 frames")
    expect(page.get_by_text("An ingest is unfinished")).to_have_count(0, timeout=SLOW)


def test_many_recordings_come_a_page_at_a_time_and_back_keeps_the_place(page, project):
    for number in range(14):
        add_recording(project, f"take {number:02}", 1, split="train")
    page.goto("/ingest?find=take&order=Name&page=2")
    expect(page.locator("a.recording b")).to_have_text(["take 12", "take 13"], timeout=SLOW)
    page.locator("a.recording").last.click()
    sees(page, "All recordings")
    page.go_back()
    expect(page.locator("a.recording b")).to_have_text(["take 12", "take 13"], timeout=SLOW)
