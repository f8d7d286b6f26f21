"""The project's labelling model, which learns from the footage and the labels, only to save corrections."""
