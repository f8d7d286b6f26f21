"""The flipped pass: predicting on each proposed frame's mirror image, to measure the model's uncertainty."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from thermdata.media import load_image
from thermdata.pose import Predictions
from thermdata.propose import Yolo
from thermdata.propose.views import View
from thermdata.store import LABELLED, Frame, Project, State
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.workflows.proposing.models import weights_of

FAINT = 0.05
"""Fainter people are kept than in a proposal, so that a score just under its threshold isn't taken for disagreement."""

_STORED_TOGETHER = 32


@dataclass
class Measured:
    frames: int
    """The unlabelled frames that have a proposal."""
    flipped: int = 0
    """Those whose flipped pass was run just now."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        have = f"Measured the uncertainty of {count(self.frames, 'unlabelled frame')}"
        passes = count(self.flipped, "new flipped pass", "new flipped passes")
        return "\n".join([f"{have}, with {passes}.", *self.notes])


def measure_uncertainty(project: Project, *, progress: Progress = silent) -> Measured:
    """Run each unlabelled frame's mirror image through the model of its proposal, unless that has been done."""
    unlabelled = [frame for frame in project.frames.find() if frame.state not in (*LABELLED, State.EXCLUDED)]
    if not unlabelled:
        raise ThermdataError("The project has no unlabelled frames to measure. Ingest more footage first.")
    result = Measured(sum(frame.proposal_id is not None for frame in unlabelled))
    propose = remedy(command="Run `thermdata propose`", app="Press “Propose” on the Propose page")
    if not result.frames:
        raise ThermdataError(f"Uncertainty is measured on proposals, and there are none. {propose} first.")
    if lacking := len(unlabelled) - result.frames:
        result.notes.append(f"Left out {count(lacking, 'frame')} with no proposal. {propose} to add them.")
    unflipped, by_model = project.proposals.unflipped(), defaultdict(list)
    for frame in unlabelled:
        if frame.proposal_id in unflipped:
            by_model[project.models[unflipped[frame.proposal_id]]].append(frame)
    for model, frames in by_model.items():
        progress("Preparing the model", 0, 0)
        weights = weights_of(project, model)
        if weights is None:
            result.notes.append(
                f"The weights behind {model.name} aren't at hand, so flip disagreement is left out for "
                f"{count(len(frames), 'frame')}. {propose} and measure again to include it."
            )
            continue
        found = _flipped(project, weights, frames)
        while some := list(islice(found, _STORED_TOGETHER)):
            project.proposals.add_flips(some)
            result.flipped += len(some)
            progress("Finding people in mirror images", result.flipped, sum(map(len, by_model.values())))
    return result


def _flipped(project: Project, weights: Path, frames: Sequence[Frame]) -> Iterator[tuple[int, Predictions]]:
    views = [View.whole(np.array([frame.width, frame.height]), mirrored=True) for frame in frames]
    images = map(View.draw, views, (load_image(project.frames.path(frame.image)) for frame in frames))
    found = map(View.undo, views, Yolo(weights).predict(images, min_score=FAINT))
    return zip((frame.proposal_id or 0 for frame in frames), found, strict=True)
