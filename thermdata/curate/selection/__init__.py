"""Which unlabelled frames would teach the model most. docs/selecting.md explains the choice."""

from thermdata.curate.selection.picker import Pick, Picker

__all__ = ["Pick", "Picker"]
