"""Errors, progress, files and the wording of figures, for every layer."""
