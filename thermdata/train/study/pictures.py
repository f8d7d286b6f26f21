"""The best and the worst test frames of a study's best arm, as close-ups with both skeletons."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from thermdata.media.overlay import drawn
from thermdata.train.study.plan import Arm
from thermdata.train.study.results import Results

_SHOWN = 4


class Tile(NamedTuple):
    image: Image.Image
    oks: float
    name: str


class Pictured(NamedTuple):
    arm: str
    run: str
    best: list[Tile]
    worst: list[Tile]


def picture(results: Results) -> Pictured | None:
    """Of the arm with the highest OKS, by its first finished run."""

    def oks(arm: Arm) -> float:
        return figure.estimate.value if (figure := results.metric(arm, "oks")) else -1

    arm = max(results.plan.arms, key=oks)
    trial = next((trial for trial in arm.trials if trial in results.tested), None)
    if trial is None:
        return None
    scores = results.tested[trial].scores
    ranked = sorted((row for row, one in enumerate(scores) if one.oks is not None), key=lambda r: scores[r].oks or 0)

    def tile(row: int) -> Tile:
        example, score = results.examples[row], scores[row]
        boxes = example.people.boxes[example.people.posed]
        everyone = np.hstack([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
        image = drawn(example.path, example.people, score.predictions, around=everyone)
        return Tile(image, score.oks or 0, example.about.get("name", example.origin))

    shown = min(_SHOWN, max(len(ranked) // 2, 1))  # Or a frame would be among both the best and the worst.
    best, worst = ([tile(row) for row in rows[:shown]] for rows in (ranked[::-1], ranked))
    return Pictured(arm.label, trial.folder.name, best, worst)
