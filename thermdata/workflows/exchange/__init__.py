"""Labels into and out of the project."""
