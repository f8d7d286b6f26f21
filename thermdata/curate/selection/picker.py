"""Picks frames one at a time, each the best by worth × novelty, or else by chance."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thermdata.curate.selection.candidates import Candidates, estimate_slices
from thermdata.curate.selection.coverage import NOBODY, Coverage
from thermdata.curate.selection.lost import find_lost
from thermdata.curate.selection.needs import Needs
from thermdata.curate.selection.pictures import Pictures
from thermdata.curate.uncertainty import Doubts, combined
from thermdata.curate.uncertainty.signs import SURE
from thermdata.pose import Floats
from thermdata.store import Frame, Project, State
from thermdata.store.opinions import Rows

RANDOM_ONE_IN = 5
GUESSED_ONE_IN = 10

RANDOM = "picked at random"
LOST = "the model seems to miss somebody"
GUESSED = "a warm shape where the model sees nobody"
NEW = "unlike what is labelled or queued"

# These bound the time whatever the project's size. Each grows with the number of frames asked for.
_SHORT_LIST = 6000
_LOOKS_FOR_LOST = 300
_MOST_PICTURES = 1500


class Pick(NamedTuple):
    frame: Frame
    reason: str


class Picker:
    """Picks up to `count` of the `offered` among a project's `frames`: train frames with proposals, not yet taken."""

    def __init__(
        self, project: Project, frames: Sequence[Frame], offered: Sequence[Frame], count: int, seed: int | None
    ) -> None:
        train = {frame.id: frame for frame in frames if frame.split == "train"}
        reel = project.opinions.reel(list(train.values()), 0)
        self._count, self._found, self._frames = count, reel.proposed, [train[i] for i in reel.ids.tolist()]
        self._pictures, doubts = Pictures(project, self._frames), Doubts.of(reel)

        pool = np.flatnonzero(np.isin(reel.ids, [frame.id for frame in offered]))
        lost, self._guessed = find_lost(reel, pool, doubts.frames[:, -1], self._pictures, _LOOKS_FOR_LOST + count)
        peopled, lost = np.union1d(pool[self._found.counts[pool] > 0], lost), np.union1d(lost, self._guessed)
        self.empty = [self._frames[row] for row in np.setdiff1d(pool, np.union1d(peopled, lost))]
        """The offered frames that seem to show nobody."""
        self.unflipped = int((~reel.flipped.known[pool]).sum())

        room, doubt = _SHORT_LIST + 4 * count, combined(doubts.frames)
        self._by_chance = np.random.default_rng(seed).permutation(peopled)[: room // 4]
        doubtful = _most_doubtful(peopled, doubt, room // 2), _most_doubtful(lost, doubt, room // 4)
        self._rows = np.unique(np.concatenate([self._by_chance, *doubtful]))
        self._names = estimate_slices(self._found, self._frames, self._rows)

        queued = project.opinions.queued()
        taken = [row for row, f in enumerate(self._frames) if f.state is not State.UNLABELLED or f.id in queued]
        waiting = [row for row in taken if self._frames[row].state in (State.UNLABELLED, State.DRAFT)]
        self._needs = Needs(project, frames, [person for people in self._names for person in people])
        for people in estimate_slices(self._found, self._frames, waiting[:room]):
            self._needs.add(people)
        self._candidates = Candidates(self._found, doubts.people, self._rows, self._names, lost, self._needs)
        self._coverage = Coverage(reel, self._rows, self._candidates.people, self._pictures)
        self._coverage.take(taken)
        # A copy of a held-out frame would carry the test into training.
        self._images = {f.image for f in frames if f.split != "train"} | {self._frames[row].image for row in taken}

    def picks(self) -> Iterator[Pick]:
        """In the order to label them. However early the annotators stop, they have had the random share."""
        left, guessed = np.ones(len(self._rows), np.bool_), np.isin(self._rows, self._guessed)
        by_chance = (int(one) for one in np.searchsorted(self._rows, self._by_chance) if left[one])
        lost, picked, picked_lost, guesses = self._candidates.people == NOBODY, 0, 0, 0
        while picked < self._count and left.any() and len(self._pictures) < _MOST_PICTURES + 5 * self._count:
            drawn = next(by_chance, None) if picked % RANDOM_ONE_IN == RANDOM_ONE_IN // 2 else None
            chosen = self._best(left, 1 - lost * picked_lost / self._count) if drawn is None else drawn
            left[chosen], row = False, int(self._rows[chosen])
            frame = self._frames[row]
            if frame.image in self._images or self._coverage.repeats(chosen):
                self._coverage.crowd(row)
                continue
            if not lost[chosen] and self._imagined(row):
                self.empty.append(frame)
                continue
            yield Pick(frame, self._reason(chosen) if drawn is None else RANDOM)
            self._images.add(frame.image)
            self._coverage.take([row])
            self._needs.add(self._names[chosen])
            picked, picked_lost, guesses = picked + 1, picked_lost + lost[chosen], guesses + guessed[chosen]
            if guesses * GUESSED_ONE_IN >= self._count:
                left &= ~guessed

    def _best(self, left: NDArray[np.bool_], weights: Floats) -> int:
        return int(np.where(left, weights * self._candidates.worth() * self._coverage.novelty(), -1).argmax())

    def _imagined(self, row: int) -> bool:
        """Whether the frame's only people are faint ones, in places where the picture shows nothing."""
        people = self._found.people[self._found.rows(row)]
        return people.scores.max() < SURE and not self._pictures.stands_out(row, people.boxes)

    def _reason(self, candidate: int) -> str:
        if self._candidates.people[candidate] == NOBODY:
            return GUESSED if self._rows[candidate] in self._guessed else LOST
        return "; ".join(self._candidates.reasons(candidate)) or NEW


def _most_doubtful(frames: Rows, doubt: Floats, most: int) -> Rows:
    """One from each of `most` even stretches, so that no footage is passed over."""
    stretches = np.arange(len(frames)) * most // max(len(frames), 1)
    order = np.lexsort((-doubt[frames], stretches))
    return frames[order[np.unique(stretches, return_index=True)[1]]]
