"""COCO keypoints: a JSON file for each split."""

from thermdata.formats.coco.write import files

__all__ = ["files"]
