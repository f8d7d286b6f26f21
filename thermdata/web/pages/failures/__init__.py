"""Where the model fails, which labels look wrong, and what to label next."""

from thermdata.web import served
from thermdata.web.pages.failures import label_errors, next_frames, slices
from thermdata.web.widgets import first_do, heading, open_tab

_TABS = {
    "Where the model fails": slices.show,
    "Label errors": label_errors.show,
    "What to label next": next_frames.show,
}


def show() -> None:
    project = served.project()
    heading("Failures", "Find the poses that the model gets wrong, the labels that look wrong, and what to label next.")
    if not len(project.frames):
        first_do("There are no frames yet.", "Add footage", "ingest")
        return
    _TABS[open_tab(_TABS)](project)
