"""The one exception whose message is meant for users."""


class RaceError(ValueError):
    """Bad input or a failed run. The command line prints the message with no traceback."""
