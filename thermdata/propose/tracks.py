"""Tracking people through a recording. It gives identities, and never moves, adds or drops anybody."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from thermdata.pose import NO_TRACK, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.matching import likeness

LONGEST_GAP = 3
"""The kept frames for which somebody may be out of sight and still be the same person."""

_SAME_PERSON = 0.2


def link(frames: Sequence[Predictions], joined: Sequence[bool], first_track: int) -> Iterator[Predictions]:
    """Each frame's people with tracks. `joined` says whether a frame goes on from the one before."""
    known, waited = Predictions.of(), np.zeros(0)
    for people, goes_on in zip(frames, joined, strict=True):
        alive = (waited <= LONGEST_GAP) & goes_on
        known, waited, tracks = known[alive], waited[alive], people.tracks.copy()
        rows, columns = assign(likeness(known, people) * 0.9 ** waited[:, None], _SAME_PERSON)
        tracks[columns] = np.where(tracks[columns] == NO_TRACK, known.tracks[rows], tracks[columns])
        for row in np.flatnonzero(tracks == NO_TRACK):
            tracks[row], first_track = first_track, first_track + 1
        yield (people := replace(people, tracks=tracks))
        unseen = ~np.isin(known.tracks, tracks)
        known, waited = Predictions.joined([people, known[unseen]]), np.append(0 * tracks, waited[unseen] + 1)
