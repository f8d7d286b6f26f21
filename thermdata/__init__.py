"""Thermal video in; a 17-keypoint pose data set and a better model out. docs/api.md describes these names."""

import lazy_loader

# __init__.pyi lists the names. Each is imported on first use, so that `thermdata --help` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
