"""The saved views. Importing this module doesn't import FiftyOne."""

from dataclasses import dataclass


@dataclass(frozen=True)
class View:
    name: str
    description: str

    @property
    def slug(self) -> str:
        return self.name.lower().replace(" ", "-")


VIEWS = (
    View("Worst OKS", "Labelled frames, the lowest OKS first."),
    View("Occluded", "People with hidden joints, or behind somebody else."),
    View("Rotated", "People who are turned from the camera or tilted."),
)


def view_url(url: str, view: View) -> str:
    """The address of a saved view, from the address that `browsing` gives."""
    return f"{url}?view={view.slug}"
