"""What the commands say: results on standard output, and notices on standard error."""

import re
import sys
from collections.abc import Iterable

MAX_NOTICES = 40

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text in which nothing from a user's table can act on the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def tell_notices(notices: Iterable[str]) -> None:
    notices = list(notices)
    for notice in notices[:MAX_NOTICES]:
        tell(f"  - {notice}")
    if len(notices) > MAX_NOTICES:
        tell(f"  - ... and {len(notices) - MAX_NOTICES:,} more notices.")
