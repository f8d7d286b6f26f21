"""YOLO pose, as Ultralytics reads it: a text file per image, and a data.yaml."""

from thermdata.formats.yolo.write import files, label_lines

__all__ = ["files", "label_lines"]
