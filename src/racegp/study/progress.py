"""Says how far a running study has got, wherever its cells run."""

import sys
import threading
import time
from collections.abc import Sequence

from racegp.study.plan import CellId, Plan


def progress_line(total: int, due: int, left: int, seconds: float) -> str:
    """Of a study's `total` cells, `due` were missing `seconds` ago, and `left` still are."""
    line = f"{total - left:,} of {total:,} cells done ({(total - left) / total:.0%})"
    if left == due:
        return line
    minutes = round(seconds * left / (due - left) / 60)
    if minutes < 1:
        return f"{line}, under a minute left"
    return f"{line}, about {f'{minutes // 60} h ' if minutes >= 60 else ''}{minutes % 60} min left"


def follow(plan: Plan, missing: Sequence[CellId], stop: threading.Event, every: float = 10.0) -> None:
    """Print a line whenever more cells have finished, until all have or `stop` is set."""
    total = len(plan.seeds) * len(plan.problems) * len(plan.methods)
    left, due, started = list(missing), len(missing), time.monotonic()
    while left and not stop.wait(max(every, len(left) / 500)):  # looking at very many files is not free
        before, left = len(left), [cell for cell in left if not plan.cell_path(cell).exists()]
        if len(left) == due:
            started = time.monotonic()  # compiling and queueing say nothing about the pace
        elif 0 < len(left) < before:
            print(f"racegp: {progress_line(total, due, len(left), time.monotonic() - started)}", file=sys.stderr)
