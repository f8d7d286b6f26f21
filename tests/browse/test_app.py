"""The real FiftyOne App in the Browse page, clicked in a browser.

Starting and loading it takes seconds, so these tests take turns with one project and one page.
"""

import re
import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

import httpx
import pytest
from playwright.sync_api import TimeoutError as PageTimeoutError
from playwright.sync_api import expect

from harness.projects import add_recording, label, predicted, standing
from harness.serving import Server, eventually
from tests.indexes import BACK, FALSE, GOOD, HIDDEN, MISSED, OFF, PROPOSED, add_scores, fill
from thermdata import remove_recording, rename_recording
from thermdata.store import Project, State
from thermdata.store.runs import labels_of
from thermdata.workflows.background import jobs
from thermdata.workflows.browsing.index import VIEWS, set_excluded
from thermdata.workflows.scoring.failures import failures

PATIENCE = 180_000
SLUG = {view.name: view.slug for view in VIEWS}
EARLIER, ACTIVITY = "$earlier & <b>", "$lifting & 走る"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """EARLIER is exact, has no predictions for two frames, and trained on a third."""
    project = fill(Project.create(tmp_path_factory.mktemp("app") / "project"))
    project.frames.set_activity(project.frames[OFF], project.frames[BACK], ACTIVITY)
    [learnt] = add_recording(project, "yard", 1, split="train")
    label(project, learnt, standing(200))
    labels = {i: project.labels.history(i)[-1].people for i in (GOOD, OFF, BACK, MISSED, learnt)}
    model = add_scores(project, EARLIER, {frame_id: predicted(people) for frame_id, people in labels.items()})
    project.runs.update(replace(project.runs.add("run", {}, labels_of([project.frames[learnt]])), model_id=model.id))
    add_scores(project, "model.pt", {})
    return project


@pytest.fixture(scope="module")
def page(browser, project):
    with Server(project.folder) as server, browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.goto(f"{server.url}/browse?view=all-frames")
        part(page.frame_locator("iframe"), "looker").first.wait_for()
        yield page


@pytest.fixture(scope="module")
def app(page):
    return page.frame_locator("iframe")


@pytest.fixture(scope="module")
def url(project, page):
    return next(job.url for job in jobs.latest(project) if job.kind == "browse")


@pytest.fixture(scope="module")
def client(url):
    origin = url.partition("/datasets")[0]
    with httpx.Client(base_url=origin, trust_env=False, timeout=PATIENCE / 1000, follow_redirects=True) as client:
        yield client


def part(app, name):
    return app.locator(f'[data-cy="{name}"]')


def tiles(app, number):
    found = part(part(app, "fo-grid"), "looker")
    expect(found).to_have_count(number, timeout=PATIENCE)
    return found


def select(tile):
    tile.click(position={"x": 10, "y": 10})


def chips(app):
    """The OKS that each tile shows, in the order of reading."""
    return part(app, "fo-grid").evaluate(
        """grid => [...grid.querySelectorAll("[data-cy=tag-oks]")]
            .map(chip => [chip.closest("[data-cy=looker]").getBoundingClientRect(), +chip.textContent])
            .sort(([a], [b]) => a.top - b.top || a.left - b.left).map(([, oks]) => oks)"""
    )


def chosen(app, name, value):
    expect(app.get_by_label(name, exact=True)).to_have_value(value, timeout=PATIENCE)


def choose(app, name, value):
    app.get_by_label(name, exact=True).select_option(value)
    chosen(app, name, value)


def open_saved_view(app, name):
    """With the App's own list."""
    part(app, "saved-views-selection").click()
    part(app, f"saved-views-{SLUG[name]}-selection-option").click()
    chosen(app, "View", SLUG[name])


def run(app, icon, result, tick=None):
    app.get_by_text(icon, exact=True).last.click()
    if tick:
        app.get_by_text(tick).click()
    app.get_by_role("button", name="Execute").click()
    app.get_by_text(result).wait_for()


def tag(app, within, text):
    part(within, "action-tag-sample-labels").click()
    part(app, "tagger-switch-sample").click()
    part(app, "sample-tag-input").fill(text)
    part(app, "sample-tag-input").press("Enter")
    app.get_by_text("Apply", exact=True).click()


def queued(project):
    queue = [queue for queue in project.queues.all() if queue.stored_id][-1]
    frames, _ = project.queues.claim(queue, annotator="a", holder="a", keep=[], after=None, count=99)
    project.queues.release("a")
    return queue.name, frames


