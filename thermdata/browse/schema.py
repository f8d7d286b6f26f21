"""The index's fields, as plain data. A new score or slice is a line here and a value in documents.py."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from thermdata.store import Model

# A field's kind is one of bool, int, float, str, strings, skeletons and boxes.
FRAME = {
    "frame": "int",
    "state": "str",
    "split": "str",
    "recording": "str",
    "activity": "str",
    "repeat": "str",
    "source": "str",
    "source_frame": "int",
    "seconds": "float",
    "position": "int",
    "people": "int",
}
_SLICES = {
    **dict.fromkeys(("occluded", "cut_off", "small", "rotated", "estimated"), "bool"),
    **dict.fromkeys(("facing", "tilt", "posture"), "str"),
    "hidden_joints": "int",
    "slices": "strings",
}
SCORES = {"oks": "float", "body_oks": "float", "worst_joint": "str", "worst_joint_ks": "float", "basis": "str"}
"""What both a frame and a person have of each model."""
PERSON_SCORES = SCORES | {"missed": "bool", "partner": "int"}
FRAME_SCORES = SCORES | {"missed_people": "int", "false_people": "int", "oks_change": "float"}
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


def own_prefix(model: Model) -> str:
    """What a model's fields begin with once a later model has been scored."""
    words = "_".join(re.findall("[a-z0-9]+", model.name.lower().removesuffix(".pt")))
    return f"m{model.id}_{words[:40]}_"


def prefixes(models: Sequence[Model]) -> list[str]:
    """The prefix of each scored model's fields, newest first. The newest model has none."""
    return [own_prefix(model) if n else "" for n, model in enumerate(models)]


def groups(models: Sequence[Model]) -> list[Group]:
    earlier = {own_prefix(model): model.name for model in models[1:]}
    per_person = {prefix + name: kind for prefix in ("", *earlier) for name, kind in PERSON_SCORES.items()}
    return [
        Group("Label", _bodies("label", _SLICES | {"row": "int"} | per_person), GREEN),
        # The plain names pass from model to model, so the model's name is stored with the scores, not in the title.
        Group("Scores", _scores("") | {"model": "str"}, BLUE),
        Group("Proposal", _bodies("proposal", _SLICES), BLUE),
        Group("Slices", {"slices": "strings", "estimated": "bool"}),
        Group("Suspected label errors", _AUDIT, shown=False),
        Group("Uncertainty", _UNCERTAINTY, shown=False),
        Group("Frame", FRAME),
        *(Group(f"Scores: {name}", _scores(prefix), BLUE, shown=False) for prefix, name in earlier.items()),
    ]


def _scores(prefix: str) -> dict[str, str]:
    return {prefix + path: kind for path, kind in (_bodies("prediction", {"false": "bool"}) | FRAME_SCORES).items()}


def _bodies(name: str, per_person: dict[str, str]) -> dict[str, str]:
    people = {f"{name}_boxes.detections.{field}": kind for field, kind in per_person.items()}
    return {name: "skeletons", f"{name}_boxes": "boxes", **people}
