"""Aligning a colour video with a thermal one: guess, refine, and keep only what the pictures confirm."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from thermdata.pose import CONFIDENT, Floats, Predictions
from thermdata.propose.colour.alignment import Alignment
from thermdata.propose.colour.edges import clearest, edge_field
from thermdata.propose.colour.guesses import mapping_by_points, mappings_by_edges, mappings_by_people
from thermdata.propose.colour.refining import Fit, Moments
from thermdata.propose.colour.timing import ANY_TIME, Span, offsets_by_liveliness, offsets_by_motion
from thermdata.propose.colour.video import TICK, Video
from thermdata.propose.fast import choose_preprocessing, predict_frames
from thermdata.propose.model import Predictor
from thermdata.support.progress import Progress, silent

_WINDOW = 20
"""The seconds that are compared closely. Two clocks stay in step for so long."""
_MOST_DRIFT = 0.003
_ROUGHLY = 0.5
"""Seconds by which a given offset may be wrong."""
_PEOPLE_FRAMES, _PEOPLE_EVERY = 40, 0.3


class Aligned(NamedTuple):
    alignment: Alignment
    fit: Fit


def align(
    thermal: Video,
    colour: Video,
    *,
    points: Floats | None = None,
    offset: float | None = None,
    model: Callable[[], Predictor | None] = lambda: None,
    progress: Progress = silent,
) -> Aligned:
    """The best alignment that can be found. Its fit says whether the pictures confirm the place and the time.

    `points` are (n, 4) pairs of a thermal and a colour x, y. They and the `offset` are improved where the pictures
    allow it, and otherwise stand. `model` is asked for only if the edges of the scene don't tell.
    """
    within = ANY_TIME if offset is None else (offset - _ROUGHLY, offset + _ROUGHLY)
    middles = (colour.seconds - thermal.seconds) / 2
    lively = offsets_by_liveliness(thermal, colour, 1)
    offsets = [offset] if offset is not None else [*(one.seconds for one in lively), middles]
    offsets = offsets[:1] if np.ptp(offsets) < 2 * TICK else offsets
    given = None if points is None else mapping_by_points(points)
    guesses = chain(_by_edges(thermal, colour, offsets), _by_people(thermal, colour, offsets[0], model, progress))
    best = Aligned(Alignment(np.eye(3) if given is None else given, offsets[0]), Fit())
    progress("Comparing the videos", 0, 0)
    for mapping in guesses if given is None else [given]:
        for likely in offsets_by_motion(thermal, colour, mapping, 3, within):
            found = _refined(thermal, colour, Alignment(mapping, likely.seconds), trusted=given is not None)
            found = found._replace(fit=replace(found.fit, lead=round(min(likely.lead, 99), 1)))
            if found.fit.same_time:
                return Aligned(_with_drift(thermal, colour, *found), found.fit)
            if not found.fit.same_place:
                break
            best = best if best.fit.same_place else found
        if best.fit.same_place:  # The scene is the same, so another mapping would find no other time.
            break
    return best if offset is None else best._replace(alignment=replace(best.alignment, offset=offset))


def overlap(thermal_seconds: float, colour_seconds: float, alignment: Alignment) -> Span:
    """The span of thermal time that the colour video shows. It ends before it begins if there is none."""
    first, last = (np.array([0, colour_seconds]) - alignment.offset) / alignment.rate
    return max(float(first), 0), min(float(last), thermal_seconds)


def _refined(thermal: Video, colour: Video, rough: Alignment, *, trusted: bool) -> Aligned:
    span = _liveliest(thermal, overlap(thermal.seconds, colour.seconds, rough))
    if span[1] - span[0] < 2 * TICK or not (moments := Moments(thermal, colour, rough, span)):
        return Aligned(rough, Fit())
    alignment, fit = moments.fit_scene(rough, [1 / 4, 1 / 4, 1 / 2, 1])
    alignment = alignment if fit.same_scene else rough
    # Timing costs the most, and a wrong guess has no moving things in common even roughly.
    if not (fit.same_scene or trusted or moments.fit_movers(alignment, fit)[1].seen >= 3):
        return Aligned(rough, fit)
    alignment = moments.fit_time(alignment)
    if fit.same_scene:
        alignment, fit = moments.fit_scene(alignment, [1])
    else:
        alignment = moments.fit_movers(alignment, fit)[0]
    return Aligned(*moments.fit_movers(alignment, fit))


def _with_drift(thermal: Video, colour: Video, alignment: Alignment, known: Fit) -> Alignment:
    """In a long recording, the clocks' rate, from the offsets in several parts of it."""
    first, last = overlap(thermal.seconds, colour.seconds, alignment)
    borders, slack = np.linspace(first, last, min(int((last - first) / _WINDOW), 5) + 1), _MOST_DRIFT * (last - first)
    if len(borders) < 3:
        return alignment
    within, measured = (alignment.offset - slack - _ROUGHLY, alignment.offset + slack + _ROUGHLY), []
    for part in pairwise(borders.tolist()):
        span = _liveliest(thermal, part)
        for offset, _ in offsets_by_motion(thermal, colour, alignment.mapping, 1, within, span):
            if moments := Moments(thermal, colour, rough := replace(alignment, offset=offset), span):
                local, fit = moments.fit_movers(moments.fit_time(rough), known)
                measured += [(moments.middle, local.offset)] if fit.same_time else []
    if len(measured) < 2 or np.ptp(measured, axis=0)[1] < 1 / 60:
        return alignment
    times, offsets = np.transpose(measured)
    drift, offset = np.polyfit(times, offsets, 1)
    return replace(alignment, offset=float(offset), rate=float(1 + drift))


