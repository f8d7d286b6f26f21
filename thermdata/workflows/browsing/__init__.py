"""The project in FiftyOne."""
