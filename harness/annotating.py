"""Simulated annotators who label a dense run of the thermal reference in different ways, and count their actions.

Each brings every labelled body joint within KS 0.85, dragging again if their jitter misses, and sets its flag. A box
is redrawn below an IoU of 0.7. People in the reference's ignored regions, or under 45 px, are left as they are.
"""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np

from harness.judging import DENSE, JITTER, reference
from thermdata.curate.effort import DRAG_BELOW
from thermdata.pose import People
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import centres, extents, iou, share_inside
from thermdata.pose.oks import keypoint_similarity
from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, MIRROR, PARTS, VISIBLE
from thermdata.store import LABELLED, Action, Edit, Origin, Provenance
from thermdata.workflows.labelling import annotate
from thermdata.workflows.proposing.keyframes import Shown, fill_person

SAME_BOX, GOOD_BOX = 0.4, 0.7
WHOLE_FRAMES = 6
"""To a screen of the filmstrip."""


class Annotator:
    def __init__(self, clip, seed):
        self.random, self.actions = np.random.default_rng(seed), Counter()
        labels = {index: reference()[f"{clip}.mp4", index] for index in DENSE[clip]}
        self.truth = {index: people[~people.crowd] for index, people in labels.items()}
        self._regions = {index: people.boxes[people.crowd] for index, people in labels.items()}

    def correct(self, right, person, actions=None):
        """One person put right in the fewest actions, and the joints that changed."""
        actions, before = self.actions if actions is None else actions, person
        _, moves, swaps, person = min(self._ways(right, person), key=lambda way: way[0])
        person = person[[0]]
        actions.update(drags=moves, swaps=swaps)
        while (off := _off(right, person)).any():
            person.joints[0, off] = right.joints[0, off] + self.random.normal(0, JITTER, (off.sum(), 2))
            person.visibility[0, off & (person.visibility[0] == ABSENT)] = VISIBLE
            actions["drags"] += int(off.sum())
        flagged = right.labelled & (right.visibility != person.visibility)
        person.visibility[flagged] = right.visibility[flagged]
        actions["flags"] += int(flagged.sum())
        if iou(person.boxes, right.boxes) < GOOD_BOX:
            person.boxes[:] = right.boxes
            actions["drags"] += 1
        changed = (person.joints != before.joints).any(axis=2) | (person.visibility != before.visibility)
        return person, np.flatnonzero(changed).tolist()

    def add(self, right, actions=None):
        """One action begins a person, or draws their box, and each joint is a click."""
        (self.actions if actions is None else actions)["adds"] += 1
        return self.correct(right, People.of(right.boxes), actions)[0]

    def correct_frame(self, index, people, provenance):
        """A whole frame put right and accepted."""
        truth = self.truth[index]
        partners = dict(zip(*assign(iou(people.boxes[:, None], truth.boxes), SAME_BOX), strict=True))
        kept = []
        for row, made in enumerate(provenance):
            if row in partners:
                person, touched = self.correct(truth[[partners[row]]], people[[row]])
                kept.append((person, made._replace(touched=tuple(touched))))
            elif self.is_ignored(index, people[[row]]):
                kept.append((people[[row]], made))
            else:
                self.actions["deletes"] += 1
        missed = set(range(len(truth))) - set(partners.values())
        self.actions["accepts"] += 1
        return kept + [(self.add(truth[[row]]), Provenance(Origin.MANUAL)) for row in missed]

    def is_ignored(self, index, person):
        return share_inside(person.boxes, self._regions[index]).sum() >= 0.5 or extents(person.boxes).max() < 45

    def true_person(self, index, track):
        return self.truth[index][self.truth[index].tracks == track]

    @staticmethod
    def _ways(right, person):
        """Moving the whole person, and swapping the sides of the arms, the legs or both, are one action each."""
        known = (right.labelled & person.labelled)[0]
        shift = np.median((right.joints - person.joints)[0, known], axis=0) if known.any() else None
        for moves, arms, legs in product((0, 1) if known.any() else (0,), (False, True), (False, True)):
            joints = [*PARTS["arms"] * arms, *PARTS["legs"] * legs, *PARTS["head"] * (arms and legs)]
            order = np.where(np.isin(np.arange(JOINT_COUNT), joints), MIRROR, np.arange(JOINT_COUNT))
            way = replace(person, joints=person.joints[:, order], visibility=person.visibility[:, order])
            way = _shifted(way, shift) if moves else way
            swaps = int(arms or legs)
            yield moves + swaps + _off(right, way).sum(), moves, swaps, way


def frame_by_frame(clip, predictions, seed):
    """Correct a model's {index: Predictions}, each frame for itself."""
    annotator = Annotator(clip, seed)
    for index in annotator.truth:
        people = predictions[index].as_draft(640, 480)
        annotator.correct_frame(index, people, [Provenance()] * len(people))
    return annotator.actions


