"""Likely errors in accepted labels, from geometry, neighbouring frames and the latest proposals."""

from thermdata.curate.audit.findings import Finding, Kind
from thermdata.curate.audit.frames import REACH, audit_frames

__all__ = ["REACH", "Finding", "Kind", "audit_frames"]
