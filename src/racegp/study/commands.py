"""What the commands that rules call have in common."""

import sys
from collections.abc import Callable

from racegp.errors import RaceError


def exit_status(command: Callable[..., None]) -> int:
    """Call a function with the command line's arguments, and print a failure with no traceback."""
    try:
        command(*sys.argv[1:])
    except RaceError as error:
        print(f"racegp: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
