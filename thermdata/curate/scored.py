"""Scores of a project's labels against the predictions that it has stored."""

from collections.abc import Sequence

from thermdata.curate.scores import Basis, FrameScore, score_frame
from thermdata.curate.splits import divided_groups
from thermdata.store import Frame, Model, Origin, Project, Revision


class Scorer:
    """Scores labels against one model."""

    def __init__(self, project: Project, model: Model) -> None:
        self._project = project
        self.model = model
        self._trained_on = project.runs.trained_on(model.id)
        self._trained_groups = project.runs.trained_groups(model.id)
        self._divided = set(divided_groups(project)) if self._trained_groups else set()

    def score(self, label: Revision) -> FrameScore | None:
        """None until `thermdata score` has run this model on the frame."""
        predictions = self._project.scores.predictions(self.model.id, label.frame_id)
        return None if predictions is None else score_frame(label.people, predictions)

    def basis(self, label: Revision) -> Basis:
        if label.frame_id in self._trained_on:
            return Basis.TRAINED_ON
        if self._is_nearby(label.frame_id):
            return Basis.TRAINED_NEARBY
        [(models, origins)] = self._project.labels.beginnings([label.id])
        if models:
            return Basis.ASSISTED if self.model.id in models else Basis.OTHER_MODEL
        return _unassisted(origins)

    def _is_nearby(self, frame_id: int) -> bool:
        if not self._trained_groups:
            return False
        frame = self._project.frames[frame_id]
        return frame.group in self._trained_groups and (frame.split == "train" or frame.group not in self._divided)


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