def stages(client, url, **choice):
    names = {"d": url.rpartition("/")[2], "s": client.head(url, params=choice).url.params["view"]}
    query = "query($d: String!, $s: String!) { dataset(name: $d) { stages(slug: $s) } }"
    return client.post("/graphql", json={"query": query, "variables": names}).json()["data"]["dataset"]["stages"]


def samples(client, url, **choice):
    """What the App is served for an address."""
    names = {"d": url.rpartition("/")[2], "v": stages(client, url, **choice)}
    query = """query($d: String!, $v: BSONArray!) { samples(dataset: $d, view: $v, first: 99, filter: {}) {
        ... on SampleItemStrConnection { edges { node { ... on ImageSample { sample } } } } } }"""
    answer = client.post("/graphql", json={"query": query, "variables": names})
    return [edge["node"]["sample"] for edge in answer.json()["data"]["samples"]["edges"]]


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("Worst OKS", [MISSED, OFF, BACK, HIDDEN, FALSE, GOOD]),
        ("Most uncertain", [PROPOSED]),
        ("Suspected label errors", [BACK]),
        ("Regressions", [MISSED, OFF, BACK]),
        ("Occluded", [HIDDEN]),
        ("Rotated", [BACK, PROPOSED]),
        ("Back-facing", [BACK, PROPOSED]),
        ("Missed people", [MISSED]),
        ("False detections", [FALSE]),
    ],
)
def test_saved_views(client, url, name, frames):
    assert [sample["frame"] for sample in samples(client, url, view=SLUG[name])] == frames


@pytest.mark.parametrize("model", [EARLIER, "model.pt"])
def test_each_slice_has_the_people_and_the_oks_that_failures_gives_it(project, client, url, model):
    slices = failures(project, model=model).slices
    assert {"front-facing", "upright", "standing", f"activity: {ACTIVITY}"} < {one.name for one in slices}
    for one in slices:
        found = samples(client, url, model=model, slice=one.name)
        oks = [person["oks"] for sample in found for person in sample["label_boxes"]["detections"]]
        assert sorted(sample["frame"] for sample in found) == sorted(frame for frame, _ in one.worst_frames), one.name
        assert (len(oks), sum(oks) / len(oks)) == (one.people, pytest.approx(one.oks)), one.name


def test_a_model_that_was_not_run_on_a_frame_has_no_score_there(client, url):
    found = {sample["frame"]: sample for sample in samples(client, url, model=EARLIER)}
    assert (found[MISSED]["oks"], len(found[MISSED]["prediction"]["keypoints"])) == (1, 2)
    assert (found[HIDDEN].get("oks"), found[HIDDEN].get("prediction")) == (None, None)
    assert found[HIDDEN]["label_boxes"]["detections"][0].get("oks") is None


def test_choices_whose_names_differ_in_no_latin_letter_are_two_views(client, url):
    slugs = [client.head(url, params={"slice": f"activity: {name}"}).url.params["view"] for name in "走歩走"]
    assert slugs[0] == slugs[2] != slugs[1]


def test_a_link_to_an_unknown_model_or_slice_says_so(client, url):
    assert "gone hasn't been scored" in client.get(url, params={"model": "gone"}).text
    assert "There is no slice flying" in client.get(url, params={"slice": "flying"}).text


def test_failures_leads_to_its_model_and_slice_and_a_reload_keeps_them(page, app, url):
    page.goto(f"{page.url.partition('/browse')[0]}/failures?model={quote(EARLIER)}&slice=front-facing")
    page.get_by_role("button", name="Browse them in FiftyOne").click()
    chosen(app, "Model", EARLIER)
    eventually(lambda: chips(app) == [1, 1, 1])

    choose(app, "View", "people")
    wanted = {"view": "people", "slice": "front-facing", "model": EARLIER}
    page.wait_for_url(lambda address: dict(parse_qsl(urlsplit(address).query)) == wanted)
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.reload()
    for name, value in wanted.items():
        chosen(app, name.title(), value)
    eventually(lambda: chips(app) == [1, 1, 1, 1])

    open_saved_view(app, "All frames")
    page.wait_for_url("**/browse?view=all-frames")
    chosen(app, "Model", "model.pt")
    tiles(app, 9)
    page.frame(url=lambda address: address.startswith(url)).wait_for_function(
        """() => [[0x22, 0xdd, 0x55], [0x3d, 0x9b, 0xff]].every(colour =>
            [...document.querySelectorAll('[data-cy=fo-grid] canvas')].filter(c => c.width).some(canvas => {
                const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
                return data.some((_, i) => i % 4 == 0 && colour.every((value, c) => Math.abs(data[i + c] - value) < 9));
            }))"""
    )
    outside = [r for r in requests if r.url.startswith("http") and urlsplit(r.url).hostname != "127.0.0.1"]
    assert {request.failure for request in outside} <= {"csp"}
    assert not app.get_by_text("Dismiss").count()


