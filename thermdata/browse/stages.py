"""The stages of FiftyOne's views: a saved view's, a slice's, and those that bring a model's scores to the front."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

import fiftyone as fo
from fiftyone import ViewField as F

from thermdata.browse.schema import FRAME, FRAME_SCORES, PERSON_SCORES, SCORES, Document
from thermdata.browse.views import View
from thermdata.curate.failures import EVERYONE
from thermdata.curate.scores import LEARNT

ACTIVITY = "activity: "
"""How an activity's slice begins."""

_BUILT_IN = "_media_type", "filepath", "metadata", "tags", "created_at", "last_modified_at"
_ABOVE_ANY_OKS = 2
# Each page of the grid is a query of its own, so an order with ties could show a frame twice.
_IN_TIME = [("recording", 1), ("position", 1), ("frame", 1)]


def apply_view(frames: fo.DatasetView, view: View) -> fo.DatasetView:
    if view.by is None:
        return frames.sort_by(_IN_TIME, create_index=False)
    if view.patches:
        return _people(frames, view.by)
    order: Any = view.by
    if view.where:
        wanted = F.all([F(name) == value for name, value in (view.where | {"label": "person"}).items()])
        anybody = reduce(or_, [F(f"{field}.detections").filter(wanted).length() > 0 for field in view.among])
        frames, order = frames.match((F("state") != "excluded") & anybody), F(view.by).if_null(_ABOVE_ANY_OKS)
        for field in view.among:
            frames = frames.filter_labels(field, wanted, only_matches=False)
    else:
        frames = frames.exists(view.by)
        if view.below is not None:
            frames = frames.match(F(view.by) < view.below)
    return frames.sort_by([(order, -1 if view.highest_first else 1), *_IN_TIME], create_index=False)


def with_model(frames: fo.DatasetView, model: Document, earlier: Sequence[Document]) -> fo.DatasetView:
    """Give the plain field names to one model, which has a `name` and a `prefix`.

    Each document says whose scores it has under those names, so the view stays true when another model is scored.
    """

    def stored(of: Document, name: str, parent: str = "$") -> Document:
        return {"$cond": [{"$eq": ["$model", {"$literal": of["name"]}]}, parent + name, parent + of["prefix"] + name]}

    of_person = {name: {"$ifNull": [stored(model, name, "$$this."), None]} for name in PERSON_SCORES}
    people = {"$map": {"input": "$label_boxes.detections", "in": {"$mergeObjects": ["$$this", of_person]}}}
    fields = {name: stored(model, name) for name in ("prediction", "prediction_boxes", *FRAME_SCORES)} | {
        "model": {"$literal": model["name"]},
        "oks_change": {"$subtract": [stored(model, "oks"), stored(earlier[0], "oks") if earlier else None]},
        "label_boxes": {"$cond": ["$label_boxes", {"_cls": "Detections", "detections": people}, None]},
    }
    return frames.mongo([{"$set": fields}])


def in_slice(frames: fo.DatasetView, name: str) -> fo.DatasetView:
    """Keep the people whom the Failures page judges in a slice, and make each frame's OKS their mean."""
    frames = frames.exists("oks")
    held_out = frames.match(~F("basis").is_in(sorted(basis.value for basis in LEARNT)))
    if held_out.limit(1).count():
        frames = held_out
    wanted = F("oks").exists()
    if name.startswith(ACTIVITY):
        frames = frames.match(F("activity") == fo.ViewExpression.literal(name.removeprefix(ACTIVITY)))
    elif name != EVERYONE:
        wanted &= F("slices").contains(name)
    return frames.filter_labels("label_boxes", wanted).mongo(
        [{"$set": {"oks": {"$avg": "$label_boxes.detections.oks"}}}]
    )


def _people(frames: fo.DatasetView, by: str) -> fo.DatasetView:
    """A patch for each person, with their own scores, their skeleton and the one that the model found for them."""
    # The App crops a patch to all the shapes that it has, so the other fields are emptied. Were they left out, the
    # sidebar would forget their groups.
    kept = dict.fromkeys([*_BUILT_IN, *FRAME, "model", "label", "label_boxes", "prediction"], 1)
    frames = frames.filter_labels("label_boxes", F("label") == "person").mongo([{"$project": kept}])
    patches = frames.to_patches("label_boxes", other_fields=True)
    order = [(F(f"label_boxes.{by}").if_null(_ABOVE_ANY_OKS), 1), *_IN_TIME, ("label_boxes.row", 1)]
    own: Document = {name: f"$label_boxes.{name}" for name in (*SCORES, "slices")}
    own |= {"label": _skeleton("label", "row"), "prediction": _skeleton("prediction", "partner")}
    own["label_boxes.label"] = None  # The App would write each shape's class over the person's legs.
    return patches.sort_by(order, create_index=False).mongo([{"$set": own}])


def _skeleton(field: str, row: str) -> Document:
    """One of a field's skeletons, by the row that the person's box names, with no class."""
    # One NaN among the points that the App crops to leaves the whole grid empty. It draws no point that is given as
    # text, so an absent joint becomes the box's corner in text.
    corner = {"$map": {"input": {"$slice": ["$label_boxes.bounding_box", 2]}, "in": {"$toString": "$$this"}}}
    is_nan = {"$lt": [{"$first": "$$point"}, -1e300]}  # MongoDB puts NaN before every number.
    points = {"$map": {"input": "$$one.points", "as": "point", "in": {"$cond": [is_nan, corner, "$$point"]}}}
    one = {"$slice": [f"${field}.keypoints", f"$label_boxes.{row}", 1]}
    each = {"$map": {"input": one, "as": "one", "in": {"$mergeObjects": ["$$one", {"label": None, "points": points}]}}}
    return {"$cond": [{"$isNumber": f"$label_boxes.{row}"}, {"_cls": "Keypoints", "keypoints": each}, None]}
