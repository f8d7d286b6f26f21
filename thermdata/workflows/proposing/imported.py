"""A model that ran elsewhere, which answers from the predictions that were imported."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from thermdata.pose import Predictions
from thermdata.store import Frame, Project
from thermdata.support.words import count

RUN_IT = "Export them, run the model on them, and import its predictions under the same name."


class ImportedModel:
    def __init__(self, project: Project, model_id: int) -> None:
        self.id, self.name, self._store = model_id, project.models[model_id].name, project.models.imported

    def frames(self) -> set[int]:
        """The ids of the frames that it was run on."""
        return self._store.frames(self.id)

    def predictions(self, frame_id: int) -> Predictions | None:
        """Best first. Empty where it found nobody, and None where it wasn't run."""
        return self._store.get(self.id, frame_id)

    def each(self, frame_ids: Iterable[int]) -> Iterator[tuple[int, Predictions]]:
        """Those of these frames that it was run on, with its predictions."""
        return ((frame_id, found) for frame_id in frame_ids if (found := self.predictions(frame_id)) is not None)

    def cautions(self, frame_ids: Collection[int]) -> list[str]:
        """What to say beside its figures on these frames."""
        notes = []
        if silent := self._store.without_entry(self.id).intersection(frame_ids):
            notes.append(
                f"{self.name} has no predictions for {count(len(silent), 'frame')} among those that it was run on, "
                "so everybody there counts as missed."
            )
        if retoned := self._store.retoned(self.id).intersection(frame_ids):
            notes.append(
                f"The tone of {count(len(retoned), 'frame')} has changed since {self.name}'s predictions were "
                "imported, so it saw other pixels than a model does now."
            )
        return [*notes, unknown_training(self.name)]


def by_split(frames: Iterable[Frame]) -> str:
    """How many of the frames each split has, in words."""
    splits = Counter(frame.split or "no split" for frame in frames)
    return ", ".join(f"{number:,} in {split}" for split, number in splits.most_common())


def unknown_training(name: str) -> str:
    return f"The project can't tell what {name} was trained on. If that included this footage, its figures flatter it."
