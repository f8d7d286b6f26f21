"""Picks frames one at a time, each the best by (uncertainty + need of its slices) × novelty, or else by chance."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from thermdata.curate.failures import EVERYONE, slice_names
from thermdata.curate.selection.coverage import NOBODY, Coverage
from thermdata.curate.selection.lost import find_lost
from thermdata.curate.selection.needs import Needs
from thermdata.curate.selection.pictures import Pictures
from thermdata.curate.slices import slice_people
from thermdata.curate.uncertainty import NOTABLE, Doubts, combined, reasons
from thermdata.store import Frame, Project, State
from thermdata.store.opinions import Rows

RANDOM_ONE_IN = 5
GUESSED_ONE_IN = 10

RANDOM = "picked at random"
LOST = "the model seems to miss somebody"
GUESSED = "a warm shape where the model sees nobody"
NEW = "unlike what is labelled or queued"

_ANY_FRAME = 0.1
"""What a frame is worth for being new alone."""
_LOST = 1.0
_CLEAR_AREA = 40**2
"""Under this, a person's joints are mostly guesswork for annotators too, and a doubt is worth less."""

# These bound the time, whatever the project's size.
_SHORT_LIST = 6000
_LOOKS = 400
_MOST_PICTURES = 1500


class Pick(NamedTuple):
    frame: Frame
    reason: str


