"""YOLO pose, as Ultralytics reads it: a text file per image, and a data.yaml."""
