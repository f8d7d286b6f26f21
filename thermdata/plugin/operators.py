"""The buttons in the FiftyOne App. Each finds the frames that the user means and calls a workflow."""

import getpass
import os
import threading
from typing import Any, ClassVar
from urllib.parse import urlencode

import fiftyone.operators as foo
from fiftyone.operators import ExecutionContext, types
from fiftyone.server.view import get_view

from thermdata.store import Project, Purpose
from thermdata.support.errors import ThermdataError, word_for_app
from thermdata.support.words import count
from thermdata.workflows.browsing.index import set_excluded
from thermdata.workflows.labelling.annotate import note_overlays
from thermdata.workflows.labelling.queues import queue_frames
from thermdata.workflows.scoring.audit import dismiss_frames

_PURPOSES = {
    Purpose.LABEL: "Labelling or correcting",
    Purpose.REVIEW: "Review",
    Purpose.BLIND: "Blind labelling",
    Purpose.CALIBRATE: "Calibration: everybody labels them blind",
}
_CUTTING = threading.Lock()


class _OnFrames(foo.Operator):  # type: ignore[misc]
    key: ClassVar[str]
    title: ClassVar[str]
    icon: ClassVar[str | None] = None
    """A Material icon. Without one, it is found only in the list of operators."""
    asks: ClassVar[bool] = True
    changes_frames: ClassVar[bool] = True

    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(name=self.key, label=self.title)

    def resolve_placement(self, ctx: ExecutionContext) -> types.Placement | None:
        if self.icon is None or not _is_ours(ctx):
            return None
        place = types.Places.SAMPLES_VIEWER_ACTIONS if ctx.current_sample else types.Places.SAMPLES_GRID_ACTIONS
        return types.Placement(place, types.Button(label=self.title, icon=self.icon, prompt=self.asks))

    def resolve_input(self, ctx: ExecutionContext) -> types.Property | None:
        if not self.asks:
            return None
        inputs = types.Object()
        which = "that is open" if ctx.current_sample else "selected" if ctx.selected else "in this view"
        inputs.view("which", types.Notice(label=f"For the {count(len(_frames(ctx)), 'frame')} {which}."))
        self.ask(inputs, ctx)
        return types.Property(inputs, view=types.View(label=self.title))

    def execute(self, ctx: ExecutionContext) -> None:
        word_for_app()
        try:
            if not _is_ours(ctx):
                raise ThermdataError("This data set isn't of the project that is being browsed. Go back to that one.")
            if not (frames := _frames(ctx)):
                raise ThermdataError("There are no frames in this view. Choose another.")
            self.act(ctx, Project.open(os.environ["THERMDATA_PROJECT"]), frames)
        except ThermdataError as error:
            ctx.ops.notify(str(error), "error")
            return
        # The frames may leave the view, where a selection would go unseen and catch the next action.
        ctx.ops.clear_selected_samples()
        ctx.ops.clear_selected_labels()
        if self.changes_frames and ctx.current_sample:
            ctx.ops.close_sample()

    def ask(self, inputs: types.Object, ctx: ExecutionContext) -> None:
        """Add to the form."""

    def act(self, ctx: ExecutionContext, project: Project, frames: list[int]) -> None:
        raise NotImplementedError


class OpenInEditor(_OnFrames):
    key, title, icon, asks = "open_in_editor", "Open in the editor", "edit", False
    changes_frames = False

    def act(self, ctx: ExecutionContext, project: Project, frames: list[int]) -> None:
        _note_seen(project, frames[:1])
        _open_editor(ctx, frame=frames[0])


