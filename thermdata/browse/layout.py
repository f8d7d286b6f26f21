"""Makes the FiftyOne data set, or updates its fields, sidebar, colours and saved views. Runs in a worker."""

from functools import reduce
from operator import or_
from typing import Any

import fiftyone as fo
from fiftyone import ViewField as F

from thermdata.browse.schema import OURS, Group
from thermdata.browse.views import VIEWS, View
from thermdata.pose.skeleton import JOINTS, LIMBS

_KINDS: dict[str, dict[str, Any]] = {
    "bool": {"ftype": fo.BooleanField},
    "int": {"ftype": fo.IntField},
    "float": {"ftype": fo.FloatField},
    "str": {"ftype": fo.StringField},
    "strings": {"ftype": fo.ListField, "subfield": fo.StringField},
    "skeletons": {"ftype": fo.EmbeddedDocumentField, "embedded_doc_type": fo.Keypoints},
    "boxes": {"ftype": fo.EmbeddedDocumentField, "embedded_doc_type": fo.Detections},
}


def lay_out(name: str, sidebar: list[Group]) -> None:
    """Make or update the data set, keeping the fields and views that the user has added."""
    dataset = fo.load_dataset(name) if fo.dataset_exists(name) else fo.Dataset(name, persistent=True)
    dataset.media_type = "image"
    _declare(dataset, {path: kind for group in sidebar for path, kind in group.fields.items()})
    dataset.default_skeleton = fo.KeypointSkeleton(labels=list(JOINTS), edges=[list(limb) for limb in LIMBS])
    dataset.app_config = _app_config(sidebar)
    dataset.save()
    for view in VIEWS:
        dataset.save_view(view.name, _view(dataset, view), description=view.description, overwrite=True)


def _declare(dataset: fo.Dataset, fields: dict[str, str]) -> None:
    present = dataset.get_field_schema(flat=True)
    stale = {path for path, field in present.items() if field.info == OURS and path not in fields}
    if outermost := [path for path in stale if "." not in path or path.partition(".")[0] not in stale]:
        dataset.delete_sample_fields(outermost)
    for path, kind in fields.items():
        if path not in present:
            dataset.add_sample_field(path, info=OURS, **_KINDS[kind])


def _app_config(groups: list[Group]) -> fo.DatasetAppConfig:
    drawn = [(path, g) for g in groups for path, kind in g.fields.items() if kind in ("skeletons", "boxes")]
    return fo.DatasetAppConfig(
        sidebar_groups=[
            fo.SidebarGroupDocument(name="tags", paths=["tags"]),
            *(
                fo.SidebarGroupDocument(name=g.title, paths=[p for p in g.fields if "." not in p], expanded=g.shown)
                for g in groups
            ),
            fo.SidebarGroupDocument(name="metadata", expanded=False),
        ],
        active_fields=fo.ActiveFields(paths=["oks", *(path for path, group in drawn if group.shown)]),
        color_scheme=fo.ColorScheme(
            color_by="field", opacity=1, fields=[{"path": path, "fieldColor": group.colour} for path, group in drawn]
        ),
    )


def _view(dataset: fo.Dataset, view: View) -> fo.DatasetView:
    if view.patches:
        # `to_patches` would make the patches now, and the saved view would keep showing those.
        people = fo.ToPatches("label_boxes", other_fields=["frame", "recording", "split", "label", "prediction"])
        return fo.DatasetView(dataset, _stages=[people, fo.SortBy(F(f"label_boxes.{view.by}").if_null(float("inf")))])
    if not view.where:
        frames = (
            dataset.exists(view.by) if view.below is None else dataset.exists(view.by).match(F(view.by) < view.below)
        )
        return frames.sort_by(view.by, reverse=view.highest_first)
    wanted = F.all([F(name) == value for name, value in view.where.items()])
    anybody = reduce(or_, [F(f"{field}.detections").filter(wanted).length() > 0 for field in view.among])
    frames = dataset.match((F("state") != "excluded") & anybody)
    for field in view.among:
        frames = frames.filter_labels(field, wanted, only_matches=False)
    return frames.sort_by(F(view.by).if_null(float("inf")))