def interpolating(clip, spacing, seed, predictions=None):
    """As in CVAT: each person gets a keyframe every `spacing` frames, with straight lines between.

    A keyframe begins as the one before it or, given `predictions`, as a model's person where that takes less. Every
    frame between that is wrong is then corrected, the middle one first, and becomes a keyframe too. Flags hold from
    the keyframe before. Marking a person as outside is one action, and so is saving; stepping through is free.
    """
    annotator = Annotator(clip, seed)
    indices = list(annotator.truth)

    def keyframe(index, right, held):
        starts = [held] if held else [None]
        if predictions:
            found = predictions[index].as_draft(640, 480)
            starts += [found[[row]] for row in np.flatnonzero(iou(found.boxes, right.boxes) >= SAME_BOX)]
        tries = [
            (annotator.correct(right, start, actions)[0] if start else annotator.add(right, actions), actions)
            for start, actions in ((start, Counter()) for start in starts)
        ]
        person, actions = min(tries, key=lambda one: one[1].total())
        annotator.actions += actions
        return person

    for track in np.unique(np.concatenate([people.tracks for people in annotator.truth.values()])):
        rights = {place: right for place, index in enumerate(indices) if (right := annotator.true_person(index, track))}
        places, held = np.array(list(rights)), None
        for run in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1):
            keys = {}
            for place in sorted({*run[::spacing], run[-1]}):
                keys[place] = held = keyframe(indices[place], rights[place], held)
            annotator.actions["deletes"] += int(run[-1] < len(indices) - 1)
            while wrong := [p for p in run if p not in keys and not _is_right(rights[p], _interpolated(keys, p))]:
                place = max(wrong, key=lambda one: min(abs(one - key) for key in keys))
                keys[place] = annotator.correct(rights[place], _interpolated(keys, place))[0]
    return annotator.actions + Counter(accepts=1)


