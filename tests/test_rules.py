"""A seeded state machine: any mix of what users do keeps the project's rules, which are checked after every step.

The test keeps its own record of where each file came from, who was shown what, and what was saved. The rules are
checked against that record, not against the project's.
"""

import json
import random
import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import count, pairwise

import pytest

from harness.footage import filmed, write_stills, write_video
from harness.projects import add_proposals, predicted, standing
from thermdata import Project, ThermdataError, backup, export_labels, import_labels, ingest, queue_frames
from thermdata.curate.scored import beginnings
from thermdata.curate.splits import GAP, SPLITS
from thermdata.pose import People
from thermdata.store import LABELLED, Action, Edit, Mode, Origin, Outcome, Provenance, State
from thermdata.workflows.footage.manage import plan_removal, remove_recording, rename_recording
from thermdata.workflows.footage.split import redraw, regroup
from thermdata.workflows.labelling import annotate

ANNOTATORS = "first", "second", "third"
TOWARDS_TRAIN = "test", "val", "train", GAP


class CancelledError(Exception):
    pass


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """Each file or folder, with its take and the frame of the take that each of its frames shows."""
    folder, found = tmp_path_factory.mktemp("footage"), {}
    for take in range(4):
        pictures = filmed(take, 90)
        found[write_video(folder / f"take-{take}.mp4", pictures)] = take, lambda frame: frame.index
        found[write_video(folder / f"excerpt-{take}.mp4", pictures[32:80], crf=23)] = (
            take,
            lambda frame: frame.index + 32,
        )
    stills = write_stills(folder / "stills-3", pictures[10::20])
    found[stills] = 3, lambda frame: 10 + 20 * int(frame.source.removesuffix(".jpg"))
    return found