def _liveliest(thermal: Video, span: Span) -> Span:
    first, length = int(np.ceil(span[0] / TICK)), int(_WINDOW / TICK)
    totals = thermal.liveliness[first : max(int(span[1] / TICK), 0)].cumsum()
    if len(totals) <= length:
        return span
    start = (first + int((totals[length:] - totals[:-length]).argmax())) * TICK
    return start, start + _WINDOW


def _by_edges(thermal: Video, colour: Video, offsets: list[float]) -> Iterator[Floats]:
    """With cameras that stand still, any offset will do. With moving ones, liveliness gives the right one."""
    for offset in offsets:
        span = _liveliest(thermal, overlap(thermal.seconds, colour.seconds, Alignment(np.eye(3), offset)))
        times = np.linspace(*span, 20)
        both = zip(thermal.at(times), colour.at(times + offset), strict=True)
        pairs = clearest(((ours[1], theirs[1]) for ours, theirs in both if ours and theirs), 4)
        if pairs and edge_field(pairs[0][1]).any():
            yield from mappings_by_edges(pairs, 2)


def _by_people(
    thermal: Video, colour: Video, offset: float, model: Callable[[], Predictor | None], progress: Progress
) -> Iterator[Floats]:
    if not (thermal.motion.any() and colour.motion.any()) or (predictor := model()) is None:
        return
    progress("Comparing the people in both videos", 0, 0)
    first, last = _liveliest(thermal, overlap(thermal.seconds, colour.seconds, Alignment(np.eye(3), offset)))

    def people(video: Video, middle: float, frames: int) -> dict[float, Predictions]:
        start = max(min(middle - frames * _PEOPLE_EVERY / 2, video.seconds - frames * _PEOPLE_EVERY), 0)
        times, found, how = start + np.arange(frames) * _PEOPLE_EVERY, {}, None
        for time, shown in zip(times.tolist(), video.at(times), strict=True):
            if shown:
                how = how or choose_preprocessing(predictor, [shown[1]])
                [found[time]] = predict_frames(predictor, [shown[1]], how, CONFIDENT)
        return found

    ours = people(thermal, (first + last) / 2, _PEOPLE_FRAMES)
    theirs = people(colour, (first + last) / 2 + offset, 2 * _PEOPLE_FRAMES)
    yield from mappings_by_people(ours, theirs, thermal.size, 3)
