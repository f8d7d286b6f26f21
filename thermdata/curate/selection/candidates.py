"""How much a label of each short-listed frame is worth, going by the one person in it who would teach most."""

from collections.abc import Sequence

import numpy as np

from thermdata.curate.failures import Names
from thermdata.curate.selection.needs import SliceNeeds
from thermdata.curate.uncertainty import NOTABLE, combined, reasons
from thermdata.pose import Batch, Floats, Mask, Predictions, Rows

_ANY_PERSON = 0.1
_MISSED_PERSON = 1.25
_CLEAR_AREA = 40**2
"""Under this, a person's joints are more and more guesswork for annotators too, so their label is worth less."""


class Candidates:
    """m `frames` of a batch. Those in which the model seems to have `missed` somebody are valued for that alone."""

    def __init__(
        self,
        proposed: Batch[Predictions],
        signs: Floats,
        frames: Rows,
        names: Sequence[Names],
        missed: Mask,
        needs: SliceNeeds,
    ) -> None:
        self._slices = sorted({name for people in names for own in people for name in own})
        need = dict(zip(self._slices, needs.of(self._slices), strict=True))
        doubt, clarity = combined(signs), np.sqrt(proposed.people.areas / _CLEAR_AREA).clip(max=1)
        self.people, self._kinds = np.full(len(frames), -1), np.zeros(len(frames), np.intp)
        # People share a few dozen sets of slices, so a need is worked out for each set and not for each person.
        kinds: dict[tuple[str, ...], int] = {(): 0}
        for place in np.flatnonzero(~missed).tolist():
            rows, own = proposed.rows(frames[place]), names[place]
            best = (clarity[rows] * (doubt[rows] + [max(map(need.__getitem__, kind)) for kind in own])).argmax()
            self.people[place], self._kinds[place] = rows[best], kinds.setdefault(tuple(own[best]), len(kinds))
        self._members = np.array([[name in kind for name in self._slices] for kind in kinds])
        self._needs, self._signs = needs, signs
        self._doubt = np.append(_ANY_PERSON + doubt, _MISSED_PERSON)[self.people]
        self._clarity = np.append(clarity, 1)[self.people]

    def worth(self) -> Floats:
        """(m,), by what the labels need now."""
        need = (self._members * self._needs.of(self._slices)).max(axis=1, initial=0)
        return np.asarray(self._clarity * (self._doubt + need[self._kinds]))

    def reasons(self, candidate: int) -> list[str]:
        """What makes its person worth labelling, if anything stands out."""
        signs = self._signs[[self.people[candidate]]]
        needs = self._members[self._kinds[candidate]] * self._needs.of(self._slices)
        needed = [self._needs.reason(self._slices[needs.argmax()])] if needs.max() >= NOTABLE else []
        return (reasons(signs) if combined(signs)[0] >= NOTABLE else []) + needed