class World:
    """A project, the things that people do to it, and the record of what they did."""

    def __init__(self, folder, footage, seed):
        self.folder, self.footage, self.random = folder, footage, random.Random(seed)
        self.project = Project.create(folder / "project")
        self.numbers = count()
        self.splits = {}
        self.saves = {}
        """Each acknowledged save, by its key."""
        self.accepted = {}
        self.seen = set()
        """Who was shown a proposal or another's label, and on which frame."""
        self.aided = set()
        """The keys of the labels that somebody changed after seeing one."""
        self.calibration, self.labelled_blind = set(), set()
        self.backed_up = set()

    # What people do

    def ingest(self, paths=(), **options):
        """Perhaps cancelled on the way, and then repeated."""
        paths = paths or self.random.sample(list(self.footage), self.random.randint(1, 3))
        steps = count()
        cancel_at = self.random.choice([-1, self.random.randrange(40)])

        def progress(*_):
            if next(steps) == cancel_at:
                raise CancelledError

        with suppress(CancelledError):
            ingest(self.project, paths, **options, progress=progress)
        self.check_footage()
        assert not self.project.leftovers()
        ingest(self.project, paths, **options)
        assert not self.project.ingests.unfinished()

    def take_stretch(self):
        """Of a video that the project may have. Afterwards it has those frames, and a repeat adds nothing."""
        video = self.random.choice([path for path in self.footage if path.is_file()])
        first, every = self.random.randrange(30), self.random.choice([1, 2, 3])
        options = {"start": (first - 0.5) / 25 if first else None, "stop": (first + 14.5) / 25, "every": every}
        self.ingest([video], **options)
        taken = {frame.index for frame in self.project.frames.find() if frame.source == video.name}
        assert taken >= {index for index in range(first, first + 15) if index % every == 0}
        assert ingest(self.project, [video], **options).frames == 0

    def remove(self):
        """One recording stays, for the other steps to work on."""
        if len(recordings := self.project.recordings.all()) > 1:
            plan = plan_removal(self.project, self.random.choice(recordings).name)
            gone = {frame.id for frame in self.project.frames.find(recording_id=plan.recording_id)}
            assert plan.work.authors.keys() == {one.author for one in self.saves.values() if one.frame_id in gone}
            remove_recording(self.project, plan)
            self.saves = {key: one for key, one in self.saves.items() if one.frame_id not in gone}
            self.splits = {frame: split for frame, split in self.splits.items() if frame not in gone}

    def rename(self):
        """Perhaps to a name that other footage will want."""
        name = self.random.choice([f"name {next(self.numbers)}", self.random.choice(list(self.footage)).stem])
        recordings = self.project.recordings.all()
        if name not in {recording.name for recording in recordings}:
            rename_recording(self.project, self.random.choice(recordings).name, name)

    def split(self):
        if self.random.random() < 0.5:
            redraw(self.project, seed=self.random.randrange(9))
        else:
            recordings = self.project.recordings.all()
            regroup(self.project, {self.random.choice(recordings).name: self.random.choice(recordings).group})
        self.splits = {}

    def propose(self):
        add_proposals(self.project, [self.some_frame().id for _ in range(9)], predicted(self.somebody()))

    def calibrate(self):
        frames = {self.some_frame().id for _ in range(2)}
        queue_frames(self.project, "calibration", sorted(frames), purpose="calibrate")
        self.calibration |= frames

    def edit(self):
        """Two people may open the frame before either saves."""
        frame = self.some_frame()
        views = {who: self.look(frame.id, who) for who in self.random.sample(ANNOTATORS, self.random.choice([1, 1, 2]))}
        for who, view in views.items():
            actions = [Action.EDIT, Action.ACCEPT, Action.ACCEPT, Action.ACCEPT, Action.EXCLUDE]
            self.save(view, who, self.random.choice(actions), self.somebody())

    def review(self):
        who, frames = self.random.choice(ANNOTATORS), [f for f in self.project.frames.find() if f.head_id]
        if frames and not (view := self.look(self.random.choice(frames).id, who)).blind:
            excluded = view.frame.state is State.EXCLUDED
            if excluded or view.frame.state in LABELLED:
                action = Action.INCLUDE if excluded else self.random.choice([Action.APPROVE, Action.SEND_BACK])
                self.save(view, who, action, view.people)

    def export_and_import(self):
        """The export holds just what was accepted. It comes back with every file called train, and changes nothing."""
        if not (done := list(self.project.frames.find(states=LABELLED))):
            return
        folder = self.folder / f"export-{next(self.numbers)}"
        export_labels(self.project, folder)
        boxes = {(frame.source, frame.index): self.accepted[frame.id].boxes[:, 0].tolist() for frame in done}
        assert exported(folder) == boxes
        for file in sorted(folder.glob("annotations/*.json"))[-1:]:
            images = folder / "images" / file.stem.removeprefix("person_keypoints_")
            (renamed := folder / "renamed").mkdir()
            before = beginnings(self.project, done)
            import_labels(self.project, shutil.copy(file, renamed / "person_keypoints_train.json"), images=images)
            now = list(self.project.frames.find(states=LABELLED))
            assert [(frame.id, frame.split) for frame in now] == [(frame.id, frame.split) for frame in done]
            assert beginnings(self.project, now) == before

    def export_proposals(self):
        folder = self.folder / f"export-{next(self.numbers)}"
        with suppress(ThermdataError):  # There are none.
            export_labels(self.project, folder, proposals=True)
        waiting = [frame for frame in self.project.frames.find() if self.is_hidden(frame, "somebody new")]
        assert not {(frame.source, frame.index) for frame in waiting} & exported(folder).keys()

    def back_up(self):
        """A copy that was restored from an earlier backup tries too."""
        target, restored = self.folder / "backup", self.folder / f"restored-{next(self.numbers)}"
        if target.exists():
            shutil.copytree(target, restored)
        assert backup(self.project, target).problems == []
        self.backed_up = set(self.saves)
        if restored.exists():
            with suppress(ThermdataError):
                backup(Project.open(restored), target)
        copy = Project.open(shutil.copytree(target, self.folder / f"restored-{next(self.numbers)}"))
        assert self.backed_up <= revisions(copy).keys()

    def restart(self):
        self.project = Project.open(self.project.folder)

    # The rules

    def check(self):
        self.check_footage()
        self.check_splits_stay()
        self.check_order_and_files()
        self.check_saves()
        self.check_blind_labels()
        assert list(self.project.integrity.faults()) == []

    def check_footage(self):
        """The same footage is in one group, and never on both sides of a split."""
        origins = {path.name: origin for path, origin in self.footage.items()}
        groups, splits = defaultdict(set), defaultdict(set)
        for frame in self.project.frames.find():
            take, moment = origins.get(frame.source, origins["stills-3"])
            groups[take].add(frame.group)
            for near in range(moment(frame) - 1, moment(frame) + 2):
                splits[take, near] |= {frame.split} & set(SPLITS)
        assert all(len(names) <= 1 for names in (*groups.values(), *splits.values()))

    def check_splits_stay(self):
        """Unless somebody asks for it, a frame never becomes more held out than it was."""
        now = {frame.id: frame.split for frame in self.project.frames.find()}
        assert None not in now.values()
        moved = [(before, now[frame]) for frame, before in self.splits.items() if before not in (GAP, now[frame])]
        assert all(TOWARDS_TRAIN.index(before) < TOWARDS_TRAIN.index(after) for before, after in moved)
        self.splits = now

    def check_order_and_files(self):
        """A video's frames are in the order of time, each once. The folder has just the files that frames need."""
        frames = list(self.project.frames.find())
        for earlier, later in pairwise(frames):
            assert earlier.source != later.source or earlier.index < later.index
        needed = {self.project.frames.path(frame.image) for frame in frames}
        needed |= {path for _, path in self.project.recordings.files()}
        assert {*self.project.folder.glob("frames/*/*"), *self.project.folder.glob("sources/*")} == needed

    def check_saves(self):
        """Every save is kept under its author's name, and the last accept that was applied is what counts."""
        stored = revisions(self.project)
        assert all(
            (stored[key].author, stored[key].people) == (one.author, one.people) for key, one in self.saves.items()
        )
        done = list(self.project.frames.find(states=LABELLED))
        assert self.project.labels.accepted(done) == [self.accepted[frame.id] for frame in done]

    def check_blind_labels(self):
        """A label is called blind only if nobody who shaped it had seen a proposal."""
        done = list(self.project.frames.find(states=LABELLED))
        for frame, began in zip(done, beginnings(self.project, done), strict=True):
            assert began != "blind" or self.project.labels[frame.accepted_id].key not in self.aided

    def look(self, frame_id, who):
        """Whoever may still be asked to label a frame blind sees no proposal of it, and no label but their own."""
        hidden = self.is_hidden(self.project.frames[frame_id], who)
        view = annotate.open_frame(self.project, frame_id, annotator=who)
        others = [one for one in annotate.history(self.project, view, annotator=who) if one.author != who]
        assert not hidden or (view.blind and not view.proposal and not others)
        assert not hidden or not view.revision or view.revision.author == who
        if not view.blind:
            self.seen.add((who, frame_id, bool(view.proposal)))
        return view

    def is_hidden(self, frame, who):
        unseen = not {(who, frame.id, True), (who, frame.id, False)} & self.seen
        asked = frame.id in self.calibration and unseen and (who, frame.id) not in self.labelled_blind
        return asked or (frame.blind and frame.id not in self.calibration and frame.id not in self.accepted)

    def save(self, view, who, action, people):
        frame_id, changed = view.frame.id, people != view.people
        edit = Edit(
            frame_id=frame_id,
            people=people,
            action=action,
            author=who,
            base=view.revision and view.revision.key,
            mode=Mode.BLIND if view.blind else Mode.EDITOR,
            proposal_id=view.proposal and view.proposal.id,
            provenance=[Provenance(Origin.MANUAL)] * len(people) if changed else view.provenance,
        )
        outcome = annotate.save(self.project, edit).outcome
        self.saves[edit.key] = edit
        if edit.base in self.aided or (changed and (who, frame_id, True) in self.seen):
            self.aided.add(edit.key)
        if action in (Action.ACCEPT, Action.APPROVE) and outcome is Outcome.APPLIED:
            self.accepted[frame_id] = people
        if action is Action.ACCEPT and view.blind and outcome is not Outcome.CONFLICT:
            self.labelled_blind.add((who, frame_id))
        if action is Action.EXCLUDE and outcome is not Outcome.CONFLICT:
            assert self.project.frames[frame_id].state is State.EXCLUDED

    def some_frame(self):
        """Mostly one that is blind or has been worked on, so that people meet."""
        frames = list(self.project.frames.find())
        busy = [frame for frame in frames if frame.blind or frame.head_id or frame.proposal_id]
        return self.random.choice(busy if busy and self.random.random() < 0.7 else frames)

    def somebody(self):
        person = standing(self.random.uniform(30, 130), top=10, height=80)
        return replace(person, boxes=person.boxes.round()) if self.random.random() < 0.9 else People.of()


