"""Runs, studies and whole rounds."""
