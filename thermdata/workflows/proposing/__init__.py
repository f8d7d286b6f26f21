"""A model's people in the frames, in bulk and on demand."""
