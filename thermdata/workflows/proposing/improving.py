"""How the proposal on a frame that an annotator is about to see can be made better."""

from typing import NamedTuple

from thermdata.store import Frame, Method, Model, Project, State
from thermdata.store.proposals import Options


class Improvement(NamedTuple):
    model: Model
    method: Method
    options: Options


def improvement(project: Project, frame: Frame) -> Improvement | None:
    """One pass of a newer labelling model, which gains nothing from `thorough`; else a thorough proposal; or none."""
    if frame.state is not State.UNLABELLED or frame.blind or not (best := best_model(project, frame)):
        return None
    old = project.proposals[frame.proposal_id] if frame.proposal_id else None
    if old is None or old.model_id != best.id or (best.labelling and old.method is Method.OUTDATED):
        return Improvement(best, Method.FAST, Options(min_score=old.options.min_score if old else None))
    return None if best.labelling or old.method is Method.THOROUGH else Improvement(best, Method.THOROUGH, old.options)


def best_model(project: Project, frame: Frame) -> Model | None:
    """The labelling model, unless the frame's proposal is by another model than it began from."""
    current = project.learning.current()
    own = project.models[project.proposals[frame.proposal_id].model_id] if frame.proposal_id else None
    if current and (own is None or own.labelling or own.id == current.start_id):
        return project.models[current.model_id]
    return own
