"""The editor's routes, on the real server."""

import uuid

import httpx
import pytest

from harness.projects import add_proposals, add_recording, label, predicted, standing
from harness.serving import Server
from thermdata.store import Action, Project, Purpose, State
from thermdata.web.messages import people_json

ONE = standing(300)
(PERSON,) = people_json(ONE)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project.create(tmp_path_factory.mktemp("api"))


@pytest.fixture(scope="module")
def client(project):
    with Server(project.folder) as server, httpx.Client(base_url=server.url, trust_env=False, timeout=30) as client:
        yield client


@pytest.fixture
def ids(project, request):
    ids = add_recording(project, request.node.name, 4)
    add_proposals(project, ids, predicted(ONE))
    return ids


@pytest.fixture
def post(client, project):
    return lambda route, **more: client.post(f"/api/{route}", json={"project": project.id, "annotator": "Ada", **more})


@pytest.fixture
def save(post, ids):
    usual = {"frame": ids[0], "base": None, "action": "edit", "people": [PERSON]}
    return lambda **more: post("save", **{**usual, "key": uuid.uuid4().hex, **more})


def test_a_retry_is_stored_once_and_a_conflict_names_who_was_first(save, project, ids):
    assert [save(key="once").json() for _ in range(2)] == [{"outcome": "applied"}] * 2
    assert save(annotator="Ben").json() == {"outcome": "conflict", "rival": "Ada"}
    assert [revision.people for revision in project.labels.history(ids[0])] == [ONE, ONE]


def test_a_blind_conflict_with_ones_own_other_tab_can_be_settled(save, client, ids):
    save(key="first tab", blind=True)
    assert save(blind=True).json()["outcome"] == "conflict"
    base = client.get(f"/api/frames/{ids[0]}", params={"annotator": "Ada", "blind": True}).json()["base"]
    assert (base, save(base=base, blind=True).json()["outcome"]) == ("first tab", "applied")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"people": [{**PERSON, "box": [9, 0, 1, 5]}]}, "left, top, right, bottom"),
        ({"people": [{**PERSON, "joints": PERSON["joints"][:16]}]}, "17"),
        ({"people": [{**PERSON, "joints": [[1, 2, 3]] * 17}]}, "joints.0.2"),
        ({"people": [{**PERSON, "joints": [[None, 2, 2]] * 17}]}, "joints.0.0"),
        ({"people": [{**PERSON, "box": [9, 0, 9, 50]}]}, "less than 1 px"),
        ({"people": [{**PERSON, "box": [700, 0, 790, 50]}]}, "less than 1 px"),
        ({"people": [{**PERSON, "box": [9, 0, 1e308, 50]}]}, "far outside"),
        ({"people": [{**PERSON, "joints": [[1e308, 2, 0]] * 17}]}, "far outside"),
        ({"seconds": 1e308}, "seconds"),
        ({"annotator": "  "}, "annotator"),
        ({"action": "delete"}, "action"),
        ({"frame": 99999}, "no frame 99999"),
        ({"proposal": 99999}, "no proposal 99999"),
        ({"project": None}, "project"),
    ],
)
def test_a_bad_save_is_refused_with_the_reason(save, project, ids, change, reason):
    answer = save(**change)
    assert answer.status_code == 400
    assert reason in answer.json()["error"]
    assert not project.labels.history(ids[0])


def test_requests_meant_for_another_project_are_refused(save, client, project, ids):
    assert save(project="other").status_code == 409
    assert client.get(f"/api/frames/{ids[0]}", params={"project": "other"}).status_code == 409
    assert project.frames[ids[0]].state is State.UNLABELLED


def test_a_claim_sends_only_new_and_changed_frames(post, project, ids):
    asked = {"queue": f"recording-{project.frames[ids[0]].recording_id}", "holder": "tab"}
    first = post("claim", **asked, count=3).json()
    assert (first["fresh"], first["left"]) == (ids[:3], 4)
    label(project, ids[1], author="Ben")
    seen = {frame["id"]: frame["changed"] for frame in first["frames"]}
    second = post("claim", **asked, keep=ids[:3], seen=seen).json()
    assert [(frame["id"], frame["author"]) for frame in second["frames"]] == [(ids[1], "Ben")]
    assert (second["waiting"], second["left"]) == ([ids[0], ids[2]], 3)

    other = {**asked, "holder": "other", "annotator": "Ben", "keep": ids[:1]}
    assert post("claim", **other).json()["taken"] == {str(ids[0]): "Ada"}
    post("release", holder="tab")
    assert post("claim", **other).json()["taken"] == {}


def test_a_blind_frame_carries_nothing_of_the_model_or_of_others(client, project, ids):
    label(project, ids[0], author="Ben")
    label(project, ids[0], action=Action.SEND_BACK, author="Cy", note="The wrist is too low.")
    look = {"annotator": "Ada", "blind": True}
    frame = client.get(f"/api/frames/{ids[0]}", params=look).json()
    assert not any(frame[name] for name in ("people", "proposal", "accepted", "author", "sent_back", "base"))
    assert (frame["state"], frame["locked"]) == ("sent_back", True)
    assert client.get(f"/api/frames/{ids[0]}/history", params=look).json() == []
    assert client.get(f"/api/frames/{ids[0]}").json()["sent_back"] == {"author": "Cy", "note": "The wrist is too low."}


def test_the_timeline_sends_what_changed(client, post, project, ids):
    route = f"/api/recordings/{project.frames[ids[0]].recording_id}/timeline"
    whole = client.get(route).json()
    assert whole["frames"] == [[frame_id, "unlabelled", False, None, None, n] for n, frame_id in enumerate(ids)]
    post("activity", first=ids[2], last=ids[1], activity=" lying ")
    later = client.get(route, params={"changed": whole["changed"]}).json()
    assert later["frames"] == [[ids[n], "unlabelled", False, "lying", None, n] for n in (1, 2)]
    assert client.get("/api/session").json()["activities"] == ["walking", "standing", "sitting", "lying"]


def test_images_are_cached_for_good_and_the_editor_is_not(client, project, ids):
    name = project.frames[ids[0]].image
    image = client.get(f"/api/images/{name}")
    assert image.content == project.frames.path(name).read_bytes()
    assert "immutable" in image.headers["cache-control"]
    assert client.get("/editor/main.js").headers["cache-control"] == "no-cache"
    assert client.get("/api/images/..project.sqlite").status_code == 404


def test_no_route_gives_away_a_calibration_label(client, post, project, ids):
    project.queues.add("batch", ids[:1], Purpose.CALIBRATE)
    label(project, ids[0], ONE, author="Ben")
    look = {"annotator": "Ada"}
    [sent] = post("claim", queue="review", holder="other tab", seen={ids[0]: 0}).json()["frames"]
    for frame in (sent, client.get(f"/api/frames/{ids[0]}", params=look).json()):
        assert not any(frame[name] for name in ("people", "proposal", "accepted", "author", "accepted_by", "findings"))
    assert client.get(f"/api/frames/{ids[0]}/history", params=look).json() == []
    timeline = client.get(f"/api/recordings/{sent['recording_id']}/timeline", params=look).json()
    assert timeline["frames"][0][:3] == [ids[0], "unlabelled", True]
    assert post("person", frame=ids[0], place=[300, 200]).status_code == 400
