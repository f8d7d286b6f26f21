"""The one exception that front ends show as a sentence rather than a traceback."""


class ThermdataError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""