def test_the_app_has_the_window_below_the_navigation(page):
    box = page.locator("iframe").bounding_box()
    assert (box["x"], box["width"], box["y"] + box["height"]) == (0, 1280, 800)
    assert box["y"] <= 60


def test_an_earlier_sort_does_not_override_a_saved_view(app):
    def put_the_best_first():
        """The App drops a sort that is chosen while a view is still arriving, so this may take two goes."""
        part(app, "selector-Sort by").fill("")
        part(app, "selector-Sort by").fill("oks")
        with suppress(PageTimeoutError):
            part(app, "selector-result-oks").click(timeout=5000)
            app.get_by_title("Ascending").click(timeout=5000)
        with suppress(AssertionError):
            return eventually(lambda: len(oks := chips(app)) == 6 and oks == sorted(oks, reverse=True), 8)
        part(app, "selector-Sort by").blur()
        return False

    open_saved_view(app, "Worst joint")
    tiles(app, 6)
    eventually(put_the_best_first)
    open_saved_view(app, "Worst OKS")
    eventually(lambda: len(oks := chips(app)) == 6 and oks == sorted(oks))


def test_people_have_only_their_oks_written_on_them_and_follow_the_project(project, app):
    choose(app, "View", "people")
    eventually(lambda: len(chips(app)) == 7)
    assert (chips(app)[0], chips(app)[-1]) == (0, 1)
    assert tiles(app, 8).locator("[data-cy^=tag-]:not([data-cy=tag-oks])").count() == 0

    label(project, MISSED, standing(200))
    set_excluded(project, [OFF], True, author="a")
    eventually(lambda: len(oks := chips(app)) == 5 and min(oks) > 0)
    choose(app, "View", "worst-oks")
    label(project, MISSED, standing(200, 450))
    set_excluded(project, [OFF], False, author="a")
    eventually(lambda: len(chips(app)) == 6)
    choose(app, "View", "people")
    eventually(lambda: len(chips(app)) == 7)


def test_a_tag_on_a_patch_goes_to_its_frame(project, client, url):
    view = {"dataset": url.rpartition("/")[2], "view": stages(client, url, view="people", slice="back-facing")}
    assert client.post("/tag", json=view | {"changes": {"blurred": True}}).status_code == 200
    eventually(lambda: [frame.id for frame in project.frames.find() if frame.tags] == [BACK])


def test_the_app_goes_on_after_a_selected_patch_is_tagged(project, app):
    select(tiles(app, 8).first)
    tag(app, part(app, "fo-grid-actions"), "faint")
    expect(part(app, "action-manage-selected")).to_have_count(0, timeout=PATIENCE)
    eventually(lambda: project.frames[MISSED].tags == ("faint",))


def test_a_filtered_view_or_a_selection_goes_to_a_queue(project, page, app):
    choose(app, "View", "rotated")
    select(tiles(app, 2).first)
    part(app, "sidebar-field-arrow-enabled-estimated").click()
    part(app, "checkbox-True").click()
    tiles(app, 1)
    expect(part(app, "action-manage-selected")).to_have_count(0, timeout=PATIENCE)
    run(app, "playlist_add", "The editor's queue Rotated has 1 frame waiting.")
    assert queued(project) == ("Rotated", [PROPOSED])

    choose(app, "View", "all-frames")
    for frame_id in (BACK, OFF):
        select(tiles(app, 9).nth(frame_id - 1))
    with page.context.expect_page() as opened:
        run(app, "playlist_add", "has 2 frames waiting.", tick="Start on it in the editor")
    opened.value.wait_for_url(re.compile(r"/annotate\?queue=list-"), wait_until="commit")
    opened.value.close()
    assert queued(project) == ("All frames", [BACK, OFF])
    expect(part(app, "action-manage-selected")).to_have_count(0, timeout=PATIENCE)


def test_an_excluded_frame_leaves_the_grid_and_the_selection_and_the_filter_stays(project, app):
    choose(app, "View", "worst-oks")
    tiles(app, 6)
    part(app, "sidebar-field-arrow-enabled-activity").click()
    part(app, f"checkbox-{ACTIVITY}").click()
    select(tiles(app, 3).last)
    part(app, "action-manage-selected").wait_for()
    for icon in ("edit", "playlist_add", "block", "done_all"):  # With a filter and a selection, the row is fullest.
        expect(app.get_by_text(icon, exact=True)).to_be_in_viewport(ratio=1, timeout=PATIENCE)

    run(app, "block", "Excluded 1 frame.")
    tiles(app, 2)
    assert [frame.id for frame in project.frames.find(states=[State.EXCLUDED])] == [HIDDEN]
    assert not part(app, "action-manage-selected").count()
    set_excluded(project, [HIDDEN], False, author="a")
    tiles(app, 3)


