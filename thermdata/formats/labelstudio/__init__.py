"""Label Studio's JSON: a list of tasks, with places in percent."""

from thermdata.formats.labelstudio.write import files

__all__ = ["files"]
