"""The model at work in the editor, on a real clip."""

import numpy as np
import pytest
from PIL import Image

from harness.editing import head, own_tab
from harness.projects import label
from harness.serving import Server, eventually
from thermdata import Project, ingest, propose_people
from thermdata.curate.scored import beginnings
from thermdata.pose import People, Predictions
from thermdata.pose.boxes import centres, iou

LEFT_HIP = 11


@pytest.fixture(scope="module")
def served(tmp_path_factory, shared, weights):
    project = Project.create(tmp_path_factory.mktemp("model"))
    ingest(project, [shared / "data/thermal-video/0118_1913.mp4"])
    project.frames.set_splits([frame.id for frame in project.frames.find()], "train")
    propose_people(project, weights=weights)
    with Server(project.folder) as server:
        yield project, server


def offered(project, frame_id):
    frame = project.frames[frame_id]
    return project.proposals[frame.carried_id or frame.proposal_id]


def test_the_frames_ahead_get_thorough_proposals_and_a_fix_reaches_the_next(served, browser):
    project, server = served
    with own_tab(browser, server) as tab:
        tab.open(frame=30)
        eventually(lambda: all(offered(project, frame_id).method == "thorough" for frame_id in range(31, 36)))
        assert offered(project, 30).method == "fast"
        with tab.page.expect_response(
            lambda response: "/claim" in response.url and bool(project.frames[31].carried_id)
        ):
            tab.hover(offered(project, 30).predictions.joints[0, LEFT_HIP])
            tab.press("q")
        assert tab.go("Enter") == 31
        tab.go("Enter")
        tab.saved()
    accepted = head(project, 31)
    assert project.proposals[accepted.proposal_id].method == "carried"
    estimated = project.proposals[project.frames[31].proposal_id].predictions.hidden
    assert np.flatnonzero((accepted.people.visibility == 1) != estimated).tolist() == [LEFT_HIP]
    assert accepted.effort.untouched


@pytest.mark.parametrize(("frame_id", "how"), [(26, "click"), (22, "box"), (18, "double click")])
def test_a_missed_person_is_one_gesture(served, browser, frame_id, how):
    project, server = served
    with own_tab(browser, server) as tab:
        tab.open(frame=frame_id)
        box = offered(project, frame_id).predictions.boxes[0]
        tab.press(*["Delete"] * len(offered(project, frame_id).predictions))
        tab.saved()
        assert not head(project, frame_id).people
        if how == "double click":
            tab.click(centres(box), click_count=2)
        else:
            tab.press("Shift+N")
            tab.click(centres(box)) if how == "click" else tab.drag(box[:2], box[2:])
        people = eventually(lambda: head(project, frame_id).people)
    assert (len(people), people.labelled.sum() > 12) == (1, True)
    assert iou(people.boxes[0], box) > 0.6


def test_contrast_opens_up_raw_values_that_the_stored_image_has_lost(project, tmp_path, browser):
    raw = np.tile(np.linspace(7000, 7200, 320), (240, 1)).astype(np.uint16)
    raw[100:108, 100:104], raw[100:108, 104:108] = 7500, 7700  # Both beyond white.
    Image.fromarray(raw).save(tmp_path / "hot.png")
    ingest(project, [tmp_path / "hot.png"])
    grey = """([x, y]) => {
        const canvas = document.elementFromPoint(x, y).shadowRoot.querySelector(".picture");
        const { left, top } = canvas.getBoundingClientRect();
        return canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data[0];
    }"""
    with Server(project.folder) as server, own_tab(browser, server) as tab:
        tab.open(frame=1)
        assert [tab.page.evaluate(grey, tab.on_screen((x, 104))) for x in (102, 106)] == [255, 255]
        tab.page.get_by_label("Contrast", exact=True).fill("-0.8")
        tab.says("Raw values")
        warm, hot = (tab.page.evaluate(grey, tab.on_screen((x, 104))) for x in (102, 106))
    assert warm + 20 < hot < 255


def test_a_label_is_assisted_even_if_the_person_of_a_double_click_was_deleted(served, browser):
    project, server = served
    box = offered(project, 14).predictions.boxes[0]
    label(project, 14, People.of(), blind=True)
    assert beginnings(project, [project.frames[14]]) == ["blind"]
    project.proposals.add(offered(project, 14).model_id, [(14, Predictions.of())])  # So that the audit finds nothing.
    with own_tab(browser, server) as tab:
        tab.open(frame=14).click(centres(box), click_count=2)
        eventually(lambda: head(project, 14).people)
        tab.press("Delete", "b")
        tab.drag(box[:2], box[2:])
        tab.go("Enter")
        tab.saved()
    assert beginnings(project, [project.frames[14]]) == ["from yolo11n-pose.pt"]
