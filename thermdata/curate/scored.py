"""Scores of a project's labels against the predictions that it has stored."""

from collections.abc import Sequence

from thermdata.curate.scores import Basis, FrameScore, score_frame
from thermdata.curate.splits import divided_groups
from thermdata.store import Frame, Model, Project, Revision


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
        if label.proposal_id:
            own = self._project.proposals[label.proposal_id].model_id == self.model.id
            return Basis.ASSISTED if own else Basis.OTHER_MODEL
        [(_, imported)] = self._project.labels.beginnings([label.id])
        return Basis.IMPORTED if imported else Basis.BLIND

    def _is_nearby(self, frame_id: int) -> bool:
        if not self._trained_groups:
            return False
        frame = self._project.frames[frame_id]
        return frame.group in self._trained_groups and (frame.split == "train" or frame.group not in self._divided)


def beginnings(project: Project, frames: Sequence[Frame]) -> list[str]:
    """Where each done frame's label began, in words."""
    names = {model.id: model.name for model in project.models.all()}
    return [
        f"from {names[model_id]}" if model_id else (Basis.IMPORTED if imported else Basis.BLIND).value
        for model_id, imported in project.labels.beginnings([frame.accepted_id for frame in frames])
    ]
