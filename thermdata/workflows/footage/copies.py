"""Finding the frames that show the same footage as another recording's, and recording them as twins."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thermdata.media import Tone
from thermdata.media.fingerprints import BALL, RECORD, Alignment, Likeness, Part, align, match_stills, same_picture
from thermdata.media.pictures import read_source
from thermdata.media.readers import reader_for
from thermdata.media.spool import PART, Spool
from thermdata.store import Frame, Project
from thermdata.store.overlaps import Summary
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent

_TRIES, _MOST_FAILURES = 3, 9
"""The comparisons of pixels that may fail for a pair of parts, and for the stills of a part in all."""
_AS_CLOSE = 2
_WITHOUT_PIXELS = 0.9995
_SHORTEST_VIDEO = 8
"""Fewer frames are matched as stills."""
_SAME_FRAME = 1.5

_Twins = set[tuple[int, int]]


def store_fingerprints(project: Project, recording_id: int, spool: Spool, frames: Sequence[tuple[int, int]]) -> None:
    """`frames` has the id and number of each frame: of the one video in the spool, or of each still in it."""
    ids, numbers = np.array(frames).T
    stills = project.recordings[recording_id].kind == "stills"
    for first, records in spool.parts():
        records["frame"] = ids[first : first + len(records)] if stills else ids[_nearest(numbers, records)]
        _store_part(project, recording_id, records, stills)
    project.overlaps.set_fingerprinted(ids.tolist() if stills else [int(ids[0])])


def extend_fingerprints(project: Project, recording_id: int, spool: Spool) -> None:
    """After frames were added to a video: keep the spool's new fingerprints, and tie each to the nearest frame."""
    overlaps = project.overlaps
    ids, numbers = np.array([(frame.id, frame.index) for frame in project.frames.find(recording_id=recording_id)]).T
    older = [*overlaps.parts(recording_id, matched=True), *overlaps.parts(recording_id, matched=False)]
    for part in older:
        records = np.frombuffer(overlaps.records(part.id), RECORD).copy()
        if ((nearest := ids[_nearest(numbers, records)]) != records["frame"]).any():
            records["frame"] = nearest
            overlaps.set_records(part.id, records.tobytes())
    for _, records in spool.parts():
        records["frame"], is_new = ids[_nearest(numbers, records)], np.ones(len(records), np.bool_)
        for part in older:
            is_new &= (records["index"] < part.first) | (records["index"] > part.last)
        for run in np.split(np.arange(len(records)), np.flatnonzero(np.diff(is_new)) + 1):
            if is_new[run[0]]:
                _store_part(project, recording_id, records[run], stills=False)


def _nearest(numbers: NDArray[Any], records: NDArray[np.void]) -> NDArray[np.intp]:
    return np.searchsorted((numbers[1:] + numbers[:-1]) / 2, records["index"])


def _store_part(project: Project, recording_id: int, records: NDArray[np.void], stills: bool) -> None:
    part = Part(records, stills or len(records) < _SHORTEST_VIDEO)
    span = int(records["index"][0]), int(records["index"][-1])
    project.overlaps.add_part(recording_id, part.stills, span, part.balls().tobytes(), records.tobytes())


