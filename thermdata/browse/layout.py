"""Makes the FiftyOne data set, or updates its fields, sidebar, colours and saved views. Runs in a worker."""

from typing import Any

import fiftyone as fo

from thermdata.browse.schema import OURS, Group
from thermdata.browse.stages import apply_view
from thermdata.browse.views import VIEWS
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
        dataset.save_view(view.name, apply_view(dataset.view(), view), description=view.description, overwrite=True)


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
