import random
import time
from collections import defaultdict
from itertools import pairwise

import pytest

from harness.projects import add_recording, label, standing
from thermdata.store import Action, stretches
from thermdata.store.queues import LEASE_SECONDS
from thermdata.workflows.proposing.keyframes import withheld


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(stretches, "LENGTH", 20)


class Editor:
    """Asks for frames as an open editor does."""

    def __init__(self, project, annotator, holder=None, queue="all"):
        self.project, self.queue = project, project.queues[queue]
        self.who = {"annotator": annotator, "holder": holder or annotator}
        self.held, self.done = [], []
        self.beat()

    def beat(self):
        queues = self.project.queues
        ahead = min(queues.left(self.queue, self.who["annotator"]) // 4, 3)
        after = next(reversed(self.held or self.done), None)
        count = max(ahead + 1 - len(self.held), 0)
        fresh, taken = queues.claim(self.queue, **self.who, keep=self.held, after=after, count=count)
        self.held = [frame for frame in self.held if frame not in taken] + fresh

    def accept(self, frames=1):
        for _ in range(frames):
            if self.held:
                self.done.append(self.held.pop(0))
                action = Action.APPROVE if self.queue.id == "review" else Action.ACCEPT
                label(self.project, self.done[-1], standing(100), author=self.who["annotator"], action=action)
            self.beat()
        return self

    def open(self, frame):
        self.held = [frame]
        self.beat()

    def leave(self):
        self.project.queues.release(self.who["holder"])
        self.held = self.held[:1]


def runs(ids):
    return 1 + sum(after != before + 1 for before, after in pairwise(ids))


def pass_time(monkeypatch, seconds):
    later = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: later)


def test_one_annotator_goes_through_in_order(project):
    ids = add_recording(project, "a", 45) + add_recording(project, "b", 3)
    assert Editor(project, "Ada").accept(48).done == ids


@pytest.mark.parametrize("queue", ["all", "recording-1", "review"])
def test_three_annotators_each_get_consecutive_frames(project, queue):
    ids = add_recording(project, "a", 100)
    for frame in ids if queue == "review" else ():
        label(project, frame, standing(100))
    editors = [Editor(project, name, queue=queue) for name in ("Ada", "Ben", "Cy")]
    for _ in range(22):
        for editor in editors:
            editor.accept()
    assert [editor.done[:20] for editor in editors] == [ids[:20], ids[20:40], ids[40:60]]
    assert [editor.done[20:] for editor in editors[:2]] == [ids[60:62], ids[80:82]]
    assert [runs(editor.done) for editor in editors] == [2, 2, 2]


def test_a_short_recording_is_halved(project):
    ids = add_recording(project, "a", 12)
    ada, ben = Editor(project, "Ada"), Editor(project, "Ben")
    assert project.queues.borders(ada.queue, ids[0], **ada.who) == [ids[6]]
    for _ in range(6):
        ada.accept(), ben.accept()
    assert (ada.done, ben.done) == (ids[:6], ids[6:])


def test_the_filmstrip_ends_where_the_stretch_of_somebody_at_work_begins(project):
    ids = add_recording(project, "a", 40)
    _, ben = Editor(project, "Ada"), Editor(project, "Ben")
    frames = list(project.frames.each(ids[19:21]))
    assert withheld(project, frames, "Ben") == {ids[19]: "In Ada's stretch"}
    assert withheld(project, frames, "Ada") == {ids[20]: "Ben has it open"}
    ben.leave()
    assert withheld(project, list(project.frames.find()), "Ada") == {}


def test_two_tabs_of_one_annotator_have_a_stretch_each_and_a_new_tab_resumes_one(project):
    ids = add_recording(project, "a", 80)
    first, second = (Editor(project, "Ada", holder).accept(2) for holder in ("first tab", "second tab"))
    assert (first.done, second.done) == (ids[:2], ids[20:22])
    second.leave()
    assert Editor(project, "Ada", "third tab").accept().done == [ids[22]]
    assert first.accept().done == ids[:3]


def test_a_stretch_is_kept_over_a_break_but_not_for_ever(project, monkeypatch):
    ids = add_recording(project, "a", 80)
    ada = Editor(project, "Ada").accept(2)
    pass_time(monkeypatch, 1800)
    ben = Editor(project, "Ben").accept()
    assert (ada.accept(5).done, ben.done) == (ids[:7], [ids[20]])
    pass_time(monkeypatch, stretches.KEPT_SECONDS + 1)
    assert Editor(project, "Cy").accept().done == [ids[7]]


def test_what_somebody_left_is_taken_whole_and_shared_again_when_they_are_back(project, monkeypatch):
    ids = add_recording(project, "a", 20)
    ada = Editor(project, "Ada").accept(2)
    pass_time(monkeypatch, LEASE_SECONDS + 1)
    ben = Editor(project, "Ben").accept(4)
    ada.held = []
    ada.accept(5), ben.accept(4)
    assert (ben.done, ada.done[2:]) == (ids[2:10], ids[13:17])


def test_from_a_look_into_anothers_stretch_the_queue_leads_back_to_ones_own(project):
    ids = add_recording(project, "a", 80)
    ada, ben = Editor(project, "Ada").accept(2), Editor(project, "Ben").accept(2)
    ben.open(ids[12])
    assert ben.held[1:] == ids[22:25]
    assert ada.accept(3).done == ids[:5]


def test_a_jump_begins_a_stretch_there_and_mere_looks_reserve_nothing(project):
    ids = add_recording(project, "a", 100)
    ada = Editor(project, "Ada")
    for place in (25, 50, 75):
        ada.open(ids[place])
    assert ada.accept(3).done == ids[75:78]
    assert Editor(project, "Ben").accept(60).done == ids[:60]


def test_frames_that_an_annotator_has_passed_go_to_a_newcomer_as_one_stretch(project):
    ids = add_recording(project, "a", 20)
    ada = Editor(project, "Ada").accept()
    ada.open(ids[17])
    ada.held = ids[17:]
    ada.accept(0).beat()
    assert runs(Editor(project, "Ben").accept(5).done) == 1


@pytest.mark.parametrize("seed", range(6))
def test_however_people_come_and_go_each_frame_is_done_once_and_in_long_runs(project, seed):
    dice = random.Random(seed)
    ids = add_recording(project, "a", 70) + add_recording(project, "b", dice.randint(1, 30))
    editors, done = [Editor(project, name) for name in "ABCD"], defaultdict(list)
    for step in range(400):
        place = dice.randrange(4)
        editor = editors[place].accept()
        done[place] += editor.done
        editor.done = editor.done[:0]
        if dice.random() < 0.03:
            editor.leave()
            editors[place] = Editor(project, "ABCD"[place], f"tab {step}")
    assert sorted(frame for frames in done.values() for frame in frames) == ids
    assert sum(map(runs, done.values())) < len(ids) / 5
