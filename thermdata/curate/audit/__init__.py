"""Likely errors in accepted labels, from geometry, neighbouring frames and the latest proposals."""

from thermdata.curate.audit.evidence import REACH
from thermdata.curate.audit.findings import Finding, Kind
from thermdata.curate.audit.frames import audit_frames
