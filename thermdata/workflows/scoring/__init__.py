"""Scoring models, finding failures and label errors, and choosing what to label next."""
