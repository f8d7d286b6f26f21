"""The one exception that front ends show as a sentence, and remedies worded for the front end that shows them."""

import os

_FRONT_END = "THERMDATA_FRONT_END"


class ThermdataError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


def remedy(*, command: str, app: str) -> str:
    """The advice in an error or a note: flags and commands for a terminal or a script, and controls for the app.

    Call it when the message is made, not on import, when the front end isn't known yet.
    """
    return app if os.environ.get(_FRONT_END) == "app" else command


def word_for_app() -> None:
    """Have `remedy` name the app's controls, in this process and in the jobs and workers that it starts."""
    os.environ[_FRONT_END] = "app"