def test_the_open_frame_is_edited_tagged_and_excluded(project, page, app):
    choose(app, "View", "regressions")
    eventually(lambda: chips(app)[:1] == [0.5])
    tiles(app, 3).nth(1).click()
    modal = part(app, "modal")
    with page.context.expect_page() as opened:
        modal.get_by_text("edit", exact=True).click()
    opened.value.wait_for_url(re.compile(rf"/annotate\?.*frame={OFF}$"), wait_until="commit")
    opened.value.close()

    tag(app, modal, "reflection")
    eventually(lambda: project.frames[OFF].tags == ("reflection",))

    run(app, "block", "Excluded 1 frame.")
    eventually(lambda: project.frames[OFF].state is State.EXCLUDED)
    expect(modal).to_have_count(0, timeout=PATIENCE)
    tiles(app, 2)


def test_a_suspected_error_is_dismissed_and_leaves_the_view(project, app):
    choose(app, "View", "suspected-label-errors")
    part(part(app, "fo-grid"), "looker").first.wait_for()
    run(app, "done_all", "until their labels change")
    tiles(app, 0)


def test_the_grid_follows_frames_in_between_a_new_name_and_a_removal(project, client, url, app):
    choose(app, "View", "all-frames")
    first, last = map(project.frames.__getitem__, add_recording(project, "lane", 2))
    source = project.recordings.add_source(first.recording_id, name="lane.mp4", file="lane.mp4")
    between = project.frames.add(first.recording_id, source, index=2, timestamp=0.1, size=(640, 512), image=first.image)
    project.frames.reorder(first.recording_id, lambda frame: frame.index)
    rename_recording(project, "lane", "alley")
    tiles(app, 12)
    wanted = [("alley", frame_id) for frame_id in (first.id, between, last.id)]
    eventually(lambda: [(s["recording"], s["frame"]) for s in samples(client, url, view="all-frames")[:3]] == wanted)
    remove_recording(project, "alley")
    tiles(app, 9)


def test_a_new_model_never_has_its_scores_under_another_name(project, app):
    choose(app, "View", "back-facing")
    [old] = eventually(lambda: len(oks := chips(app)) == 1 and oks)
    chosen(app, "Model", "model.pt")
    app.locator("body").evaluate(
        """body => {
            const seen = (window.seen = new Set());
            const note = () => body.querySelectorAll("[data-cy=tag-oks]").forEach(chip =>
                seen.add(`${body.querySelector("[aria-label=Model]")?.value ?? ""}: ${chip.textContent}`));
            new MutationObserver(note).observe(body, {subtree: true, childList: true});
            note();
        }"""
    )
    add_scores(project, "run-2", {BACK: predicted(project.labels.history(BACK)[-1].people)})
    chosen(app, "Model", "run-2")
    eventually(lambda: chips(app) == [1])
    choose(app, "Model", "model.pt")
    eventually(lambda: chips(app) == [old])
    seen = app.locator("body").evaluate("() => [...window.seen]")
    assert {pair for pair in seen if not pair.startswith(":")} == {f"model.pt: {old}", "run-2: 1"}


def test_another_site_gets_nothing(project, page, client, url, tmp_path):
    (tmp_path / "index.html").write_text("<body></body>")
    image = client.base_url.join(f"/media?filepath={quote(str(project.frames.path(project.frames[GOOD].image)))}")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        other, tab = f"http://127.0.0.1:{site.server_port}", page.context.new_page()
        tab.goto(other)
        site.shutdown()
    with tab.expect_event("requestfailed", lambda request: request.url.startswith(url)):
        tab.set_content(f'<iframe src="{url}"></iframe>')
    load = "url => Object.assign(new Image(), {src: url}).decode().then(() => 'shown', () => 'refused')"
    assert tab.evaluate(load, str(image)) == "refused"

    assert client.get(image).status_code == 200
    assert client.get(image, headers={"host": "elsewhere.test"}).status_code == 403
    for path in ("/graphql", "/thermdata/status"):
        assert client.post(path, headers={"origin": other}).status_code == 403
    for file in (project.folder / "project.sqlite", project.folder / "frames/../project.sqlite"):
        assert client.get("/media", params={"filepath": str(file)}).status_code == 403
