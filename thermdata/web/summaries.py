"""Results that take a pass over the whole project. A page never waits long for one."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from thermdata.store import Project
from thermdata.workflows.background import jobs

Result = TypeVar("Result")

_QUICK_BELOW = 1000
"""Frames. Up to here, working it out takes less time than starting a process."""


@dataclass
class _Summary:
    change: int = -1
    last: Future[Any] | None = None
    coming: Future[Any] | None = None


_summaries: dict[object, _Summary] = {}


def summary(project: Project, workflow: Callable[..., Result], **arguments: Any) -> Result | None:
    """Run a workflow. In a large project, return its last result, if any, while a worker computes the next."""
    if len(project.frames) < _QUICK_BELOW:
        return workflow(project, **arguments)
    key = project.folder, workflow, *arguments.items()
    kept, change = _summaries.setdefault(key, _Summary()), project.frames.last_change()
    arrived = kept.coming is not None and kept.coming.done()
    if arrived:
        kept.last, kept.coming = kept.coming, None
    # Not straight after one has arrived, or it would never rest while people label.
    if kept.change != change and kept.coming is None and not arrived:
        kept.change, kept.coming = change, jobs.compute(project, workflow, **arguments)
    if kept.coming:
        _wait_for(kept.coming, "Bringing this up to date…" if kept.last else "Working this out over all the frames…")
    return kept.last.result() if kept.last else None


@st.fragment(run_every=0.5)
def _wait_for(coming: Future[Any], text: str) -> None:
    if coming.done():
        st.rerun()
    st.html(f"<p class='lead' role='status'>{text}</p>")