class Picker:
    """Picks up to `count` of `offered`, which are unlabelled, proposed, not queued and not empty of candidates."""

    def __init__(
        self, project: Project, frames: Sequence[Frame], offered: Sequence[Frame], count: int, seed: int | None
    ) -> None:
        self._count, self._random = count, np.random.default_rng(seed)
        train = {frame.id: frame for frame in frames if frame.split == "train"}
        self._reel = reel = project.opinions.reel(list(train.values()), 0)
        self._frames = [train[frame_id] for frame_id in reel.ids.tolist()]
        self._pictures = Pictures(project, self._frames)
        self._needs = Needs(project, frames)
        self._doubts = doubts = Doubts.of(reel)

        pool = np.flatnonzero(np.isin(reel.ids, [frame.id for frame in offered]))
        lost, self._guessed = find_lost(reel, pool, doubts.frames[:, -1], self._pictures, _LOOKS + count)
        self._lost = np.union1d(lost, self._guessed)
        peopled = np.union1d(pool[reel.proposed.counts[pool] > 0], lost)
        self.empty = [self._frames[row] for row in np.setdiff1d(pool, np.union1d(peopled, self._lost))]
        """The offered frames that seem to show nobody."""
        self.unflipped = int((~reel.flipped.known[pool]).sum())

        room = _SHORT_LIST + 4 * count
        self._by_chance = self._random.permutation(peopled)[: room // 4]
        shown = [self._most_doubtful(peopled, room // 2), self._most_doubtful(self._lost, room // 4), self._by_chance]
        self._candidates = np.unique(np.concatenate(shown))
        self._weigh()

        queued = project.opinions.queued()
        taken = [row for row, f in enumerate(self._frames) if f.state is not State.UNLABELLED or f.id in queued]
        self._coverage = Coverage(reel, self._candidates, self._people, self._pictures)
        self._coverage.take(taken)
        waiting = [row for row in taken if self._frames[row].state in (State.UNLABELLED, State.DRAFT)]
        self._expect(waiting[:room])
        held = (frame for frame in frames if frame.split != "train" or frame.state is not State.UNLABELLED)
        self._images = {frame.image for frame in held} | {self._frames[row].image for row in taken}

    def picks(self) -> Iterator[Pick]:
        """In the order to label them. However early the annotators stop, they have had the random share."""
        left = np.ones(len(self._candidates), np.bool_)
        guessed = np.isin(self._candidates, self._guessed)
        by_chance = (int(one) for one in np.searchsorted(self._candidates, self._by_chance) if left[one])
        picked = guesses = 0
        while picked < self._count and left.any() and len(self._pictures) < _MOST_PICTURES + 5 * self._count:
            chosen = next(by_chance, None) if picked % RANDOM_ONE_IN == RANDOM_ONE_IN // 2 else None
            chosen, reason = self._best(left) if chosen is None else (chosen, RANDOM)
            left[chosen] = False
            row = int(self._candidates[chosen])
            if self._frames[row].image in self._images or self._coverage.repeats(chosen):
                self._coverage.crowd(row)
                continue
            self._images.add(self._frames[row].image)
            self._coverage.take([row])
            self._expect([row])
            picked, guesses = picked + 1, guesses + guessed[chosen]
            if guesses * GUESSED_ONE_IN >= self._count:
                left &= ~guessed
            yield Pick(self._frames[row], reason)

    def _best(self, left: np.typing.NDArray[np.bool_]) -> tuple[int, str]:
        needs = self._needs.of(self._slices)
        need = (self._members * needs).max(axis=1)
        worth = np.where(self._people == NOBODY, _LOST, _ANY_FRAME + self._clarity * (self._doubt + need[self._kinds]))
        best = int(np.where(left, worth * self._coverage.novelty(), -1).argmax())
        person, own = self._people[best], self._members[self._kinds[best]] * needs
        if person == NOBODY:
            return best, GUESSED if self._candidates[best] in self._guessed else LOST
        why = reasons(self._doubts.people[[person]]) if self._doubt[best] >= NOTABLE else []
        why += [self._needs.reason(self._slices[own.argmax()])] if own.max() >= NOTABLE else []
        return best, "; ".join(why) or NEW

    def _weigh(self) -> None:
        """Give each candidate the person whom it is offered for, with their doubt, clarity and slices."""
        found = self._reel.proposed
        doubt, clarity = combined(self._doubts.people), np.sqrt(found.people.areas / _CLEAR_AREA).clip(max=1)
        need = dict.fromkeys([EVERYONE], 0.0)
        kinds: dict[tuple[str, ...], int] = {}
        chosen = []
        lost = np.isin(self._candidates, self._lost)
        for frame, names, missing in zip(self._candidates, self._names(self._candidates), lost, strict=True):
            if missing:
                chosen.append((NOBODY, 0.0, 0.0, kinds.setdefault((), len(kinds))))
                continue
            new = [name for own in names for name in own if name not in need]
            need.update(zip(new, self._needs.of(new), strict=True))
            row, own = max(
                zip(found.rows(frame), names, strict=True),
                key=lambda one: clarity[one[0]] * (doubt[one[0]] + max(need[name] for name in one[1])),
            )
            chosen.append((row, doubt[row], clarity[row], kinds.setdefault(tuple(own), len(kinds))))
        people, self._doubt, self._clarity, kind = np.reshape(chosen, (-1, 4)).T
        self._people, self._kinds, self._slices = people.astype(np.intp), kind.astype(np.intp), list(need)
        self._members = np.array([[name in kind for name in need] for kind in kinds])

    def _expect(self, frames: Sequence[int]) -> None:
        for names in self._names(frames):
            for own in names:
                self._needs.add(own)

    def _names(self, rows: Sequence[int] | Rows) -> list[list[list[str]]]:
        """The slices that each proposed person in each of these frames seems to be in."""
        found, frames = self._reel.proposed, [self._frames[row] for row in rows]
        sliced = slice_people([found.people[found.rows(row)] for row in rows], [(f.width, f.height) for f in frames])
        return [[slice_names(one, f.activity) for one in people] for f, people in zip(frames, sliced, strict=True)]

    def _most_doubtful(self, frames: Rows, most: int) -> Rows:
        """One from each of `most` even stretches, so that no footage is passed over."""
        stretches = np.arange(len(frames)) * most // max(len(frames), 1)
        order = np.lexsort((-combined(self._doubts.frames[frames]), stretches))
        return frames[order[np.unique(stretches, return_index=True)[1]]]
