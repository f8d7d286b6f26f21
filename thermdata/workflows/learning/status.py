"""Whether learning is due, and what has come of it. Both are cheap enough to ask after every save."""

from dataclasses import dataclass

from thermdata.store import Project
from thermdata.support.words import count

AUTOMATIC = "learn automatically"
"""The setting that is "no" when the project learns only when told to."""
HANDFUL, MOST_WAITING = 4, 50
"""A round is due after this many corrected frames: at first a handful, later a quarter of those learnt."""

_FRAMES_COMPARED = 10


@dataclass(frozen=True)
class LearningStatus:
    automatic: bool
    model: str | None = None
    """The current labelling model, if there is one."""
    model_id: int | None = None
    labels: int = 0
    unlabelled: int = 0
    """The frames that it has learnt from, with a label and without."""
    drags_before: float | None = None
    drags_now: float | None = None
    """A person: in the first frames begun from another model, and in the latest begun from a labelling model."""

    def __str__(self) -> str:
        if self.model is None:
            return "The project has no labelling model yet."
        sources = [count(n, noun) for n, noun in ((self.labels, "label"), (self.unlabelled, "unlabelled frame")) if n]
        text = f"The labelling model has learnt from {' and '.join(sources)}."
        if self.drags_now is None:
            return text
        before = "" if self.drags_before is None else f", from {self.drags_before:.1f} at first"
        return f"{text} Drags a person: {self.drags_now:.1f}{before}."


def learning_status(project: Project) -> LearningStatus:
    """What the current labelling model has learnt from, and how the drags have changed."""
    automatic, current = project.setting(AUTOMATIC) != "no", project.learning.current()
    if current is None:
        return LearningStatus(automatic)
    totals = (project.learning.drags(latest=latest, frames=_FRAMES_COMPARED) for latest in (False, True))
    before, now = (drags / people if people else None for drags, people in totals)
    name = project.models[current.model_id].name
    return LearningStatus(automatic, name, current.model_id, current.labels, current.unlabelled, before, now)


def set_automatic_learning(project: Project, on: bool) -> None:
    """While it is off, learning is never due. The labelling model stays, and `learn` still works."""
    project.set(AUTOMATIC, "yes" if on else "no")


def is_learning_due(project: Project) -> bool:
    """Whether footage, a tone or the adopted model has changed since the last round, or enough labels have come in."""
    if project.setting(AUTOMATIC) == "no" or not len(project.frames):
        return False
    last, now, current = project.learning.last_round(), project.learning.new_round(), project.learning.current()
    if last is None or (last.adopted, last.footage) != (now.adopted, now.footage):
        return True
    enough = min(max(HANDFUL, current.labels // 4 if current else 0), MOST_WAITING)
    return len(project.learning.corrected(after=last.last_revision, limit=enough)) == enough
