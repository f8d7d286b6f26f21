"""What one round learns from, and for how long. Every part has a cap, so a round's time is bounded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from math import sqrt
from operator import attrgetter
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from thermdata.pose import Floats, Predictions
from thermdata.store import Frame, Project
from thermdata.store.learning import Stage
from thermdata.train.labelling.examples import Example
from thermdata.train.labelling.tiles import Pool
from thermdata.workflows.learning.corrections import Correction, correction_of, rejected_in

Item = TypeVar("Item")

MOST_LABELS = 300
"""Of new labels, and again of those learnt before."""
MOST_FRAMES = 450
"""Of unlabelled frames, likewise."""
MOST_HELD_OUT = 24
_HELD_OUT_ONE_IN = 10
_LEAST_FRAMES_A_RECORDING, _ONE_FRAME_IN = 30, 50
_MOST_FILLED = 100
"""New labels whose lacking joints the teacher fills in."""
_OUTWEIGHED = 0.15
"""The weight of the teacher's body joints where there are labels, which are better."""
_ENOUGH_LABELS = 30
_NEARBY = 4
"""Of the frames that are learnt from, on each side."""


@dataclass(frozen=True)
class Plan:
    new_labels: list[Correction]
    old_labels: list[Correction]
    held_out: list[Correction]
    """Neither the present proposer nor the new model learns from these. The next round does."""
    new_frames: list[Frame]
    old_frames: list[Frame]
    rejected: dict[int, Floats]
    """For some of those frames, the boxes that were marked as not a person."""
    stages: dict[int, Stage]
    """Of each recording."""

    @classmethod
    def of(cls, project: Project, start_id: int, present_id: int, *, afresh: bool) -> Self:
        """For a round whose model is to be checked against the present proposer."""
        learning = project.learning
        corrected, learnt = learning.corrected(), learning.up_to_date() if not afresh else set()
        fresh = _corrections(project, [i for i in corrected if i not in learnt])
        old = _corrections(project, [i for i in corrected if i in learnt])
        seen = project.runs.trained_on(start_id) | learning.has_learnt(present_id)
        unseen = sorted((one for one in fresh if one.frame.id not in seen), key=lambda one: one.frame.accepted_id or 0)
        # Never the very last, whose lesson its annotator is waiting for.
        held_out = spread(unseen[:-1] or unseen, min(-(-len(unseen) // _HELD_OUT_ONE_IN), MOST_HELD_OUT))
        held = {one.frame.id for one in held_out}
        labelled = {one.frame.id for one in fresh} | learnt
        footage, stages = [] if afresh else learning.learnt_footage(start_id), learning.stages()
        covered = {recording for _, recording, then in footage if _covers(then, stages.get(recording, then))}
        rejections = _rejections(project, labelled)
        new = _sample(project, [recording for recording in stages if recording not in covered], labelled)
        new += [frame for frame in rejections if frame.recording_id not in covered]
        replayed = _at_hand(project, spread([frame for frame, *_ in footage if frame not in labelled], MOST_FRAMES))
        return cls(
            new_labels=[one for one in fresh if one.frame.id not in held],
            old_labels=old,
            held_out=held_out,
            new_frames=list(dict.fromkeys(new)),
            old_frames=[frame for frame in dict.fromkeys([*replayed, *rejections]) if frame not in new],
            rejected={frame.id: boxes for frame, boxes in rejections.items()},
            stages=stages,
        )

    @property
    def learnt(self) -> tuple[list[Frame], dict[int, Stage]]:
        """What is new, as `Learning.take_over` records it."""
        unlabelled = {frame.id: self.stages[frame.recording_id] for frame in self.new_frames}
        return [one.frame for one in self.new_labels], unlabelled

    @property
    def to_teach(self) -> list[Frame]:
        """The frames that need the teacher's predictions."""
        lacking = [one.frame for one in self.new_labels if not one.people.labelled.all()]
        return self.new_frames + spread(lacking, _MOST_FILLED)

    @property
    def steps(self) -> int:
        return self._label_steps + self._footage_steps

    def pools(self, project: Project, teacher_id: int) -> list[Pool]:
        """What is new gets most tiles. What was learnt before is replayed, so that it isn't forgotten."""
        labels = self.new_labels + self.old_labels
        frames = [*self.new_frames, *self.old_frames, *(one.frame for one in labels)]
        taught = project.learning.teacher_predictions(teacher_id, [frame.id for frame in frames])
        deleted: dict[int, Floats] = defaultdict(lambda: np.zeros((0, 4)))
        marked = [(frame, self.rejected[frame.id]) for frame in frames if frame.id in self.rejected]
        for frame, boxes in (*marked, *((one.frame, one.deleted) for one in labels)):
            deleted[frame.recording_id] = np.vstack([deleted[frame.recording_id], boxes])
        with_labels = {one.frame.recording_id for one in labels}

        def parts(frame: Frame) -> tuple[Path, tuple[int, int], Predictions]:
            return project.frames.path(frame.image), (frame.width, frame.height), taught.get(frame.id, Predictions.of())

        def labelled(some: list[Correction]) -> list[Example]:
            return [Example.labelled(*parts(one.frame), one.people, one.touched, one.deleted) for one in some]

        unlabelled = sorted(self.new_frames + self.old_frames, key=attrgetter("recording_id", "position"))
        alone = {frame: Example.pseudo_labelled(*parts(frame), deleted[frame.recording_id]) for frame in unlabelled}
        in_order = {recording: list(own) for recording, own in groupby(unlabelled, attrgetter("recording_id"))}

        def pseudo_labelled(frame: Frame) -> Example:
            weight = 0 if frame.recording_id in with_labels else 1 - len(labels) / _ENOUGH_LABELS
            own = in_order[frame.recording_id]
            place = own.index(frame)
            example = alone[frame].beside(
                [alone[other] for other in own[max(place - _NEARBY, 0) : place + _NEARBY + 1]]
            )
            example = example.without(self.rejected[frame.id]) if frame.id in self.rejected else example
            return example.with_body_weight(max(weight, _OUTWEIGHED))

        new, old, rejecting = (
            [pseudo_labelled(frame) for frame in some if frame.id in taught]
            for some in (self.new_frames, self.old_frames, [frame for frame, _ in marked])
        )
        of_labels = max(0.85 * self._label_steps / self.steps, 0.4) if labels else 0
        just_rejected = any(frame.id in self.rejected for frame in self.new_frames)
        return [
            *_shared(of_labels, labelled(self.new_labels), labelled(self.old_labels), 0.2 if len(labels) < 30 else 0.3),
            *_shared(1 - of_labels, new, old, 0.3),
            Pool(0.3 if just_rejected else 0.05, rejecting, 0.3, background=1),
        ]

    @property
    def _label_steps(self) -> int:
        return min(round(55 * sqrt(len(self.new_labels))), 500)

    @property
    def _footage_steps(self) -> int:
        """A recording with new labels needs none of its own."""
        labelled = {one.frame.recording_id for one in self.new_labels}
        return round(16 * sqrt(sum(frame.recording_id not in labelled for frame in self.new_frames)))


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """Up to `most` of them, from the middles of equal parts."""
    count = min(most, len(items))
    return [items[len(items) * (2 * part + 1) // (2 * count)] for part in range(count)]


def _shared(share: float, new: list[Example], old: list[Example], variation: float) -> list[Pool]:
    """Half for the new examples, and half for all alike."""
    return [Pool(share / 2, new or old, variation), Pool(share / 2, new + old, variation)]


def _covers(then: Stage, now: Stage) -> bool:
    """A recording is studied again once it has doubled, as when it was still being ingested."""
    return 2 * then.length > now.length and then.rejections == now.rejections


def _rejections(project: Project, labelled: set[int]) -> dict[Frame, Floats]:
    """Some frames of each recording in which a track was marked as not a person, with those boxes."""
    boxes = project.tracks.not_people()
    frames = _at_hand(project, spread(project.learning.open_among([i for i in boxes if i not in labelled]), 2000))
    frames.sort(key=attrgetter("recording_id"))
    chosen = [frame for _, own in groupby(frames, attrgetter("recording_id")) for frame in spread(list(own), 12)]
    found = {frame: rejected_in(project, frame, boxes[frame.id]) for frame in spread(chosen, _MOST_FILLED)}
    return {frame: own for frame, own in found.items() if len(own)}


def _corrections(project: Project, frame_ids: list[int]) -> list[Correction]:
    """Of up to MOST_LABELS frames: the first, which were accepted last, and others from all through the rest."""
    half = MOST_LABELS // 2
    frames = _at_hand(project, frame_ids[:half] + spread(frame_ids[half:], half))
    return [correction for frame in frames if (correction := correction_of(project, frame))]


def _sample(project: Project, recording_ids: list[int], labelled: set[int]) -> list[Frame]:
    """Frames from all through each of these recordings, or of as many as fit."""
    found = ([i for i in project.learning.open_frames(one) if i not in labelled] for one in recording_ids)
    recordings = list(islice(filter(None, found), MOST_FRAMES))
    wanted = [min(max(len(frames) // _ONE_FRAME_IN, _LEAST_FRAMES_A_RECORDING), len(frames)) for frames in recordings]
    beyond_one = min((MOST_FRAMES - len(wanted)) / max(sum(wanted) - len(wanted), 1), 1)
    counts = [1 + int((count - 1) * beyond_one) for count in wanted]
    return _at_hand(
        project, [i for frames, count in zip(recordings, counts, strict=True) for i in spread(frames, count)]
    )


def _at_hand(project: Project, frame_ids: list[int]) -> list[Frame]:
    return [frame for frame in project.frames.each(frame_ids) if project.frames.path(frame.image).is_file()]
