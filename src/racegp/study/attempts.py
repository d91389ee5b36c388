"""A cell's log exists from when it starts until it has ended well, and is locked while it runs."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from racegp.errors import RaceError
from racegp.study.plan import CellId, Plan

_KILLED = "It was killed before it finished."


class Absent(NamedTuple):
    """A cell of the study that has no result."""

    cell: CellId
    state: Literal["missing", "running", "failed"]
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.cell}: {self.state}. {self.reason}".rstrip()


@contextmanager
def attempt(log: Path) -> Iterator[None]:
    """Leave the reason in the log's first line if the block fails, and raise it as a RaceError."""
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        file = log.open("wb", buffering=0)
    except OSError as error:
        raise RaceError(f"Cannot write {log}: {error.strerror}.") from error
    with file:
        with suppress(OSError):  # some cluster file systems have no locks
            fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        except Exception as error:
            import traceback

            ours = isinstance(error, RaceError)
            reason = " ".join((str(error) if ours else f"{type(error).__name__}: {error}").split())
            with suppress(OSError):  # the disk may be full
                file.write(f"{reason}\n\n{traceback.format_exc()}".encode(errors="replace"))
            raise RaceError(reason if ours else f"{reason} (see {log})") from error
        log.unlink(missing_ok=True)


def explain(plan: Plan, cell: CellId) -> Absent:
    """Why a cell has no file."""
    try:
        file = plan.log_path(cell).open(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return _explain_unstarted(plan, cell)
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return Absent(cell, "running")
        except OSError:
            pass
        return Absent(cell, "failed", file.readline().strip() or _KILLED)


def _explain_unstarted(plan: Plan, cell: CellId) -> Absent:
    with suppress(FileNotFoundError, IndexError):
        last = plan.data_log_path(cell.problem).read_text("utf-8", "replace").splitlines()[-1]
        if not plan.data_path(cell.problem).exists() and last.startswith("racegp: Problem"):
            return Absent(cell, "failed", last.removeprefix("racegp: "))
    return Absent(cell, "missing")


def listed(absent: list[Absent], most: int = 20) -> str:
    """One line each, failures first."""
    lines = [f"  {item}" for item in sorted(absent, key=lambda item: item.state != "failed")[:most]]
    return "\n".join(lines + [f"  and {len(absent) - most} more"] * (len(absent) > most))
