"""What the labels and predictions say about each other: scores, effort, slices and splits."""
