"""Workflows that the app runs in other processes."""