class SendToQueue(_OnFrames):
    key, title, icon = "send_to_queue", "Send to a queue", "playlist_add"
    changes_frames = False

    def ask(self, inputs: types.Object, ctx: ExecutionContext) -> None:
        name = ctx.request_params.get("view_name") or "From FiftyOne"
        inputs.str("name", label="The queue's name", default=name, required=True)
        choices = types.RadioGroup()
        for purpose, label in _PURPOSES.items():
            choices.add_choice(purpose.value, label=label)
        inputs.enum("purpose", choices.values(), label="For", default=Purpose.LABEL.value, view=choices)
        inputs.bool("start", label="Start on it in the editor", default=False, view=types.CheckboxView())

    def act(self, ctx: ExecutionContext, project: Project, frames: list[int]) -> None:
        _note_seen(project, frames)
        queue = queue_frames(project, ctx.params["name"], frames, purpose=ctx.params["purpose"])
        waiting = project.queues.left(queue, getpass.getuser())
        why = "wait only for those who haven't seen them" if queue.blind else "don't suit this kind of queue"
        rest = "" if waiting == len(frames) else f" The other {len(frames) - waiting:,} {why}."
        ctx.ops.notify(f"The editor's queue {queue.name} has {count(waiting, 'frame')} waiting.{rest}", "success")
        if ctx.params.get("start"):
            _open_editor(ctx, queue=queue.id)


class Exclude(_OnFrames):
    key, title, icon = "exclude", "Exclude from training", "block"

    def act(self, ctx: ExecutionContext, project: Project, frames: list[int]) -> None:
        changed = set_excluded(project, frames, True, author=getpass.getuser())
        ctx.ops.notify(f"Excluded {count(changed, 'frame')}. Labels are kept.", "success")


class Include(_OnFrames):
    key, title = "include", "Include in training again"

    def act(self, ctx: ExecutionContext, project: Project, frames: list[int]) -> None:
        changed = set_excluded(project, frames, False, author=getpass.getuser())
        ctx.ops.notify(f"Included {count(changed, 'frame')} again.", "success")


class DismissFindings(_OnFrames):
    key, title, icon = "dismiss_findings", "Dismiss the suspected errors", "done_all"

    def act(self, ctx: ExecutionContext, project: Project, frames: list[int]) -> None:
        dismissed = dismiss_frames(project, frames, author=getpass.getuser())
        ctx.ops.notify(f"Dismissed {count(dismissed, 'finding')}, until their labels change.", "success")


class RefreshPatches(foo.Operator):  # type: ignore[misc]
    """Cuts the view's patches again if the index has changed since. FiftyOne keeps them as a copy."""

    @property
    def config(self) -> foo.OperatorConfig:
        return foo.OperatorConfig(name="refresh_patches", label="Refresh the patches", unlisted=True)

    def execute(self, ctx: ExecutionContext) -> None:
        with _CUTTING:
            view = get_view(ctx.dataset, stages=ctx.request_params.get("view"))
            if view._is_generated and view._dataset.created_at <= ctx.dataset.info["thermdata"]["updated"]:
                view.reload()


def register(plugin: Any) -> None:
    for operator in (OpenInEditor, SendToQueue, Exclude, Include, DismissFindings, RefreshPatches):
        plugin.register(operator)


def _note_seen(project: Project, frames: list[int]) -> None:
    """Whoever chose these frames here had their labels and the models' people in view."""
    note_overlays(project, project.frames.each(frames), getpass.getuser(), project.scores.reports())


def _open_editor(ctx: ExecutionContext, **where: int | str) -> None:
    ctx.trigger("@thermdata/frames/open_tab", {"url": f"{os.environ['THERMDATA_APP_URL']}/annotate?{urlencode(where)}"})


def _is_ours(ctx: ExecutionContext) -> bool:
    """The App can show any data set in the database."""
    return bool(ctx.dataset_name == os.environ["THERMDATA_DATASET"])


def _frames(ctx: ExecutionContext) -> list[int]:
    """The frame that is open, else those selected in the grid, else all that the grid shows, in its order."""
    asked = ctx.request_params
    # Not ctx.view, which drops the sidebar's filters from a saved view.
    view = get_view(
        ctx.dataset, stages=asked.get("view"), filters=asked.get("filters"), extended_stages=asked.get("extended")
    )
    if ctx.current_sample:
        view = (view._base_view if view._is_generated else ctx.dataset).select(ctx.current_sample)
    elif ctx.selected:
        view = view.select(ctx.selected, ordered=True)
    if view._is_generated:
        view = ctx.dataset.select(list(dict.fromkeys(view.values("sample_id"))), ordered=True)
    return [frame for frame in view.values("frame") if frame]
