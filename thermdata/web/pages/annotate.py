"""The editor's page."""


def show() -> None:
    """Mount the editor."""
