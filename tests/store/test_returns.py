import time

import pytest

from harness.projects import add_recording, label, standing
from thermdata.curate.scored import beginnings
from thermdata.store import Action, Edit, Member, Mode, Purpose
from thermdata.store.returns import KEPT_DAYS


@pytest.fixture
def frame(project):
    return add_recording(project, "a", 1)[0]


def send_back(project, frame, author="Rev"):
    label(project, frame, action=Action.SEND_BACK, author=author, note="Too low.")


def handed_to(project, queue="sent-back"):
    """Who of the three would get the frame."""
    queue, names = project.queues[queue], []
    for name in ("Ada", "Ben", "Rev"):
        fresh, _ = project.queues.claim(queue, annotator=name, holder="tab", keep=[], after=None, count=1)
        assert project.queues.left(queue, name) == len(fresh)
        names += [name] * len(fresh)
    return names


def test_a_frame_returns_to_whoever_accepted_it_in_every_queue(project, frame):
    label(project, frame, standing(100), author="Ben", action=Action.EDIT)
    label(project, frame, author="Ada")
    label(project, frame, standing(110), author="Ben", action=Action.APPROVE)
    listed = project.queues.add("List", [frame], Purpose.LABEL)
    send_back(project, frame)
    assert handed_to(project) == handed_to(project, listed.id) == ["Ada"]
    assert [(one.frame_id, one.reviewer, one.note) for one in project.returns.to("Ada")] == [(frame, "Rev", "Too low.")]
    assert project.returns.to("Ben") == []
    label(project, frame, author="Ben")
    assert project.returns.to("Ada") == project.returns.all() == []
    send_back(project, frame)
    assert handed_to(project) == ["Ben"]


def test_nobody_is_told_of_what_they_sent_back_themselves(project, frame):
    label(project, frame, standing(100), author="Ada")
    send_back(project, frame, "Ada")
    assert (handed_to(project), project.returns.to("Ada")) == (["Ada"], [])


def test_an_imported_label_returns_to_anybody(project, frame):
    imported = {"people": standing(100), "action": Action.ACCEPT, "base": None, "mode": Mode.IMPORT}
    project.labels.save(Edit(frame_id=frame, author="Ada", **imported))
    send_back(project, frame)
    assert (handed_to(project), project.returns.to("Ada")) == (["Ada", "Ben", "Rev"], [])
    assert [(one.author, one.kept) for one in project.returns.all()] == [(None, False)]


@pytest.mark.parametrize("how", ["revoked", "silent", "handed over"])
def test_the_frame_of_an_author_who_has_left_goes_to_anybody(project, frame, how, monkeypatch):
    for name in ("Ada", "Ben"):
        project.members.invite(Member(name, owner=False))
    label(project, frame, standing(100), author="Ada")
    with monkeypatch.context() as patch:
        then = time.time() - 86400 * (KEPT_DAYS + (0.1 if how == "silent" else -0.1))
        patch.setattr(time, "time", lambda: then)
        send_back(project, frame)
    if how != "silent":
        assert handed_to(project) == ["Ada"]
        project.members.revoke("Ada") if how == "revoked" else project.returns.hand_over(project.returns.all())
    assert handed_to(project) == ["Ada", "Ben", "Rev"]
    assert len(project.returns.to("Ada")) == 1


def test_a_blind_label_returns_to_its_author_and_stays_blind(project, frame):
    project.frames.set_splits([frame], "test", blind=[frame])
    label(project, frame, standing(100), author="Ada")
    send_back(project, frame)
    assert handed_to(project) == ["Ada"]
    label(project, frame, standing(120), author="Ada")
    assert beginnings(project, [project.frames[frame]]) == ["blind"]


def test_a_second_opinion_does_not_make_its_author_the_frames(project, frame):
    project.queues.add("Batch", [frame], Purpose.CALIBRATE)
    for name in ("Ada", "Ben"):
        label(project, frame, standing(100), author=name, blind=True)
    send_back(project, frame, "Ben")
    assert handed_to(project) == ["Ada"]
    assert (len(project.returns.to("Ada")), project.returns.all()) == (1, [])
