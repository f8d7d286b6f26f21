"""A short list of frames, each offered for the sake of the one person in it whose label would teach most."""

from collections.abc import Sequence

import numpy as np

from thermdata.curate.failures import slice_names
from thermdata.curate.selection.coverage import NOBODY
from thermdata.curate.selection.needs import Needs
from thermdata.curate.slices import slice_people
from thermdata.curate.uncertainty import NOTABLE, combined, reasons
from thermdata.pose import Floats
from thermdata.store import Frame
from thermdata.store.opinions import Found, Rows

Names = list[list[str]]
"""The slices that each person of a frame seems to be in."""

_ANY_PERSON = 0.1
_LOST_PERSON = 1.25
_CLEAR_AREA = 40**2
"""Under this, a person's joints are more and more guesswork for annotators too, so their label is worth less."""


class Candidates:
    """m of a reel's `frames`. In those that are `lost`, the person is NOBODY."""

    def __init__(self, found: Found, doubts: Floats, frames: Rows, names: Sequence[Names], lost: Rows, needs: Needs):
        self._needs, self._doubts = needs, doubts
        self._slices = sorted({name for people in names for own in people for name in own})
        need = dict(zip(self._slices, needs.of(self._slices), strict=True))
        doubt, clarity = combined(doubts), np.sqrt(found.people.areas / _CLEAR_AREA).clip(max=1)
        self.people = np.full(len(frames), NOBODY)
        """(m,): rows of `found`."""
        self._kinds = np.zeros(len(frames), np.intp)
        # People share a few dozen sets of slices, so a need is worked out for each set and not for each person.
        kinds: dict[tuple[str, ...], int] = {(): 0}
        for place in np.flatnonzero(~np.isin(frames, lost)).tolist():
            rows, own = found.rows(frames[place]), names[place]
            best = (clarity[rows] * (doubt[rows] + [max(map(need.__getitem__, kind)) for kind in own])).argmax()
            self.people[place], self._kinds[place] = rows[best], kinds.setdefault(tuple(own[best]), len(kinds))
        self._members = np.array([[name in kind for name in self._slices] for kind in kinds])
        self._posed = self.people != NOBODY
        self._doubt, self._clarity = doubt[self.people[self._posed]], clarity[self.people[self._posed]]

    def worth(self) -> Floats:
        """(m,), by what the labels need now."""
        need = (self._members * self._needs.of(self._slices)).max(axis=1, initial=0)
        worth = np.full(len(self.people), _LOST_PERSON)
        worth[self._posed] = self._clarity * (_ANY_PERSON + self._doubt + need[self._kinds[self._posed]])
        return worth

    def reasons(self, candidate: int) -> list[str]:
        """What makes its person worth labelling, if anything stands out."""
        doubts = self._doubts[[self.people[candidate]]]
        needs = self._members[self._kinds[candidate]] * self._needs.of(self._slices)
        needed = [self._needs.reason(self._slices[needs.argmax()])] if needs.max() >= NOTABLE else []
        return (reasons(doubts) if combined(doubts)[0] >= NOTABLE else []) + needed


def estimate_slices(found: Found, frames: Sequence[Frame], rows: Sequence[int] | Rows) -> list[Names]:
    """For these rows of a reel's frames."""
    chosen = [frames[row] for row in rows]
    sliced = slice_people([found.people[found.rows(row)] for row in rows], [(f.width, f.height) for f in chosen])
    return [[slice_names(one, f.activity) for one in people] for f, people in zip(chosen, sliced, strict=True)]
