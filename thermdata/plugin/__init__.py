"""The FiftyOne plugin. The App loads this folder as fiftyone.yml describes it."""
