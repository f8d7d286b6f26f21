"""The one rule for when a score would measure a model's memory, so that the frame isn't held out."""

from thermdata.curate.leaks import Leaks, find_leaks, known_leaks
from thermdata.curate.scores import Basis
from thermdata.curate.splits import divided_groups
from thermdata.store import Project

HELD_OUT = "test", "val"


def all_leaks(project: Project) -> Leaks:
    """Those that only the pixels show too. Whatever reports a held-out figure looks for these."""
    found = find_leaks(project)
    return Leaks(frozenset(leak.second.id for leak in found), next(iter(found), None))


class Memory:
    """What one model has learnt of a project's footage, in its own run and in those that it started from."""

    def __init__(self, project: Project, model_id: int, leaks: Leaks | None = None) -> None:
        """`leaks` are by default those that the database shows."""
        self._frames = project.frames
        self._trained_on = project.runs.trained_on(model_id)
        self._trained_groups = project.runs.trained_groups(model_id)
        self._in_blocks = set(divided_groups(project)) if self._trained_groups else set()
        # A leak in the splits counts for every model, so that all are judged on the same frames.
        self._leaked = (known_leaks(project) if leaks is None else leaks).frame_ids | project.runs.leaked_to(model_id)

    def basis(self, frame_id: int) -> Basis | None:
        """One of `LEARNT`, or None for a frame that is new to the model."""
        if frame_id in self._trained_on:
            return Basis.TRAINED_ON
        if self._trained_groups and self._is_nearby(frame_id):
            return Basis.TRAINED_NEARBY
        return Basis.LEAKED if frame_id in self._leaked else None

    def _is_nearby(self, frame_id: int) -> bool:
        frame = self._frames[frame_id]
        if (trained_splits := self._trained_groups.get(frame.group)) is None:
            return False
        in_a_block_apart = frame.group in self._in_blocks and frame.split in HELD_OUT
        return not in_a_block_apart or frame.split in trained_splits
