"""A model's opinion of the project's frames."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from thermdata.errors import ThermdataError
from thermdata.media import load_image
from thermdata.pose import CONFIDENT, Predictions
from thermdata.progress import Progress, silent
from thermdata.propose import Proposer
from thermdata.store import LABELLED, Frame, Project, State
from thermdata.words import count
from thermdata.workflows.weights import Weights, find_model

_STORE_EVERY_SECONDS = 0.5


@dataclass(frozen=True)
class Proposed:
    model: str
    frames: int
    people: int

    def __str__(self) -> str:
        if not self.frames:
            return f"Every frame already has {self.model}'s proposal."
        return f"{self.model} proposed {count(self.people, 'person', 'people')} in {count(self.frames, 'frame')}."


def propose_people(project: Project, *, weights: Weights = None, progress: Progress = silent) -> Proposed:
    """Propose people in each frame whose latest proposal isn't this model's, unlabelled frames first.

    Labels and drafts stay as they are.
    """
    if not len(project.frames):
        raise ThermdataError("The project has no frames to propose people in. Ingest some footage first.")
    progress("Finding the weights", 0, 0)
    model, path = find_model(project, weights)
    proposed = project.proposals.frames_of(model.id)
    frames = [f for f in project.frames.find() if f.id not in proposed and f.state is not State.EXCLUDED]
    frames.sort(key=lambda frame: frame.state in LABELLED)
    people = predict(project, path, frames, lambda found: project.proposals.add(model.id, found), progress)
    return Proposed(model.name, len(frames), people)


def predict(
    project: Project,
    weights: Path,
    frames: Sequence[Frame],
    store: Callable[[list[tuple[int, Predictions]]], None],
    progress: Progress,
    *,
    min_score: float = CONFIDENT,
) -> int:
    """Run a model over frames, storing as it goes so that an interruption loses little. Returns the people found."""
    if not frames:
        return 0
    progress("Preparing the model", 0, 0)
    proposer = Proposer(weights, min_score=min_score)
    images = (load_image(project.frames.path(frame.image)) for frame in frames)
    found, people, stored_at = [], 0, time.monotonic()
    for done, (frame, predictions) in enumerate(zip(frames, proposer.predict(images), strict=True), 1):
        found.append((frame.id, predictions))
        people += len(predictions)
        if done == len(frames) or time.monotonic() - stored_at > _STORE_EVERY_SECONDS:
            store(found)
            found, stored_at = [], time.monotonic()
            progress(f"Finding people on {proposer.device}", done, len(frames))
    return people
