"""Scores of a project's labels against the predictions that it has stored."""

from collections.abc import Sequence

from thermdata.curate.leaks import Leaks
from thermdata.curate.memory import Memory
from thermdata.curate.scores import Basis, FrameScore, score_frame
from thermdata.store import Frame, Model, Origin, Project, Revision


class Scorer:
    """Scores labels against one model."""

    def __init__(self, project: Project, model: Model, leaks: Leaks | None = None) -> None:
        self._project = project
        self.model = model
        self._memory = Memory(project, model.id, leaks)
        # A labelling model descends from the proposer, and has learnt from labels of every split.
        self._kindred = {model.id, *(one.id for one in project.models.all() if one.labelling and not model.imported)}

    def score(self, label: Revision) -> FrameScore | None:
        """None until the model is scored on the frame, and for good if it was imported and not run on it."""
        predictions = self._project.scores.predictions(self.model.id, label.frame_id)
        return None if predictions is None else score_frame(label.people, predictions)

    def basis(self, label: Revision) -> Basis:
        if learnt := self._memory.basis(label.frame_id):
            return learnt
        [(models, origins)] = self._project.labels.beginnings([label.id])
        if models:
            return Basis.ASSISTED if self._kindred & models else Basis.OTHER_MODEL
        return _unassisted(origins)


def beginnings(project: Project, frames: Sequence[Frame]) -> list[str]:
    """Where each done frame's label began, in words."""
    names = {model.id: model.name for model in project.models.all()}
    return [
        "from " + " and ".join(sorted(names[model] for model in models)) if models else _unassisted(origins).value
        for models, origins in project.labels.beginnings([frame.accepted_id for frame in frames])
    ]


def _unassisted(origins: set[Origin]) -> Basis:
    """The basis of a label that names no model. It is blind only if everybody is known to be placed by hand."""
    if Origin.IMPORTED in origins:
        return Basis.IMPORTED
    return Basis.BLIND if origins <= {Origin.MANUAL} else Basis.UNKNOWN
