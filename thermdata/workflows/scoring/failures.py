"""Where a scored model fails, and more frames of that kind to label."""

import heapq
from dataclasses import dataclass
from itertools import islice

from thermdata.curate.failures import SliceFigures, figures_by_slice, unlabelled_by_slice
from thermdata.curate.scored import Scorer
from thermdata.curate.scores import LEARNT, Basis
from thermdata.curate.uncertainty import Uncertainty, uncertainties
from thermdata.store import Project, Purpose, Queue, State
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.words import figure
from thermdata.workflows.proposing.imported import unknown_training

_AT_A_TIME = 20_000


@dataclass(frozen=True)
class Failures:
    model: str
    slices: list[SliceFigures]
    """Everyone first, then the weakest."""
    unlabelled: dict[str, int]
    """How many unlabelled train frames seem to show each slice: an estimate from their proposals."""
    notes: list[str]

    @property
    def weak_and_rare(self) -> list[SliceFigures]:
        return [one for one in self.slices if one.weak and one.rare]

    def as_text(self) -> list[dict[str, str]]:
        """The table of slices. With several kinds of label, each has a column of OKS and people."""
        bases = list(self.slices[0].by_basis) if len(self.slices[0].by_basis) > 1 else []
        return [
            {
                "Slice": one.name,
                "People": f"{one.people:,}",
                "OKS": figure(one.oks),
                **{basis.capitalize(): _with_count(one.by_basis.get(basis)) for basis in bases},
                "Of train labels": figure(one.train_share, ".0%"),
                "Frames to label, estimated": f"{self.unlabelled.get(one.name, 0):,}",
                "Verdict": " and ".join(["weak"] * one.weak + ["rare"] * one.rare),
            }
            for one in self.slices
        ]

    def __str__(self) -> str:
        names = ", ".join(one.name for one in self.weak_and_rare)
        weak = ", ".join(one.name for one in self.slices if one.weak)
        verdict = f"is weak on: {weak}. The training data isn't short of them" if weak else "has no weak slice"
        verdict = f"is weak on, and the training data is short of: {names}" if names else verdict
        return "\n".join([f"{self.model} {verdict}.", *self.notes])


def failures(project: Project, *, model: str | None = None) -> Failures:
    """OKS by slice, on the done frames, of a model that has been scored: by default the one scored last."""
    scored = {project.models[model_id].name: project.models[model_id] for model_id in project.scores.reports()}
    name = model or next(iter(scored), None)
    if name not in scored:
        first = remedy(command="Run `thermdata score` first.", app="Press “Score” on the Score page first.")
        known = f"These have been: {', '.join(scored)}." if scored else first
        raise ThermdataError(f"{f'{name} has not' if name else 'No model has'} been scored. {known}")
    slices = figures_by_slice(project, Scorer(project, scored[name]))
    if not slices:
        raise ThermdataError(f"{name} hasn't been scored on any labelled person. Label some, and score it again.")
    bases = set(slices[0].by_basis)
    notes = {
        "None of these frames is held out from the model, so every figure flatters it.": bases <= LEARNT,
        "OKS leaves out the frames that aren't held out. Score the model out of fold to judge those too.": (
            bases & LEARNT and bases - LEARNT
        ),
        "Labels that began from this model or the labelling model flatter it; blind labels don't.": Basis.ASSISTED
        in bases,
    }
    if unscored := project.scores.unscored(scored[name].id):
        why = "it wasn't run on, or isn't scored on yet" if scored[name].imported else "it isn't scored on yet"
        notes[f"Done frames that {why}: {unscored:,}."] = True
    notes[unknown_training(scored[name].name)] = scored[name].imported
    unlabelled = {kind: len(frames) for kind, frames in unlabelled_by_slice(project).items()}
    return Failures(scored[name].name, slices, unlabelled, [note for note, holds in notes.items() if holds])


def most_uncertain(project: Project, count: int) -> list[tuple[int, Uncertainty]]:
    """Of the train split's unlabelled frames."""
    frames, best = project.frames.find(states=[State.UNLABELLED], split="train"), list[tuple[int, Uncertainty]]()
    while some := list(islice(frames, _AT_A_TIME)):
        best = heapq.nlargest(count, [*best, *uncertainties(project, some).items()], key=lambda pair: pair[1].value)
    return best


def queue_slice(project: Project, name: str, count: int = 50) -> Queue:
    """Queue unlabelled train frames that seem to show this slice, spread over the footage.

    Each slice has one queue, which is filled again only once it is finished.
    """
    title = f"More: {name}"
    if (queue := project.queues.named(title, Purpose.LABEL)) and project.queues.left(queue, ""):
        return queue
    frames = unlabelled_by_slice(project).get(name)
    if not frames:
        raise ThermdataError(f"No unlabelled frame of the train split seems to show {name!r}. Add such footage.")
    count = min(count, len(frames))
    return project.queues.extend(title, [frames[n * len(frames) // count] for n in range(count)], Purpose.LABEL)


def _with_count(figures: dict[str, float | None] | None) -> str:
    return f"{figure(figures['oks'])} ({figures['people']:,})" if figures else "–"
