"""CVAT's XML 1.1, for images and for video."""

from thermdata.formats.cvat.write import files

__all__ = ["files"]
