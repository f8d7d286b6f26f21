"""A grid of runs on one snapshot, and the report on them. Only the workers import torch."""
