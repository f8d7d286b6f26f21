"""The best and the worst test frames of a study's best arm, with both skeletons drawn on them."""

from collections.abc import Sequence
from typing import NamedTuple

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

    def tiles(rows: Sequence[int]) -> list[Tile]:
        pairs = [(results.examples[row], scores[row]) for row in rows[:_SHOWN]]
        return [
            Tile(drawn(one.path, one.people, score.predictions), score.oks or 0, one.about.get("name", one.origin))
            for one, score in pairs
        ]

    return Pictured(arm.label, trial.folder.name, tiles(ranked[::-1]), tiles(ranked))
