"""Picks frames one at a time, each the best by worth × novelty, or else at random."""

from collections.abc import Iterator, Sequence

import numpy as np

from thermdata.curate.failures import Names, slice_names
from thermdata.curate.selection.candidates import Candidates
from thermdata.curate.selection.missed import find_missed
from thermdata.curate.selection.needs import SliceNeeds
from thermdata.curate.selection.novelty import Novelty
from thermdata.curate.selection.thumbnails import Thumbnails
from thermdata.curate.uncertainty import Signs, combined
from thermdata.curate.uncertainty.signs import SURE
from thermdata.pose import Floats, Rows
from thermdata.store import Frame, Project, State

RANDOM_ONE_IN = 5
GUESSED_ONE_IN = 10

RANDOM = "picked at random"
MISSED = "the model seems to miss somebody"
GUESSED = "a warm shape where the model sees nobody"
NEW = "unlike what is labelled or queued"

# These bound the time whatever the project's size. Each grows with the number of frames asked for.
_SHORT_LIST = 6000
_CHECKS_FOR_MISSED = 300
_MOST_THUMBNAILS = 1500


class Selector:
    """Picks up to `count` of the `offered` among a project's `frames`: train frames with proposals, not yet taken."""

    def __init__(
        self, project: Project, frames: Sequence[Frame], offered: Sequence[Frame], count: int, seed: int | None
    ) -> None:
        train = {frame.id: frame for frame in frames if frame.split == "train"}
        series = project.series.read(list(train.values()))
        self._count, self._proposed, self._frames = count, series.proposed, [train[i] for i in series.ids.tolist()]
        self._thumbnails, signs = Thumbnails(project, self._frames), Signs(series)

        pool = np.flatnonzero(np.isin(series.ids, [frame.id for frame in offered]))
        missed, guessed = find_missed(series, pool, signs, self._thumbnails, _CHECKS_FOR_MISSED + count)
        peopled, missed = np.union1d(pool[series.proposed.counts[pool] > 0], missed), np.union1d(missed, guessed)
        self.empty = [self._frames[row] for row in np.setdiff1d(pool, np.union1d(peopled, missed))]
        """The offered frames that seem to show nobody."""
        self.unflipped = int((~series.has_flip[pool]).sum())

        room, doubt = _SHORT_LIST + 4 * count, combined(signs.frames)
        self._random = np.random.default_rng(seed).permutation(peopled)[: room // 4]
        doubtful = _most_doubtful(peopled, doubt, room // 2), _most_doubtful(missed, doubt, room // 4)
        self._rows = np.unique(np.concatenate([self._random, *doubtful]))
        self._missed, self._guessed = np.isin(self._rows, missed), np.isin(self._rows, guessed)
        self._names = self._slices(self._rows.tolist())

        queued = project.queues.frame_ids()
        taken = [row for row, f in enumerate(self._frames) if f.state is not State.UNLABELLED or f.id in queued]
        waiting = [row for row in taken if self._frames[row].state in (State.UNLABELLED, State.DRAFT)]
        self._needs = SliceNeeds(project, frames, [person for people in self._names for person in people])
        self._needs.add(person for people in self._slices(waiting[:room]) for person in people)
        self._candidates = Candidates(series.proposed, signs.people, self._rows, self._names, self._missed, self._needs)
        self._novelty = Novelty(series, self._rows, self._candidates.people, self._thumbnails)
        self._novelty.take(taken)
        # A copy of a held-out frame would carry the test into training.
        self._images = {f.image for f in frames if f.split != "train"} | {self._frames[row].image for row in taken}

    def picks(self) -> Iterator[tuple[Frame, str]]:
        """Frames with reasons, in the order to label them. However early the annotators stop, a fifth was random."""
        left, picked = np.ones(len(self._rows), np.bool_), list[int]()
        random = (int(one) for one in np.searchsorted(self._rows, self._random) if left[one])
        while len(picked) < self._count and left.any() and len(self._thumbnails) < _MOST_THUMBNAILS + 5 * self._count:
            drawn = next(random, None) if len(picked) % RANDOM_ONE_IN == RANDOM_ONE_IN // 2 else None
            # Frames with a missed person count for less the more of them are picked.
            weights = 1 - self._missed * self._missed[picked].sum() / self._count
            worth = np.where(left, weights * self._candidates.worth() * self._novelty.scores(), -1)
            chosen = int(worth.argmax()) if drawn is None else drawn
            left[chosen], row = False, int(self._rows[chosen])
            frame = self._frames[row]
            if frame.image in self._images or self._novelty.is_duplicate(chosen):
                self._novelty.penalise(row)
            elif not self._missed[chosen] and self._has_only_false_detections(row):
                self.empty.append(frame)
            else:
                yield frame, self._reason(chosen) if drawn is None else RANDOM
                picked.append(chosen)
                self._images.add(frame.image)
                self._novelty.take([row])
                self._needs.add(self._names[chosen])
                if self._guessed[picked].sum() * GUESSED_ONE_IN >= self._count:
                    left &= ~self._guessed

    def _slices(self, rows: list[int]) -> list[Names]:
        return slice_names([self._frames[row] for row in rows], [self._proposed[row] for row in rows])

    def _has_only_false_detections(self, row: int) -> bool:
        """Whether the frame's only people are faint ones, in places where the picture shows nothing."""
        people = self._proposed[row]
        return people.scores.max() < SURE and not self._thumbnails.stands_out(row, people.boxes)

    def _reason(self, candidate: int) -> str:
        if self._missed[candidate]:
            return GUESSED if self._guessed[candidate] else MISSED
        return "; ".join(self._candidates.reasons(candidate)) or NEW


def _most_doubtful(frames: Rows, doubt: Floats, most: int) -> Rows:
    """One from each of `most` even stretches, so that no footage is passed over."""
    stretches = np.arange(len(frames)) * most // max(len(frames), 1)
    order = np.lexsort((-doubt[frames], stretches))
    return frames[order[np.unique(stretches, return_index=True)[1]]]
