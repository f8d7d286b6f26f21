"""Running a model over every frame of some footage, for a video to watch and a table to analyse."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from itertools import count as numbers
from itertools import islice
from pathlib import Path
from typing import Any

from thermdata.media import Footage, Report, Tone, choose_tone, count_pictures, read_frames
from thermdata.media.discovery import discover, footage_in
from thermdata.media.reader import Decoded
from thermdata.media.readers import reader_for
from thermdata.propose.fast import Preprocessing, choose_preprocessing
from thermdata.propose.model import CheckedModel, PoseModel, Predictor
from thermdata.propose.smoothing import smoothed
from thermdata.propose.streaming import tracked
from thermdata.propose.views import Pixels
from thermdata.store import Project, Recording
from thermdata.store.folders import refuse_project_folder
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.files import sha256
from thermdata.support.names import readable
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, some
from thermdata.workflows.predicting.results import SUFFIX, Signature, signature_of, table_of, write_results
from thermdata.workflows.proposing.models import Weights, find_checkpoint, load

_SAMPLED = 4
RATES = 0.01, 1000.0


@dataclass
class Predicted:
    model: str
    frames: int = 0
    tracks: int = 0
    videos: list[Path] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)
    known: int = 0
    """The videos that an earlier call had finished. Their frames and tracks aren't counted."""
    problems: list[str] = field(default_factory=list)
    """Files that couldn't be read, or only in part, each with the reason."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = []
        if self.frames:
            lines.append(f"{self.model} found {count(self.tracks, 'track')} in {count(self.frames, 'frame')}.")
        if self.known:
            lines.append(f"{count(self.known, 'video')} had been made with {self.model} already.")
        if self.videos:
            names = some([file.name for file in (*self.videos, *self.tables)])
            lines.append(remedy(command=f"See {names} in {self.videos[0].parent}.", app=""))
        return readable("\n".join(filter(None, [*lines, *self.problems, *self.notes])))


def predict(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    *,
    weights: Weights | PoseModel = None,
    project: Project | None = None,
    palette: str | None = None,
    fps: float | None = None,
    progress: Progress = silent,
) -> Predicted:
    """Write NAME-poses.mp4 and NAME-poses.csv into `out`, for each recording that `ingest` would make of `paths`.

    A `project` is only read: for its runs, its default model, and the tone of footage that it has. `fps` gives times
    to stills and stacks, which are smoothed only then. Calling this again goes on with the unfinished recordings.
    """
    if fps is not None and not RATES[0] <= fps <= RATES[1]:
        raise ThermdataError(f"The frame rate must be from {RATES[0]} to {RATES[1]:g} a second, not {fps:g}.")
    refuse_project_folder(folder := Path(out).expanduser().absolute())
    if folder.exists() and not folder.is_dir():
        raise ThermdataError(f"{folder} is a file. Give a folder for the results.")
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    named = [Path(path).expanduser().absolute() for path in given]
    progress("Finding the weights", 0, 0)
    call = _Call(project, weights, folder, palette, fps, progress)
    result = call.result
    for footage in discover(named, call.is_own, result.problems, result.notes):
        if footage.kind != "archive":
            call.predict(footage)
            continue
        try:
            with footage_in(footage.files[0], result.problems) as inside:
                for one in inside:
                    call.predict(one)
        except ThermdataError as error:
            result.problems.append(str(error))
    if not (result.videos or result.problems):
        raise ThermdataError(f"{readable(str(named[0]))} holds only what thermdata made. Give the footage itself.")
    return result


def predict_in_project(project: Project, **arguments: Any) -> Predicted:
    """`predict`, as a job of the app calls it."""
    return predict(project=project, **arguments)


class _Call:
    def __init__(
        self,
        project: Project | None,
        weights: Weights | PoseModel,
        folder: Path,
        palette: str | None,
        fps: float | None,
        progress: Progress,
    ) -> None:
        self._project, self._folder, self._palette, self._fps, self._progress = project, folder, palette, fps, progress
        self._source: Path | Predictor
        if isinstance(weights, str | os.PathLike | None):
            name, self._source = find_checkpoint(project, weights)
        else:
            self._source = CheckedModel(weights)
            name = self._source.name
        self.result = Predicted(name)

    def predict(self, footage: Footage) -> None:
        self._progress(f"Checking {footage.name}", 0, 0)
        digests = {file: digest for file in footage.files if (digest := self._digest(file))}
        if not digests:
            return
        files, recording = tuple(digests), self._recording(digests.values())
        # One still is known by its own name, and not by that of whichever folder it lies in.
        footage = replace(footage, files=files, name=readable(files[0].stem) if len(files) == 1 else footage.name)
        as_ingested = recording and self._palette is None and Tone.from_json(recording.tone)
        tone = as_ingested or choose_tone(files, palette=self._palette)
        signature = self._signature(digests.values(), tone)
        video = self._video_for(footage.name, signature)
        if isinstance(self._source, Path) and signature_of(video) == signature and table_of(video).is_file():
            self.result.known += 1
        elif not self._write(footage, tone, video, signature):
            return
        self.result.videos.append(video)
        self.result.tables.append(table_of(video))
        if recording and self._project and (blind := self._waiting_blind(self._project, recording)):
            self.result.notes.append(
                f"{recording.name} has {count(blind, 'frame')} to be labelled blind. Whoever will label "
                "them shouldn't see these results before that."
            )

    def is_own(self, file: Path) -> bool:
        return _is_result(file) or (self._project is not None and self._project.made(file))

    @cached_property
    def _model(self) -> Predictor:
        self._progress("Preparing the model", 0, 0)
        return load(self._source)

    def _write(self, footage: Footage, tone: Tone, video: Path, signature: Signature) -> bool:
        """False if no frame could be read."""
        model, report, filmed = self._model, Report(), footage.kind == "video" or self._fps is not None
        total = len(footage.files) if footage.kind == "stills" else count_pictures(footage.files[0], 1)
        frames = tracked(model, self._read(footage, tone, report), self._preprocessing(footage, tone), filmed=filmed)
        done, tracks = 0, set[int]()
        for done, frame in enumerate(write_results(video, smoothed(frames), signature), 1):
            tracks.update(frame.people.tracks.tolist())
            self._progress(f"Finding people in {footage.name} on {model.device}", done, total)
        self.result.frames += done
        self.result.tracks += len(tracks)
        change = remedy(command="with `--palette`", app="under “Recorded in”, and predict again")
        self.result.notes += report.notes(footage.name, tone, change)
        return done > 0

    def _read(self, footage: Footage, tone: Tone, report: Report) -> Iterator[tuple[str, Decoded]]:
        places = numbers()
        for file in footage.files:
            try:
                for frame, place in zip(read_frames(file, tone=tone, report=report), places, strict=False):
                    if self._fps and frame.timestamp is None:
                        frame = replace(frame, timestamp=place / self._fps)
                    yield readable(file.name), frame
            except ThermdataError as error:
                self.result.problems.append(str(error))

    def _preprocessing(self, footage: Footage, tone: Tone) -> Preprocessing:
        """As in proposing, a model that the project trained, or a user's own, is shown frames as it knows them."""
        adapted = not isinstance(self._source, Path) or (self._project is not None and self._project.made(self._source))
        if adapted or not (samples := _samples(footage, tone)):
            return Preprocessing(self._model.image_size)
        return choose_preprocessing(self._model, samples)

    def _video_for(self, name: str, signature: Signature) -> Path:
        """The first name that is free or holds this very footage's results. Cameras give many files one name."""
        taken = {video.name.casefold() for video in self.result.videos}
        videos = (self._folder / f"{name}{f' {number}' * (number > 1)}{SUFFIX}.mp4" for number in numbers(1))

        def may_write(video: Path) -> bool:
            if earlier := signature_of(video):
                return earlier.footage == signature.footage
            return not (video.exists() or table_of(video).exists())

        return next(video for video in videos if video.name.casefold() not in taken and may_write(video))

    def _digest(self, file: Path) -> str | None:
        try:
            return sha256(file)
        except OSError as error:
            self.result.problems.append(f"{file} can't be read: {error.strerror}.")
            return None

    def _recording(self, digests: Iterable[str]) -> Recording | None:
        """The project's recording that has all these files."""
        holders = set(map(self._project.recordings.holding, digests)) if self._project else set()
        return holders.pop() if len(holders) == 1 else None

    def _signature(self, digests: Iterable[str], tone: Tone) -> Signature:
        model = sha256(self._source) if isinstance(self._source, Path) else ""
        settings = model, version("thermdata"), tone.to_json(), str(self._fps)
        return Signature(readable(self.result.model), _short_hash(digests), _short_hash(settings))

    @staticmethod
    def _waiting_blind(project: Project, recording: Recording) -> int:
        waiting = project.frames.each(sorted(project.blindness.waiting()))
        return sum(frame.recording_id == recording.id for frame in waiting)


def _samples(footage: Footage, tone: Tone) -> list[Pixels]:
    """A few pictures from all through the footage."""
    pictures: list[Pixels] = []
    for file in footage.files[:: max(len(footage.files) // _SAMPLED, 1)]:
        with suppress(ThermdataError):
            frames = islice(reader_for(file, tone.version).samples(2 * _SAMPLED), 2 * _SAMPLED)
            pictures += [tone.for_picture(frame.pixels).apply(frame.pixels) for frame in frames]
    return pictures[1::2] if len(pictures) >= 2 * _SAMPLED else pictures


def _is_result(file: Path) -> bool:
    return file.stem.endswith(SUFFIX) and signature_of(file.with_suffix(".mp4")) is not None


def _short_hash(parts: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
