"""OKS by kind of person, to show where a model fails and which labels are lacking."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from thermdata.curate.scored import Scorer
from thermdata.curate.scores import LEARNT, Basis, Summary, mean, summarise
from thermdata.curate.slices import slice_people
from thermdata.pose import Floats, People, Predictions, Rows
from thermdata.pose.oks import known_mean
from thermdata.store import LABELLED, Frame, Project, Revision, State

EVERYONE = "everyone"

_WEAK_BY = 0.05
RARE_BELOW = 0.15
_FEWEST_TO_JUDGE = 5
_WORST_KEPT = 12
_STRETCH = 5
_AT_A_TIME = 5000


class ScoredPerson(NamedTuple):
    frame_id: int
    revision_id: int
    row: int
    """In that label."""
    oks: float


@dataclass(frozen=True)
class SliceFigures(Summary):
    """OKS leaves out the frames that the model trained on or near, unless there are no others."""

    name: str
    people: int
    by_basis: dict[str, dict[str, float | None]]
    """`people` and `oks` for each kind of label, the trained-on included."""
    train_share: float | None
    """Of the labelled people in the train split."""
    weak: bool
    """Well below everyone's OKS."""
    rare: bool
    worst_frames: list[tuple[int, float]]
    """Each frame's id and its lowest OKS among the people of this slice."""
    missed: int
    """The people whom the model didn't find."""
    worst_found: list[ScoredPerson]
    """The people whom it found and placed worst."""
    some_missed: list[ScoredPerson]
    """From all through the footage."""


Names = list[list[str]]
"""The slices that each person of a frame is in."""


def slice_names(frames: Sequence[Frame], people: Sequence[People | Predictions]) -> list[Names]:
    """For the people of each frame: their slices, their frame's activity, and EVERYONE."""
    sliced = slice_people(people, [(frame.width, frame.height) for frame in frames])
    activities = ([f"activity: {frame.activity}"] if frame.activity else [] for frame in frames)
    return [[[EVERYONE, *one.names(), *more] for one in own] for own, more in zip(sliced, activities, strict=True)]


def sliced_labels(project: Project, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Revision, dict[int, list[str]]]]:
    """Each done frame with its label and, by row, the slices of the people who have joints."""
    frames = iter(frames)
    while some := list(islice(frames, _AT_A_TIME)):
        labels = [project.labels[frame.accepted_id or 0] for frame in some]
        for frame, label, names in zip(some, labels, slice_names(some, [one.people for one in labels]), strict=True):
            yield frame, label, dict(compress(enumerate(names), label.people.posed))


def figures_by_slice(project: Project, scorer: Scorer) -> list[SliceFigures]:
    """Everyone first, then the weakest slice. Empty when the model has been scored on nobody."""
    in_training: Counter[str] = Counter()
    members: dict[str, list[int]] = defaultdict(list)
    scored: list[tuple[int, int, int, bool, Basis, Floats]] = []
    for frame, label, people in sliced_labels(project, project.frames.find(states=LABELLED)):
        score, basis = scorer.score(label), scorer.basis(label)
        missed: list[bool] = score.missed.tolist() if score else []
        for row, names in people.items():
            in_training.update(names if frame.split == "train" else ())
            if score:
                for name in names:
                    members[name].append(len(scored))
                scored.append((frame.id, label.id, row, missed[row], basis, score.similarity[row]))
    if not scored:
        return []

    frame_ids, _, _, lost, bases, similarity = map(np.array, zip(*scored, strict=True))
    oks = known_mean(similarity)
    learnt = np.isin(bases, list(LEARNT))
    fair = ~learnt | learnt.all()
    overall, figures = mean(oks[fair]) or 0, []

    def persons(rows: Rows) -> list[ScoredPerson]:
        """The first of these, with the first of each short stretch of footage ahead of its neighbours."""
        rows = rows[: 20 * _WORST_KEPT]
        stretches = [(f.recording_id, f.position // _STRETCH) for f in project.frames.each(frame_ids[rows].tolist())]
        places = sorted(range(len(stretches)), key=lambda at: stretches[at] in stretches[:at])[:_WORST_KEPT]
        return [ScoredPerson(*scored[int(row)][:3], float(oks[row])) for row in rows[places]]

    for name, everybody in members.items():
        rows = np.array(everybody)
        judged = rows[fair[rows]]
        summary = summarise(similarity[judged])
        share = in_training[name] / in_training[EVERYONE] if in_training else None
        of_basis = {basis.value: oks[rows[bases[rows] == basis]] for basis in Basis}
        worst: dict[int, float] = {}
        ranked, unfound = judged[np.argsort(oks[judged], kind="stable")], judged[lost[judged]]
        for row in ranked[: 4 * _WORST_KEPT]:
            worst.setdefault(int(frame_ids[row]), float(oks[row]))
        figures.append(
            SliceFigures(
                **vars(summary),
                name=name,
                people=len(judged),
                by_basis={basis: {"people": len(own), "oks": mean(own)} for basis, own in of_basis.items() if len(own)},
                train_share=share,
                weak=len(judged) >= _FEWEST_TO_JUDGE and (summary.oks or 0) < overall - _WEAK_BY,
                rare=(share or 0) < RARE_BELOW,
                worst_frames=list(worst.items())[:_WORST_KEPT],
                missed=len(unfound),
                worst_found=persons(ranked[~lost[ranked]]),
                some_missed=persons(unfound[:: max(1, len(unfound) // _WORST_KEPT)]),
            )
        )
    return sorted(figures, key=lambda one: (one.name != EVERYONE, one.oks is None, one.oks or 0))


def unlabelled_by_slice(project: Project) -> dict[str, list[int]]:
    """The train split's unlabelled frames that seem, from their proposals, to show each kind of person."""
    found: dict[str, list[int]] = defaultdict(list)
    waiting = (
        f for f in project.frames.find(states=[State.UNLABELLED], split="train") if f.proposal_id and not f.repeat
    )
    while frames := list(islice(waiting, _AT_A_TIME)):
        proposals = [project.proposals[frame.proposal_id or 0].predictions for frame in frames]
        for frame, people in zip(frames, slice_names(frames, proposals), strict=True):
            for name in {name for names in people for name in names}:
                found[name].append(frame.id)
    return found
