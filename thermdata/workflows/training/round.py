"""One turn of the loop, from corrected frames to the next frames to correct."""

from dataclasses import dataclass
from typing import Any

from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.workflows.proposing.propose import Proposed, propose_people
from thermdata.workflows.scoring.compare import Adoption, adopt
from thermdata.workflows.scoring.flip import measure_uncertainty
from thermdata.workflows.scoring.select import Selected, select
from thermdata.workflows.training.train import Retrained, retrain


@dataclass(frozen=True)
class Round:
    run: Retrained
    adoption: Adoption
    proposed: Proposed
    selected: Selected | None
    notes: list[str]

    def __str__(self) -> str:
        parts = self.run, self.adoption, self.proposed, self.selected, *self.notes
        return "\n".join(str(part) for part in parts if part)


def active_round(project: Project, *, count: int = 100, progress: Progress = silent, **settings: Any) -> Round:
    """Retrain and score, adopt the run if it is better, propose again, and queue the `count` frames to label next.

    `settings` are those of `retrain`. After an interruption it goes on where it was: a run on these very labels and
    pixels, or with the same `key`, isn't trained again.
    """
    if count < 1:
        raise ThermdataError(f"Can't select {count} frames. Ask for 1 or more.")
    run = retrain(project, **settings, again=False, progress=progress)
    adoption = adopt(project, run.name, progress=progress)
    weights = None if project.learning.current() else adoption.proposer  # None is the labelling model.
    proposed = propose_people(project, weights=weights, progress=progress)
    try:
        measure_uncertainty(project, progress=progress)
        return Round(run, adoption, proposed, select(project, count, progress=progress), [])
    except ThermdataError as error:  # Nothing is left to label, which doesn't undo the rest.
        return Round(run, adoption, proposed, None, [str(error)])