def revisions(project):
    return {one.key: one for frame in project.frames.find() for one in project.labels.history(frame.id)}


def exported(folder):
    """The left edge of each person's box, by the frame's source and number. NaN and Infinity aren't JSON."""
    found = {}
    for file in folder.glob("annotations/*.json"):
        coco = json.loads(file.read_text(), parse_constant=pytest.fail)
        for image in coco["images"]:
            own = [one["bbox"][0] for one in coco["annotations"] if one["image_id"] == image["id"]]
            found[image["source"], image["frame_index"]] = own
    return found


STEPS = {
    World.ingest: 2,
    World.take_stretch: 2,
    World.remove: 1,
    World.rename: 1,
    World.split: 1,
    World.propose: 2,
    World.calibrate: 1,
    World.edit: 12,
    World.review: 4,
    World.export_and_import: 1,
    World.export_proposals: 1,
    World.back_up: 1,
    World.restart: 1,
}


@pytest.mark.parametrize("seed", range(4, 8))
def test_the_rules_hold_after_every_step(tmp_path, footage, seed):
    world = World(tmp_path, footage, seed)
    for step in [World.ingest, *world.random.choices(list(STEPS), list(STEPS.values()), k=80)]:
        print(step.__name__)  # Shown on a failure.
        step(world)
        world.check()
