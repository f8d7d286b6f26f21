"""Which unlabelled frames would teach the model most. docs/selecting.md explains the choice."""
