"""The score reports that a project keeps, and whether they still hold."""

import hashlib
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from thermdata.store import LABELLED, Frame, Model, Project

_WORST_KEPT = 100


class KeptReport(NamedTuple):
    model: Model
    figures: dict[str, Any]
    """The fields of `Scores`, with only the worst frames that the project still has."""
    split: str | None
    """The one that was asked for."""
    outdated: bool
    """Whether its labels, pixels, splits or groups have changed since."""


def keep_report(project: Project, model: Model, figures: dict[str, Any], split: str | None, of: list[Frame]) -> None:
    """Keep a model's figures, with a hash of the done frames that they depend on."""
    scope = split or ("test" if figures["split"] == "test" else "all")
    made_from = {"asked": split, "scope": scope, "hash": _hash(f for f in of if scope in ("all", f.split))}
    project.scores.set_report(model.id, figures | {"by_frame": figures["by_frame"][:_WORST_KEPT], "from": made_from})


def kept_reports(project: Project, limit: int | None = None) -> list[KeptReport]:
    """The latest report of each scored model, the newest first."""

    @cache
    def present_hash(scope: str) -> str:
        return _hash(project.frames.find(states=LABELLED, split=None if scope == "all" else scope))

    kept = []
    for model_id, figures in list(project.scores.reports().items())[:limit]:
        made_from, worst = figures.pop("from", {}), figures.get("by_frame", [])
        present = {frame.id for frame in project.frames.each([row["frame"] for row in worst])}
        figures["by_frame"] = [row for row in worst if row["frame"] in present]
        outdated = not made_from or made_from["hash"] != present_hash(made_from["scope"])
        kept.append(KeptReport(project.models[model_id], figures, made_from.get("asked"), outdated))
    return kept


def latest_report(project: Project) -> KeptReport | None:
    return next(iter(kept_reports(project, 1)), None)


def _hash(frames: Iterable[Frame]) -> str:
    return hashlib.sha256(repr([(f.accepted_id, f.image, f.split, f.group) for f in frames]).encode()).hexdigest()