def fingerprint_older(project: Project, progress: Progress = silent) -> None:
    """Read the files that an earlier release ingested, once. A lost one is read when it is restored."""
    for recording_id in project.overlaps.without_fingerprints():
        recording, frame_ids = project.recordings[recording_id], project.overlaps.unfingerprinted(recording_id)
        activity = f"Fingerprinting {recording.name}, once, to recognise its copies"
        version = Tone.from_json(recording.tone).version
        step = PART if recording.kind == "stills" else len(frame_ids)
        for first in range(0, len(frame_ids), step):
            ids, read = frame_ids[first : first + step], list[tuple[int, int]]()
            with Spool() as spool:
                for frame_id in ids if recording.kind == "stills" else ids[:1]:
                    with suppress(ThermdataError, OSError):  # A damaged file gives what it gave before.
                        reader = reader_for(project.recordings.file_of(frame_id), version)
                        for _ in reader.scan(recording.every, spool.add):
                            progress(activity, first + len(spool) // recording.every, len(frame_ids))
                    read += [(frame_id, 0)] * (len(spool) > len(read))
                if read and recording.kind != "stills":
                    read = [(frame.id, frame.index) for frame in project.frames.each(ids)]
                with project.transaction():
                    project.overlaps.set_fingerprinted(ids)
                    if read:
                        store_fingerprints(project, recording_id, spool, read)


def find_twins(project: Project, progress: Progress = silent) -> bool:
    """Compare the fingerprints that are new with all the others, a recording at a time. Returns whether any match."""
    found = False
    for recording_id in project.overlaps.unmatched():
        twins = _Search(project, recording_id).run(progress)
        with project.transaction():
            project.overlaps.add_twins(twins)
            project.overlaps.set_matched(recording_id)
            _divide_stills(project, recording_id)
        found |= bool(twins)
    return found


class _Search:
    def __init__(self, project: Project, recording_id: int) -> None:
        self._project, self._recording = project, project.recordings[recording_id]
        self._own = project.overlaps.parts(recording_id, matched=False)
        self._others = project.overlaps.others(recording_id, BALL.itemsize)
        self._part = lru_cache(4)(self._load)

    def run(self, progress: Progress) -> _Twins:
        twins: _Twins = set()
        alignments: dict[int, list[Alignment]] = defaultdict(list)
        for done, own in enumerate(self._own):
            progress(f"Looking for copies of {self._recording.name}", done, len(self._own))
            candidates = list(self._candidates(self._part(own)))
            twins |= self._same_stills(own, [other for other in candidates if own.stills or other.stills])
            for other in (other for other in candidates if not (own.stills or other.stills)):
                self._align(self._part(own), self._part(other), alignments[other.recording_id])
        for recording_id, known in alignments.items():
            twins |= self._same_moments(recording_id, known)
        return twins

    def _load(self, summary: Summary) -> Part:
        return Part(np.frombuffer(self._project.overlaps.records(summary.id), RECORD), summary.stills)

    def _candidates(self, part: Part) -> Iterator[Summary]:
        """The parts that may hold a copy, judged by the ball around each and then by those inside it."""
        for stills in (False, True):
            others = [(summary, ball) for summary, ball in self._others if summary.stills == stills]
            near = part.may_match(_balls(b"".join(ball for _, ball in others)), stills=stills)
            for summary, _ in compress(others, near):
                if part.may_match(_balls(self._project.overlaps.balls(summary.id))[1:], stills=stills).any():
                    yield summary

    def _align(self, first: Part, second: Part, known: list[Alignment]) -> None:
        """Add the new alignments that the pixels bear out: the clocks burnt into two videos may tick in step."""
        failures = 0
        for ours, theirs, found in align(first, second):
            index = first.records["index"][ours]
            if any(abs(one(index) - found(index)) <= _SAME_FRAME for one in known):
                continue
            if self._same_picture(first.records[ours], second.records[theirs]):
                known.append(found)
            elif (failures := failures + 1) == _TRIES:
                return

    def _same_stills(self, own: Summary, others: Sequence[Summary]) -> _Twins:
        """One picture says less than a stretch of video, so pixels decide, for the likeliest few of each part."""
        suspects = []
        for other in others:
            stills, rest = (own, other) if own.stills else (other, own)
            suspects += [(one, stills, rest) for one in match_stills(self._part(stills), self._part(rest))[:_TRIES]]
        twins: _Twins = set()
        confirmed, failures = set(), 0
        for likeness, stills, rest in sorted(suspects):
            if (stills, rest) in confirmed:
                continue
            first, second = self._part(stills), self._part(rest)
            if self._confirms(first, second, likeness):
                confirmed.add((stills, rest))
                same = [likeness, *self._like_confirmed(first, second, likeness)]
                twins |= {(int(first.records["frame"][x.still]), int(second.records["frame"][x.frame])) for x in same}
            elif (failures := failures + 1) == _MOST_FAILURES:
                break
        return twins

    def _like_confirmed(self, stills: Part, other: Part, confirmed: Likeness) -> Iterator[Likeness]:
        """The other stills that match: as closely as the confirmed one, or by their own pixels."""
        checks = 0
        for one in match_stills(stills, other):
            if one.is_clear and one.distance <= _AS_CLOSE * confirmed.distance:
                yield one
            elif (checks := checks + 1) > _MOST_FAILURES:
                yield from [one] * one.is_clear
            elif self._confirms(stills, other, one):
                yield one

    def _confirms(self, stills: Part, other: Part, likeness: Likeness) -> bool:
        moments = other.records[other.other_moments(likeness.frame)]
        return self._same_picture(stills.records[likeness.still], other.records[likeness.frame], *moments)

    def _same_picture(self, copy: np.void, original: np.void, *other_moments: np.void) -> bool:
        try:
            return same_picture(self._pixels(copy), self._pixels(original), map(self._pixels, other_moments))
        except (ThermdataError, OSError):  # A source is lost, so the fingerprints must do.
            return bool(np.corrcoef(copy["cells"], original["cells"])[0, 1] > _WITHOUT_PIXELS)

    def _pixels(self, record: np.void) -> NDArray[Any]:
        """Seeks by the time of a kept frame, which is exact, or else to a second before the record's."""
        frame, index = self._project.frames[int(record["frame"])], int(record["index"])
        file = self._project.recordings.file_of(frame.id)
        version = Tone.from_json(self._project.recordings[frame.recording_id].tone).version
        if frame.timestamp is None:
            return read_source(file, index, None, version)
        reader = reader_for(file, version)
        for decoded in (
            reader.decode_from(frame.index, frame.timestamp)
            if frame.index <= index
            else reader.scan(1, None, max(float(record["time"]) - 1, 0))
        ):
            if decoded.index >= index:
                return decoded.pixels
        raise ThermdataError(f"{file} has no frame {index}.")

    def _same_moments(self, recording_id: int, alignments: Sequence[Alignment]) -> _Twins:
        """An alignment that holds where something moves also holds where nothing does."""
        twins: _Twins = set()
        others = self._project.overlaps.parts(recording_id, matched=True) if alignments else []
        for own in self._own if alignments else ():
            first = self._part(own)
            least, partners = np.full(len(first.records), np.inf), np.zeros(len(first.records), np.int64)
            for alignment in alignments:
                low, high = sorted((alignment(own.first), alignment(own.last)))
                for second in (self._part(one) for one in others if one.first - 1 <= high and low <= one.last + 1):
                    ours, theirs = alignment.rows(first, second)
                    distances = np.linalg.norm(first.points[ours] - second.points[theirs], axis=1)
                    better = distances < least[ours]
                    least[ours[better]] = distances[better]
                    partners[ours[better]] = second.records["frame"][theirs[better]]
            twins |= set(
                zip(first.records["frame"][partners > 0].tolist(), partners[partners > 0].tolist(), strict=True)
            )
        return twins


def _balls(data: bytes) -> NDArray[np.float32]:
    return np.frombuffer(data, BALL)


def _divide_stills(project: Project, recording_id: int) -> None:
    """Give the copies among new stills recordings of their own, where they would drag unrelated pictures along.

    That is where they come from several groups, or are the few in a split that an import names.
    """
    recording = project.recordings[recording_id]
    if recording.kind != "stills" or recording.provisional is None:
        return
    if not (twins := dict(project.overlaps.twins_of(recording_id))):
        return
    frames = list(project.frames.find(recording_id=recording_id))
    originals: Mapping[int, Frame] = dict(zip(twins, project.frames.each(list(twins.values())), strict=True))
    by_group: dict[str, list[int]] = defaultdict(list)
    for frame in frames:
        if frame.id in twins and frame.id >= recording.provisional and originals[frame.id].group != recording.group:
            by_group[originals[frame.id].group].append(frame.id)
    if len(by_group) > 1 or (frames[0].split and 2 * len(twins) < len(frames)):
        stays = sum(map(len, by_group.values())) == len(frames)
        for frame_ids in list(by_group.values())[stays:]:
            project.recordings.divide(recording, frame_ids)
