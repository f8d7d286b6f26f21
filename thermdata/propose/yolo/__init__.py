"""Ultralytics' pose checkpoints as a `PoseModel`. Grid cells, strides and runtimes stay in this package."""
