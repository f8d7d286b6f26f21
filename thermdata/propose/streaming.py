"""Finding and tracking the people in every frame of footage of any length, a few frames at a time."""

from collections.abc import Iterable, Iterator
from itertools import count

from thermdata.media.prefetch import prefetch
from thermdata.media.reader import Decoded
from thermdata.pose import CONFIDENT, Predictions
from thermdata.propose.fast import STRETCH, Preprocessing, predict_frames, predict_video
from thermdata.propose.model import Predictor
from thermdata.propose.motion import Motion, motion
from thermdata.propose.smoothing import TrackedFrame
from thermdata.propose.tracks import Tracker

_MOST_FRAMES = 8 * STRETCH
_MOST_PIXELS = 20_000_000

_Chunk = list[tuple[str, Decoded, Motion | None]]


def tracked(
    model: Predictor, frames: Iterable[tuple[str, Decoded]], how: Preprocessing, *, filmed: bool
) -> Iterator[TrackedFrame]:
    """`frames` come with their file's name. Those that aren't known to be `filmed` are tracked only if they look so."""
    tracker, shot = Tracker(count(1).__next__), 0

    def with_people(chunk: _Chunk) -> tuple[_Chunk, list[Predictions]]:
        images, motions = [frame.pixels for _, frame, _ in chunk], [moved for *_, moved in chunk]
        if filmed and model.cheap_crops:
            return chunk, predict_video(model, images, motions, how, CONFIDENT)
        return chunk, list(predict_frames(model, images, how, CONFIDENT))

    # Reading, the model and the caller each work on a chunk of their own.
    for chunk, found in prefetch(map(with_people, prefetch(_chunks(frames, filmed), 1)), 1):
        for (source, frame, moved), people in zip(chunk, found, strict=True):
            shot += moved is None
            people = tracker.update(people, frame.pixels, moved.camera if moved else None)
            yield TrackedFrame(frame.pixels, source, frame.index, frame.timestamp, people, shot)


def _chunks(frames: Iterable[tuple[str, Decoded]], filmed: bool) -> Iterator[_Chunk]:
    chunk: _Chunk = []
    last = None
    for source, frame in frames:
        chunk.append((source, frame, motion(last.pixels, frame.pixels, filmed=filmed) if last else None))
        last = frame
        if len(chunk) == _MOST_FRAMES or len(chunk) * frame.pixels.size > _MOST_PIXELS:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
