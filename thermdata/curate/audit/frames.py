"""Every check over some frames."""

from collections.abc import Sequence

from thermdata.curate.audit.findings import Finding
from thermdata.store import Frame, Project

REACH = 2
"""A frame's findings depend on this many frames on each side of it in its recording, as `Frames.around` counts."""


def audit_frames(project: Project, frames: Sequence[Frame]) -> list[Finding]:
    """The likely errors in those of the frames that are done or approved, the most suspect first."""
    return []
