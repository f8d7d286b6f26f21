"""The index's fields, as plain data. A new score or slice is a line here and a value in documents.py."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from thermdata.store import Model

# A field's kind is one of bool, int, float, str, strings, skeletons and boxes.
_FRAME = {
    "frame": "int",
    "state": "str",
    "split": "str",
    "recording": "str",
    "activity": "str",
    "repeat": "str",
    "source": "str",
    "source_frame": "int",
    "seconds": "float",
    "people": "int",
}
_SLICES = {
    **dict.fromkeys(("occluded", "cut_off", "small", "rotated", "estimated"), "bool"),
    **dict.fromkeys(("facing", "tilt", "posture"), "str"),
    "hidden_joints": "int",
}
_SCORES = {"oks": "float", "body_oks": "float", "worst_joint": "str", "worst_joint_ks": "float", "basis": "str"}
_AUDIT = {"suspicion": "float", "suspected": "strings", "suspected_because": "str"}
_UNCERTAINTY = {
    **dict.fromkeys(("uncertainty", "flip_doubt", "jump_doubt", "limb_doubt", "vanished_doubt"), "float"),
    "uncertain_because": "str",
}

Document = dict[str, Any]

OURS = {"thermdata": True}
"""The `info` of our fields, which tells them from the user's."""

GREEN, BLUE = "#22dd55", "#3d9bff"


class Group(NamedTuple):
    """Fields that go together in the App's sidebar."""

    title: str
    fields: dict[str, str]
    """Each field's kind, by its path. Those of a person come after their `boxes` field."""
    colour: str | None = None
    shown: bool = True


def prefixes(models: Sequence[Model]) -> list[str]:
    """The prefix of each scored model's fields, newest first. The newest model has none."""
    words = ["_".join(re.findall("[a-z0-9]+", model.name.lower().removesuffix(".pt"))) for model in models]
    return [
        f"m{model.id}_{word[:40]}_" if model is not models[0] else "" for model, word in zip(models, words, strict=True)
    ]


def groups(models: Sequence[Model]) -> list[Group]:
    scored = list(zip(models, prefixes(models), strict=True))
    per_person = {prefix + name: kind for _, prefix in scored for name, kind in (_SCORES | {"missed": "bool"}).items()}
    # The saved views need the newest model's fields even before there is one.
    scores = [_scores(f"Scores: {model.name}", prefix) for model, prefix in scored] or [_scores("Scores", "")]
    return [
        Group("Label", _bodies("label", _SLICES | _SCORES | {"missed": "bool"} | per_person), GREEN),
        scores[0],
        Group("Proposal", _bodies("proposal", _SLICES), BLUE),
        Group("Slices", {"slices": "strings", "estimated": "bool"}),
        Group("Suspected label errors", _AUDIT, shown=False),
        Group("Uncertainty", _UNCERTAINTY, shown=False),
        Group("Frame", _FRAME),
        *scores[1:],
    ]


def _scores(title: str, prefix: str) -> Group:
    fields = _bodies("prediction", {"false": "bool"}) | _SCORES | {"missed_people": "int", "false_people": "int"}
    fields["oks_change"] = "float"
    return Group(title, {prefix + path: kind for path, kind in fields.items()}, BLUE, shown=not prefix)


def _bodies(name: str, per_person: dict[str, str]) -> dict[str, str]:
    people = {f"{name}_boxes.detections.{field}": kind for field, kind in per_person.items()}
    return {name: "skeletons", f"{name}_boxes": "boxes", **people}
