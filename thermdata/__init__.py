"""Thermal video in; a 17-keypoint pose data set and a better model out. docs/api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thermdata.errors import ThermdataError as ThermdataError
    from thermdata.store import Project as Project
    from thermdata.terminal import progress_bar as progress_bar
    from thermdata.workflows.audit import audit as audit
    from thermdata.workflows.backup import backup as backup
    from thermdata.workflows.check import check as check
    from thermdata.workflows.compare import adopt as adopt
    from thermdata.workflows.compare import compare as compare
    from thermdata.workflows.export import export_labels as export_labels
    from thermdata.workflows.failures import failures as failures
    from thermdata.workflows.folds import score_out_of_fold as score_out_of_fold
    from thermdata.workflows.importing import import_labels as import_labels
    from thermdata.workflows.index import browsing as browsing
    from thermdata.workflows.index import update_index as update_index
    from thermdata.workflows.ingest import ingest as ingest
    from thermdata.workflows.propose import propose_people as propose_people
    from thermdata.workflows.queues import queue_frames as queue_frames
    from thermdata.workflows.round import active_round as active_round
    from thermdata.workflows.score import score as score
    from thermdata.workflows.select import measure_uncertainty as measure_uncertainty
    from thermdata.workflows.select import select as select
    from thermdata.workflows.status import status as status
    from thermdata.workflows.study import estimate_study as estimate_study
    from thermdata.workflows.study import study as study
    from thermdata.workflows.tone import set_tone as set_tone
    from thermdata.workflows.train import resume as resume
    from thermdata.workflows.train import retrain as retrain
    from thermdata.workflows.weights import export_model as export_model

# Each name is imported on first use, so that `import thermdata` and `thermdata --help` are instant.
_MODULES = {
    "Project": "store",
    "ThermdataError": "errors",
    "audit": "workflows.audit",
    "active_round": "workflows.round",
    "adopt": "workflows.compare",
    "compare": "workflows.compare",
    "estimate_study": "workflows.study",
    "export_model": "workflows.weights",
    "study": "workflows.study",
    "backup": "workflows.backup",
    "check": "workflows.check",
    "browsing": "workflows.index",
    "export_labels": "workflows.export",
    "failures": "workflows.failures",
    "import_labels": "workflows.importing",
    "ingest": "workflows.ingest",
    "measure_uncertainty": "workflows.select",
    "progress_bar": "terminal",
    "propose_people": "workflows.propose",
    "queue_frames": "workflows.queues",
    "resume": "workflows.train",
    "retrain": "workflows.train",
    "score": "workflows.score",
    "score_out_of_fold": "workflows.folds",
    "select": "workflows.select",
    "set_tone": "workflows.tone",
    "status": "workflows.status",
    "update_index": "workflows.index",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'thermdata' has no attribute {name!r}")
        return getattr(import_module(f"thermdata.{_MODULES[name]}"), name)
