"""Using a paired colour video: its picture for each frame, and the people whom it shows better."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from thermdata.media.seeking import frames_at
from thermdata.pose import CONFIDENT, Floats, People, Predictions
from thermdata.pose.boxes import extents
from thermdata.propose import TTAPredictor
from thermdata.propose.colour.alignment import Alignment
from thermdata.propose.colour.choosing import ColourPicture, zoomed
from thermdata.propose.colour.video import displayable
from thermdata.propose.fast import STRETCH, Preprocessing, predict_frames, predict_video
from thermdata.propose.model import Predictor
from thermdata.propose.motion import Motion
from thermdata.propose.views import Pixels
from thermdata.store import Frame, Method, Project
from thermdata.store.colour import ColourStream
from thermdata.store.proposals import Options
from thermdata.support.errors import ThermdataError, remedy

_AT_A_TIME = 4 * STRETCH
_SAMPLED = 4
_ZOOMS = 2, 1.5, 1
"""Of the model's image size. Colour has detail that is worth enlarging, until people outgrow what the model knows."""
_CLEARLY = 0.75
"""The score from which a colour pose is better than that of a labelling model which has learnt no labels."""


def alignment_of(stream: ColourStream) -> Alignment:
    return Alignment(np.array(stream.mapping), stream.offset, stream.rate)


def colour_pictures(stream: ColourStream, frames: Sequence[Frame]) -> Iterator[ColourPicture | None]:
    """The colour picture of each of a recording's frames, which are in order; None where the video has none."""
    if not stream.file.is_file():
        again = remedy(command="Run `thermdata pair` with that video again", app="Pair that video again")
        raise ThermdataError(f"The project's copy of the colour video {stream.name} is missing. {again}, or unpair it.")
    alignment = alignment_of(stream)
    times = np.array([one.timestamp for one in frames if one.timestamp is not None])
    shown = frames_at(stream.file, alignment.colour_times(times))
    for frame in frames:
        decoded = None if frame.timestamp is None else next(shown)
        size = np.array([frame.width, frame.height], np.float64)
        yield ColourPicture.of(displayable(decoded.pixels), alignment.mapping, size) if decoded else None


class ColourCamera:
    """Looks for people in the colour pictures too. It changes nothing in a recording that isn't paired."""

    def __init__(
        self, project: Project, thermal: TTAPredictor, start: Callable[[], Predictor | None] | None = None
    ) -> None:
        """One model looks at both, but a labelling model knows only thermal, and leaves colour to its `start`."""
        self._project, self._thermal, self._start = project, thermal, start
        self._tta: TTAPredictor | None = None
        self._sizes: dict[int, int] = {}
        self._warm = False

    def improve(
        self,
        frames: Sequence[Frame],
        images: Sequence[Pixels],
        found: Sequence[Predictions],
        method: Method,
        options: Options,
        motions: Sequence[Motion | None] = (),
    ) -> list[Predictions]:
        """The people who were `found` in the images of consecutive frames, each from the better camera."""
        better = list(found)
        if not (stream := self._project.colour.of(frames[0].recording_id)):
            return better
        min_score = CONFIDENT if options.min_score is None else options.min_score
        pictures = ((row, one) for row, one in enumerate(colour_pictures(stream, frames)) if one)
        while some := dict(islice(pictures, _AT_A_TIME)):
            how = Preprocessing(options.imgsz or self._size(stream, frames[0].recording_id))
            moved = [_zoomed(motions[row], one.zoom) if motions else None for row, one in some.items()]
            seen = self._people([one.image for one in some.values()], moved, method, how, min_score)
            for (row, picture), people in zip(some.items(), seen, strict=True):
                placed = picture.place(people, images[row])
                better[row] = picture.better_of(found[row], placed, self._to_beat(frames[row], found[row]))
        return better

    def find_person(
        self, frame: Frame, image: Pixels, found: Predictions, where: Sequence[float], known: People | None
    ) -> Predictions:
        """The person who was `found` at a point or in a box, or the colour camera's if that is the better one."""
        if stream := self._project.colour.of(frame.recording_id):
            with suppress(ThermdataError):  # A click works without the colour video too.
                for picture in filter(None, colour_pictures(stream, [frame])):
                    others = known and zoomed(known, picture.zoom)
                    seen = self._predictor().find(picture.image, [one * picture.zoom for one in where], others)
                    placed = picture.place(seen, image)
                    return picture.better_of(found, placed, self._to_beat(frame, found))[:1]
        return found

    def warm_up(self, frame: Frame) -> None:
        if self._start and not self._warm and self._project.colour.of(frame.recording_id):
            self._warm = True
            self._predictor().warm_up()

    def _people(
        self, images: list[Pixels], motions: list[Motion | None], method: Method, how: Preprocessing, min_score: float
    ) -> list[Predictions]:
        tta = self._predictor()
        if method is Method.THOROUGH:
            with tta.pool() as pool:
                return list(pool.map(lambda image: tta.people(image, min_score=min_score, size=how.size), images))
        if tta.model.cheap_crops and any(motions):
            return predict_video(tta.model, images, motions, how, min_score)
        return list(predict_frames(tta.model, images, how, min_score))

    def _to_beat(self, frame: Frame, found: Predictions) -> Floats:
        """A labelling model is sure of whatever it has studied, so its scores don't say how well it sees."""
        if not self._start:
            return found.scores
        return np.full(len(found), np.inf if self._project.learning.knows_labels_of(frame.recording_id) else _CLEARLY)

    def _predictor(self) -> TTAPredictor:
        if self._tta is None:
            model = (self._start and self._start()) or self._thermal.model
            self._tta = TTAPredictor(model, adapted=True)  # A photograph's tones are what it knows.
            self._tta.threads = self._thermal.threads
        return self._tta

    def _size(self, stream: ColourStream, recording_id: int) -> int:
        if recording_id not in self._sizes:
            model, frames = self._predictor().model, self._project.frames.spread(recording_id, _SAMPLED)
            images = [one.image for one in colour_pictures(stream, frames) if one]
            found = predict_frames(model, images, Preprocessing(model.image_size), CONFIDENT)
            shares = (
                extents(one.boxes).max(initial=0) / max(image.shape) for one, image in zip(found, images, strict=True)
            )
            tallest = max(shares, default=0)
            zoom = next((zoom for zoom in _ZOOMS if zoom * tallest <= 1), 1)
            self._sizes[recording_id] = round(zoom * model.image_size)
        return self._sizes[recording_id]


def _zoomed(motion: Motion | None, zoom: float) -> Motion | None:
    return motion and replace(motion, moved=motion.moved * zoom)
