"""The models that a study doesn't train, but shows beside its arms."""

from collections.abc import Sequence

from thermdata.curate.memory import Memory
from thermdata.pose import Predictions
from thermdata.store import Project
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress
from thermdata.support.words import count
from thermdata.train.snapshot import read_snapshot
from thermdata.train.study.plan import Other, Plan
from thermdata.workflows.proposing.imported import ImportedModel
from thermdata.workflows.proposing.models import find_any_model
from thermdata.workflows.scoring.score import predict_for_scoring


def predict_others(project: Project, plan: Plan, names: Sequence[str], progress: Progress) -> list[Other]:
    """Each model's predictions on the study's test frames, but for those that have since been removed or changed."""
    examples = read_snapshot(plan.folder, "test")
    hashes = {example.about["frame"]: example.path.stem for example in examples}
    frames = [f for f in project.frames.each(list(hashes)) if hashes[f.id].startswith(f.image.partition(".")[0])]
    others: dict[int, Other] = {}
    for name in names:
        model, source = find_any_model(project, name)
        memory = Memory(project, model.id)
        if seen := sum(memory.basis(frame.id) is not None for frame in frames):
            raise ThermdataError(
                f"{model.name} trained on or near {count(seen, 'test frame')}, so its row would measure memory. "
                "Leave it out of the study."
            )
        predict_for_scoring(project, model, source, frames, progress)
        found: dict[int, Predictions | None] = {f.id: project.scores.predictions(model.id, f.id) for f in frames}
        if all(one is None for one in found.values()):
            raise ThermdataError(
                f"{model.name} has no predictions for any of the study's {count(len(examples), 'test frame')}. "
                "Run it on an export of the test split, and import what it finds."
            )
        notes = source.cautions(list(found)) if isinstance(source, ImportedModel) else []
        others[model.id] = Other(model.name, [found.get(example.about["frame"]) for example in examples], notes)
    return list(others.values())
