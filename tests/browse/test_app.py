"""The real FiftyOne App and the plugin in it, clicked in a browser."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import quote, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from harness.projects import label, predicted, standing
from harness.serving import eventually
from tests.indexes import BACK, FALSE, GOOD, HIDDEN, MISSED, OFF, PROPOSED, add_scores, fill, indexed
from thermdata.store import Project, State
from thermdata.workflows.browsing.index import VIEWS, browsing, view_url

PATIENCE = 90_000
VIEW = {view.name: view for view in VIEWS}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Stands for thermdata's app and, on a second port, for somebody else's web site."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "index.html").write_text("<body></body>")
    servers = [ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) for _ in "ab"]
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    own, other = (f"http://127.0.0.1:{server.server_port}" for server in servers)
    yield SimpleNamespace(own=own, other=other)
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = fill(Project.create(tmp_path_factory.mktemp("app") / "project"))
    labels = {frame_id: project.labels.history(frame_id)[-1].people for frame_id in (GOOD, OFF, BACK, MISSED)}
    add_scores(project, "earlier", {frame_id: predicted(people) for frame_id, people in labels.items()})
    add_scores(project, "model.pt", {})
    return project


@pytest.fixture(scope="module")
def url(project, site):
    with browsing(project, app_url=site.own) as url:
        yield url


@pytest.fixture(scope="module")
def page(browser, url):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


def embed(page, site, url):
    """As the Browse page shows it."""
    page.goto(site)
    page.set_content(f'<iframe src="{url}" style="position: fixed; inset: 0; width: 100%; height: 100%"></iframe>')
    return page.frame_locator("iframe")


def part(app, name):
    return app.locator(f'[data-cy="{name}"]')


def tiles(app, number):
    found = part(part(app, "fo-grid"), "looker")
    expect(found).to_have_count(number, timeout=PATIENCE)
    return found


def run(app, icon, result, tick=None):
    app.get_by_text(icon, exact=True).last.click()
    if tick:
        app.get_by_text(tick).click()
    app.get_by_role("button", name="Execute").click()
    app.get_by_text(result).wait_for()


def queued(project):
    queue = [queue for queue in project.queues.all() if queue.stored_id][-1]
    frames, _ = project.queues.claim(queue, annotator="a", holder="a", keep=[], after=None, count=99)
    project.queues.release("a")
    return queue.name, frames


def test_frames_are_drawn_with_nothing_from_outside_and_no_pop_up(page, url):
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(url.partition("/datasets")[0])
    tiles(page, 8)
    page.wait_for_function(
        """() => [[0x22, 0xdd, 0x55], [0x3d, 0x9b, 0xff]].every(colour =>
            [...document.querySelectorAll('[data-cy=fo-grid] canvas')].filter(c => c.width).some(canvas => {
                const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
                return data.some((_, i) => i % 4 == 0 && colour.every((value, c) => Math.abs(data[i + c] - value) < 9));
            }))"""
    )
    outside = [r for r in requests if r.url.startswith("http") and urlsplit(r.url).netloc != urlsplit(url).netloc]
    assert {request.failure for request in outside} <= {"csp"}
    assert not page.get_by_text("Dismiss").count()


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("Worst OKS", [MISSED, OFF, BACK, HIDDEN, FALSE, GOOD]),
        ("People", [MISSED, OFF, BACK, HIDDEN, FALSE, GOOD]),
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
def test_saved_views(project, url, name, frames):
    origin, _, dataset = url.partition("/datasets/")
    query = "query($d: String!, $s: String!) { dataset(name: $d, savedViewSlug: $s) { stages(slug: $s) } }"
    with httpx.Client(base_url=origin, trust_env=False, timeout=60) as client:
        asked = {"query": query, "variables": {"d": dataset, "s": VIEW[name].slug}}
        stages = client.post("/graphql", json=asked).json()["data"]["dataset"]["stages"]
        operation = {"operator_uri": "@thermdata/frames/send_to_queue", "params": {"name": name, "purpose": "label"}}
        client.post("/operators/execute", json=operation | {"dataset_name": dataset, "view": stages})
    assert queued(project) == (name, frames)


def test_a_filtered_view_or_a_selection_goes_to_a_queue(project, page, site, url):
    app = embed(page, site.own, view_url(url, VIEW["Rotated"]))
    tiles(app, 2)
    part(app, "sidebar-field-arrow-enabled-estimated").click()
    part(app, "checkbox-True").click()
    tiles(app, 1)
    run(app, "playlist_add", "The editor's queue Rotated has 1 frame waiting.")
    assert queued(project) == ("Rotated", [PROPOSED])

    app = embed(page, site.own, url)
    for frame_id in (BACK, OFF):
        tiles(app, 8).nth(frame_id - 1).click(position={"x": 10, "y": 10})
    with page.context.expect_page() as opened:
        run(app, "playlist_add", "has 2 frames waiting.", tick="Start on it in the editor")
    opened.value.wait_for_url(f"{site.own}/annotate?queue=list-*")
    opened.value.close()
    assert queued(project) == ("From FiftyOne", [BACK, OFF])


def test_the_open_frame_is_edited_tagged_and_excluded(project, page, site, url):
    app = embed(page, site.own, view_url(url, VIEW["Worst OKS"]))
    tiles(app, 6).nth(1).click()
    modal = part(app, "modal")
    with page.context.expect_page() as opened:
        modal.get_by_text("edit", exact=True).click()
    opened.value.wait_for_url(f"{site.own}/annotate?frame={OFF}")
    opened.value.close()

    part(modal, "action-tag-sample-labels").click()
    part(app, "tagger-switch-sample").click()
    part(app, "sample-tag-input").fill("reflection")
    part(app, "sample-tag-input").press("Enter")
    app.get_by_text("Apply", exact=True).click()
    eventually(lambda: project.frames[OFF].tags == ("reflection",))

    run(app, "block", "Excluded 1 frame.")
    assert [frame.id for frame in project.frames.find(states=[State.EXCLUDED])] == [OFF]
    eventually(lambda: indexed(project)[OFF]["state"] == "excluded")


def test_a_suspected_error_is_dismissed_and_leaves_the_view(project, page, site, url):
    label(project, GOOD, standing(200, 201))
    eventually(lambda: indexed(project)[GOOD].get("suspected"))
    app = embed(page, site.own, view_url(url, VIEW["Suspected label errors"]))
    part(part(app, "fo-grid"), "looker").first.wait_for()
    run(app, "done_all", "until their labels change")
    eventually(lambda: not indexed(project)[GOOD].get("suspected"))


def test_another_site_gets_nothing(project, page, site, url):
    origin = url.partition("/datasets")[0]
    image = f"{origin}/media?filepath={quote(str(project.frames.path(project.frames[GOOD].image)))}"
    with page.expect_event("requestfailed", lambda request: request.url == url):
        embed(page, site.other, url)
    load = "url => Object.assign(new Image(), {src: url}).decode().then(() => 'shown', () => 'refused')"
    assert page.evaluate(load, image) == "refused"

    with httpx.Client(trust_env=False, timeout=60) as client:
        assert client.get(image).status_code == 200
        assert client.get(image, headers={"host": "elsewhere.test"}).status_code == 403
        assert client.post(f"{origin}/graphql", headers={"origin": site.other}).status_code == 403
        for file in (project.folder / "project.sqlite", project.folder / "frames/../project.sqlite"):
            assert client.get(f"{origin}/media", params={"filepath": str(file)}).status_code == 403
