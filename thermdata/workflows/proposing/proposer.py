"""A model at work on a project: it predicts on consecutive frames, tracks the people, and stores them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from thermdata.media import load_image
from thermdata.pose import CONFIDENT, NO_TRACK, People, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.matching import likeness
from thermdata.propose import TTAPredictor, Yolo
from thermdata.propose.fast import Preprocessing, choose_preprocessing, predict_frames, predict_video
from thermdata.propose.hidden import with_hidden
from thermdata.propose.model import Predictor
from thermdata.propose.motion import Motion, motion
from thermdata.propose.tracks import LONGEST_GAP, Tracker
from thermdata.propose.views import Pixels, cut_to
from thermdata.store import Frame, Method, Project
from thermdata.store.proposals import Options
from thermdata.workflows.footage.sources import is_filmed
from thermdata.workflows.proposing.colour import ColourCamera
from thermdata.workflows.proposing.imported import ImportedModel
from thermdata.workflows.proposing.models import weights_of

_SAMPLED = 4
"""The frames of a recording on which its preprocessing is chosen."""
_SAME_PERSON, _SAME_BODY = 0.3, 0.55
"""The likeness of one person in two proposals, and of two proposals of one person."""


class Proposer:
    def __init__(
        self, project: Project, model_id: int, source: Path | Predictor, load: Callable[[Path], Predictor] = Yolo
    ) -> None:
        """A model that the project trained, or a user's own object, is shown frames as it knows them."""
        self._project, self.model_id = project, model_id
        adapted = not isinstance(source, Path) or project.made(source)
        self.tta = TTAPredictor(load(source) if isinstance(source, Path) else source, adapted=adapted)
        self._colour = ColourCamera(project, self.tta, self._start(load))
        self._chosen: dict[tuple[int, str, int | None], Preprocessing] = {}

    def propose(
        self, frames: Sequence[Frame], method: Method, options: Options, *, only_unchanged: bool = False
    ) -> int:
        """Propose in consecutive frames of a recording, going on with the tracks before them. Returns the people found.

        With `only_unchanged`, a frame that has got a label or another proposal meanwhile is left alone, and nobody whom
        the same model had proposed there is dropped: the annotator may have seen them, and their track goes on.
        """
        project, context = self._project, self._context(frames[0])
        images, motions = self._read([*context, *frames])
        stream, own = project.colour.of(frames[0].recording_id), slice(len(context), None)
        found = self._predict(frames, images[own], motions[own], method, options)
        found = list(map(self._with_missed, frames, found)) if only_unchanged else found
        coefficients = project.learning.hidden_coefficients()
        found = [with_hidden(people, coefficients) for people in found]
        # Read in the transaction, as an annotator may have joined or split tracks meanwhile.
        with project.transaction():
            now = list(project.frames.each([frame.id for frame in (*context, *frames)]))
            if len(now) < len(images):  # The recording has been removed.
                return 0
            earlier = list(map(self._tracked, now))
            people = [*earlier[: len(context)], *map(_with_tracks_of, earlier[len(context) :], found)]
            tracker = Tracker(partial(project.tracks.new, frames[0].recording_id))
            linked = list(map(tracker.update, people, images, [one.camera if one else None for one in motions]))
            stored = [
                (frame.id, people)
                for frame, latest, people in zip(frames, now[len(context) :], linked[len(context) :], strict=True)
                if not only_unchanged or (latest.state, latest.proposal_id) == (frame.state, frame.proposal_id)
            ]
            is_current = project.colour.of(frames[0].recording_id) == stream  # It may have been paired meanwhile.
            project.proposals.add(self.model_id, stored, method if is_current else Method.OUTDATED, options)
        return sum(map(len, found))

    def find_person(self, frame: Frame, where: Sequence[float], known: People | None) -> Predictions:
        """The person in a box, or the one at a point who isn't `known`; or nobody."""
        image = self._image(frame)
        found = self._colour.find_person(frame, image, self.tta.find(image, where, known), where, known)
        return with_hidden(found, self._project.learning.hidden_coefficients())

    def warm_up(self, frame: Frame) -> None:
        """Prepare what a click on this frame needs."""
        self._colour.warm_up(frame)

    def _with_missed(self, frame: Frame, found: Predictions) -> Predictions:
        old = self._project.proposals[frame.proposal_id] if frame.proposal_id else None
        if not old or old.model_id != self.model_id or old.method is not Method.FAST:
            return found
        alike = likeness(old.predictions, found)
        missed = np.asarray((alike <= _SAME_BODY).all(axis=1))
        missed[assign(alike, _SAME_PERSON)[0]] = False
        return Predictions.joined([found, old.predictions[missed]])

    def _start(self, load: Callable[[Path], Predictor]) -> Callable[[], Predictor | None] | None:
        """What loads the model that a labelling model began from. That one still knows colour pictures."""
        if (start := self._project.learning.starts().get(self.model_id)) is None:
            return None
        return lambda: load(file) if (file := weights_of(self._project, self._project.models[start])) else None

    def _predict(
        self,
        frames: Sequence[Frame],
        images: list[Pixels],
        motions: list[Motion | None],
        method: Method,
        options: Options,
    ) -> list[Predictions]:
        found = self._in_thermal(frames[0], images, motions, method, options)
        return self._colour.improve(frames, images, found, method, options, motions)

    def _in_thermal(
        self, first: Frame, images: list[Pixels], motions: list[Motion | None], method: Method, options: Options
    ) -> list[Predictions]:
        model, min_score = self.tta.model, options.min_score or CONFIDENT
        how = self._preprocessing(first, options.imgsz)
        if method is Method.THOROUGH:
            with self.tta.pool() as pool:
                return list(pool.map(partial(self.tta.people, min_score=min_score, size=how.size), images))
        if model.cheap_crops and any(motions) and self._project.recordings[first.recording_id].kind != "stills":
            return predict_video(model, images, motions, how, min_score)
        if self.tta.adapted and not options.imgsz:
            return list(model.predict(images, min_score=min_score))
        return list(predict_frames(model, images, how, min_score))

    def _preprocessing(self, frame: Frame, size: int | None) -> Preprocessing:
        if self.tta.adapted:
            return Preprocessing(size or self.tta.model.image_size)
        key = frame.recording_id, self._project.recordings[frame.recording_id].tone, size
        if key not in self._chosen:
            frames = list(self._project.frames.find(recording_id=frame.recording_id))
            places = np.unique((np.arange(_SAMPLED) + 0.5) * len(frames) // _SAMPLED).astype(int)
            self._chosen[key] = choose_preprocessing(self.tta.model, [self._image(frames[at]) for at in places], size)
        return self._chosen[key]

    def _context(self, first: Frame) -> list[Frame]:
        """The frames before this one, as far back as it takes to see the last of everybody who may come back."""
        before, seen, reach = self._project.frames.beside(first, -(LONGEST_GAP + 1)), set[int](), 0
        for steps, frame in enumerate(before, 1):
            if tracks := set(self._tracked(frame).tracks.tolist()) - seen:
                seen, reach = seen | tracks, steps + 2  # Two more give their velocity.
        return before[:reach][::-1]

    def _tracked(self, frame: Frame) -> Predictions:
        """The people who have a track in the frame's label, and then those of its proposal whom that leaves out."""
        label = self._project.labels[frame.head_id].people if frame.head_id else People.of()
        people = Predictions.of(label.boxes, label.joints, label.labelled, tracks=label.tracks)[
            label.tracks != NO_TRACK
        ]
        if not (proposal_id := frame.carried_id or frame.proposal_id):
            return people
        proposed = self._project.proposals[proposal_id].predictions
        others = ~np.isin(proposed.tracks, [NO_TRACK, *people.tracks])
        others[assign(likeness(people, proposed), _SAME_PERSON)[1]] = False
        return Predictions.joined([people, proposed[others]])

    def _read(self, frames: Sequence[Frame]) -> tuple[list[Pixels], list[Motion | None]]:
        """Each frame's image, and the motion that leads up to it, if people can be followed into it."""
        recording = self._project.recordings[frames[0].recording_id]

        def leading_to(place: int) -> Motion | None:
            earlier, later = frames[place - 1], frames[place]
            if not place or earlier.frozen or later.frozen:
                return None
            return motion(images[place - 1], images[place], filmed=is_filmed(recording, earlier, later))

        with ThreadPoolExecutor() as pool:
            images = list(pool.map(self._image, frames))
            return images, list(pool.map(leading_to, range(len(frames))))

    def _image(self, frame: Frame) -> Pixels:
        return load_image(self._project.frames.path(frame.image))


class ImportedProposer(Proposer):
    """Tracks and stores imported predictions as those of any other model."""

    def __init__(self, project: Project, model: ImportedModel) -> None:
        self._project, self.model_id, self._model = project, model.id, model

    def _predict(
        self, frames: Sequence[Frame], images: object, motions: object, method: Method, options: Options
    ) -> list[Predictions]:
        return [self._proposal(frame, options.min_score or CONFIDENT) for frame in frames]

    def _proposal(self, frame: Frame, min_score: float) -> Predictions:
        found = self._model.predictions(frame.id) or Predictions.of()
        found = replace(found, scores=found.scores.clip(0, 1))[found.scores >= min_score]
        return cut_to(found, np.array([frame.width, frame.height]))


def _with_tracks_of(earlier: Predictions, people: Predictions) -> Predictions:
    rows, counterparts = assign(likeness(people, earlier), _SAME_PERSON)
    tracks = np.full(len(people), NO_TRACK)
    tracks[rows] = earlier.tracks[counterparts]
    return replace(people, tracks=tracks)
