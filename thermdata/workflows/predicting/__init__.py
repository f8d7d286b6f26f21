"""Putting a model to use on any footage."""