class FilmstripAnnotator(Annotator):
    """Works in a project, through the product's own saves and fills. It does what the filmstrip's keys do."""

    def __init__(self, project, clip, seed):
        super().__init__(clip, seed)
        self.project, self.keyframes = project, 0
        self.frames = [f for f in project.frames.find() if f.source == f"{clip}.mp4" and f.index in self.truth]
        self._views = {}

    def label_in_editor(self, frame):
        view = self._open(frame)
        self._save(frame, self.correct_frame(frame.index, view.people, view.provenance), Action.ACCEPT)

    def label_screen(self, frames):
        """Every person in turn, then the whole frames, where the missed ones are added."""
        for frame in frames:
            self._open(frame)
        while True:
            if waiting := [(f, row) for f in frames for row in range(len(self._people(f))) if self._waits(f, row)]:
                tracks = Counter(self._track(*one) for one in waiting)
                self._label_person(frames, *max(waiting, key=lambda one: tracks[self._track(*one)]))
            elif missed := [(f, t) for f in frames for t in self.truth[f.index].tracks if not self._rows_of(f, t)]:
                frame, track = missed[0]
                self._put(frame, None, (self.add(self.true_person(frame.index, track)), Provenance(Origin.MANUAL)))
            else:
                break
        for first in range(0, len(frames), WHOLE_FRAMES):
            self.actions["accepts"] += 1
            for frame in frames[first : first + WHOLE_FRAMES]:
                self._save(frame, self._people(frame), Action.ACCEPT)

    def faults(self):
        """What is still wrong in the accepted labels. It must be nothing."""
        checker = Annotator(self.frames[0].source.removesuffix(".mp4"), 0)
        for frame in self.project.frames.each([frame.id for frame in self.frames]):
            [people] = self.project.labels.accepted([frame])
            checker.correct_frame(frame.index, people, [Provenance()] * len(people))
        return checker.actions - Counter(accepts=len(self.frames))

    def _label_person(self, frames, seed, row):
        absent, poses = set(), self._fill(frames, seed, row, ())
        seen = [self._who(frame, poses[frame.id].person) for frame in frames if frame.id in poses]
        track = self._who(seed, poses[seed.id].person) or max(filter(None, seen), key=seen.count, default=None)
        while wrong := [(f, fix) for f in frames if (fix := self._fix_for(f, poses.get(f.id), track, absent))]:
            shown = [frame for frame in frames if frame.id in poses and not self._is_done(frame)]
            if [frame for frame, fix in wrong if fix == "delete"] == shown:
                self.actions["deletes"] += 1
                for frame in shown:
                    self._put(frame, poses[frame.id].row, None)
                poses = {}
                break
            frame, fix = max(wrong, key=lambda one: self._urgency(frames, poses, *one))
            pose, right = poses.get(frame.id), self.true_person(frame.index, track)
            rows = {frame_id: one.row for frame_id, one in poses.items() if one.row is not None}
            if fix == "delete":
                self.actions["deletes"] += 1
                self._put(frame, rows.pop(frame.id, None), None)
                absent.add(frame.id)
                if not rows:
                    poses = {}
                    break
                seed = seed if seed.id in rows else next(one for one in frames if one.id in rows)
                row = rows[seed.id]
            else:
                person, made = (pose.person, pose.provenance) if pose else self._brought(frames, frame, poses, right)
                person, touched = self.correct(right, person)
                made = made._replace(touched=tuple(sorted({*made.touched, *touched})))
                seed, row = frame, self._put(frame, rows.get(frame.id), (person, made))
                self.keyframes += 1
            poses = self._fill(frames, seed, row, absent)
        self.actions["accepts"] += bool(poses)
        for frame in frames:
            if (pose := poses.get(frame.id)) and not self._is_done(frame):
                self._put(frame, pose.row, (pose.person, pose.provenance._replace(accepted=True)))

    def _fix_for(self, frame, pose, track, absent):
        right = self.true_person(frame.index, track)
        if self._is_done(frame) or frame.id in absent or (pose and pose.provenance.accepted):
            return None
        others = [row for row in self._rows_of(frame, track) if not pose or row != pose.row]
        if not pose:
            return "bring" if right and not others else None
        who = self._who(frame, pose.person)
        if not right or who not in (track, None) or any(not self._waits(frame, row) or not who for row in others):
            return None if who is None and self.is_ignored(frame.index, pose.person) else "delete"
        return None if _is_right(right, pose.person) else "correct"

    @staticmethod
    def _urgency(frames, poses, frame, fix):
        """Strays go first, from the inside out. Then the wrong frame that the editor ranks highest, then the gaps."""
        if fix == "correct":
            return 1, poses[frame.id].benefit
        known = [place for place, one in enumerate(frames) if one.id in poses and poses[one.id].row is not None]
        return 2 * (fix == "delete"), -min(abs(frames.index(frame) - place) for place in known)

    def _brought(self, frames, frame, poses, right):
        """A double click copies the nearest pose to where it points."""
        self.actions["adds"] += 1
        nearest = min((f for f in frames if f.id in poses), key=lambda other: abs(other.index - frame.index))
        person = poses[nearest.id].person
        return _shifted(person, (centres(right.boxes) - centres(person.boxes))[0]), Provenance(Origin.PROPAGATED)

    def _fill(self, frames, seed, row, absent):
        shown = [
            Shown(f.id, view.people, view.provenance, view.proposal and view.proposal.id, self._is_done(f))
            for f, view in ((f, self._views[f.id]) for f in frames)
        ]
        return fill_person(self.project, shown, (seed.id, row), annotator="simulated", absent=absent)

    def _who(self, frame, person):
        truth = self.truth[frame.index]
        overlap = iou(truth.boxes, person.boxes)
        return int(truth.tracks[overlap.argmax()]) if overlap.max(initial=0) >= SAME_BOX else None

    def _rows_of(self, frame, track):
        return [
            row for row, (person, _) in enumerate(self._people(frame)) if track and self._who(frame, person) == track
        ]

    def _people(self, frame):
        view = self._views[frame.id]
        return [(view.people[[row]], made) for row, made in enumerate(view.provenance)]

    def _track(self, frame, row):
        return self._views[frame.id].people.tracks[row]

    def _waits(self, frame, row):
        return not (self._is_done(frame) or self._views[frame.id].provenance[row].accepted)

    def _is_done(self, frame):
        return self._views[frame.id].frame.state in LABELLED

    def _put(self, frame, row, person):
        """Replace, add or remove one person. Returns their row."""
        people = self._people(frame)
        row = len(people) if row is None else row
        people[row : row + 1] = [person] if person else []
        self._save(frame, people, Action.EDIT)
        return row

    def _open(self, frame):
        self._views[frame.id] = annotate.open_frame(self.project, frame.id, annotator="simulated")
        return self._views[frame.id]

    def _save(self, frame, people, action):
        view = self._views[frame.id]
        edit = Edit(
            frame_id=frame.id,
            people=People.joined([People.of(), *(person for person, _ in people)]),
            provenance=[made for _, made in people],
            action=action,
            author="simulated",
            base=view.revision and view.revision.key,
            proposal_id=view.proposal and view.proposal.id,
        )
        annotate.save(self.project, edit)
        self._open(frame)


def _interpolated(keys, place):
    first, last = max(key for key in keys if key < place), min(key for key in keys if key > place)
    before, after, share = keys[first], keys[last], (place - first) / (last - first)
    moves = (before.labelled & after.labelled)[..., None] * (after.joints - before.joints)
    return replace(
        before, joints=before.joints + share * moves, boxes=before.boxes + share * (after.boxes - before.boxes)
    )


def _shifted(person, shift):
    return replace(person, joints=person.joints + shift, boxes=person.boxes + np.tile(shift, 2))


def _off(right, person):
    near = keypoint_similarity(right.joints - person.joints, right.areas) >= DRAG_BELOW
    return (right.labelled & ~(near & person.labelled))[0]


def _is_right(right, person):
    flags = (right.visibility == person.visibility)[right.labelled]
    return flags.all() and not _off(right, person).any() and iou(person.boxes, right.boxes) >= GOOD_BOX
