"""Turns a choice of model, slice and view into a saved view, which is what the App can be sent to."""

from itertools import chain, count

import fiftyone as fo
from fiftyone.core.utils import to_slug

from thermdata.browse.stages import ACTIVITY, apply_view, in_slice, with_model
from thermdata.browse.views import ALL_FRAMES, VIEWS, WORST_OKS, Choice
from thermdata.curate.failures import EVERYONE
from thermdata.curate.slices import SLICES
from thermdata.support.errors import ThermdataError

_PASSING = "A recent choice:"
_KEPT = 4
"""Enough for the browser's Back button."""


def saved_view_of(dataset: fo.Dataset, choice: Choice) -> str:
    """Save the view that shows this choice, and return its slug."""
    view = next((one for one in VIEWS if one.slug == choice.view), WORST_OKS if choice.slice else ALL_FRAMES)
    query = Choice(view.slug, choice.slice, choice.model).query
    # The page reads the choice back from this comment, also once the user has added stages.
    frames = dataset.mongo([{"$match": {"$comment": query}}])
    if choice.model:
        models = dataset.info["thermdata"].get("models", [])
        names = [model["name"] for model in models]
        if choice.model not in names:
            raise ThermdataError(f"{choice.model} hasn't been scored in this project. Score it first.")
        model, *earlier = models[names.index(choice.model) :]
        frames = with_model(frames, model, earlier)
    if choice.slice:
        if choice.slice not in (EVERYONE, *SLICES) and not choice.slice.startswith(ACTIVITY):
            raise ThermdataError(f"There is no slice {choice.slice}. Choose one on the Failures page.")
        frames = in_slice(frames, choice.slice)

    title = " · ".join(part[:32] for part in (view.name, choice.slice, choice.model) if part)
    return _save(dataset, apply_view(frames, view), title, f"{_PASSING} {query}")


def _save(dataset: fo.Dataset, view: fo.DatasetView, title: str, description: str) -> str:
    others = [one for one in dataset.list_saved_views(info=True) if one["description"] != description]
    # Two titles can have one slug, and so can a view of the user's.
    taken = {to_slug(one["name"]) for one in others}
    name = next(name for name in chain([title], (f"{title} ({n})" for n in count(2))) if to_slug(name) not in taken)
    for old in [one for one in others if (one["description"] or "").startswith(_PASSING)][: 1 - _KEPT]:
        dataset.delete_saved_view(old["name"])
    dataset.save_view(name, view, description=description, overwrite=True)
    return str(to_slug(name))
