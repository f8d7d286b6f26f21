"""Footage into the project, and changes to its tone and splits."""
