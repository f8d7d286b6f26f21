"""Scores of a project's labels against the predictions that it has stored."""

from thermdata.curate.scores import Basis, FrameScore, score_frame
from thermdata.curate.splits import divided_groups
from thermdata.store import Frame, Model, Origin, Outcome, Project, Revision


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
        return _unassisted(self._project, label)

    def _is_nearby(self, frame_id: int) -> bool:
        if not self._trained_groups:
            return False
        frame = self._project.frames[frame_id]
        return frame.group in self._trained_groups and (frame.split == "train" or frame.group not in self._divided)


def began_from(project: Project, frame: Frame) -> str:
    """Of a done frame's label, in words."""
    label = project.labels[frame.accepted_id or 0]
    if label.proposal_id:
        return f"from {project.models[project.proposals[label.proposal_id].model_id].name}"
    return _unassisted(project, label).value


def _unassisted(project: Project, label: Revision) -> Basis:
    # Approving or correcting an imported label doesn't make it blind.
    earlier = project.labels.history(label.frame_id) if label.origin is Origin.EDITOR else [label]
    imported = any(r.origin is Origin.IMPORT and r.outcome is Outcome.APPLIED for r in earlier)
    return Basis.IMPORTED if imported else Basis.BLIND
