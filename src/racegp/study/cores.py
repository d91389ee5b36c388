"""Gives a cell cores of its own.

A core is claimed by locking its folder in /sys. Every user's processes see those folders and need no permission to
lock them, and the system releases a lock when its process ends, however it ends.
"""

import fcntl
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

CPUS = Path("/sys/devices/system/cpu")
PATIENCE = 20.0  # seconds, after which a cell runs with no cores of its own
_POLL = 0.005
_PRIORITY_STEP = 5


class Placement(NamedTuple):
    cores: list[int]  # the cores that it is pinned to
    pinned: bool
    shared: bool  # it had fewer cores of its own than workers
    priority: int  # its nice value
    priority_raised: bool


def _try_lock(path: Path) -> int | None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def claim(allowed: Sequence[int], count: int, cpus: Path = CPUS, patience: float = PATIENCE) -> dict[int, int]:
    """Lock `count` of the allowed cores, or none if they do not come free in time. Return each one's descriptor."""
    held: dict[int, int] = {}
    deadline, turn = time.monotonic() + patience, None
    while True:
        for core in allowed:
            if len(held) < count and core not in held and (lock := _try_lock(cpus / f"cpu{core}")) is not None:
                held[core] = lock
        finished = len(held) == count or time.monotonic() >= deadline
        # One waiting cell at a time keeps what it has: two would block each other, and with none it would starve.
        if held and not finished and turn is None:
            turn = _try_lock(cpus)
        if len(held) < count and (finished or turn is None):
            while held:
                os.close(held.popitem()[1])
        if finished:
            if turn is not None:
                os.close(turn)
            return held
        time.sleep(_POLL)


def settle(workers: int, most: int) -> Placement:
    """Pin this process to a free core for each worker, but at most `most`, and raise its priority, if permitted."""
    process, cores = psutil.Process(), []
    with suppress(AttributeError, OSError, psutil.Error):  # macOS has no affinity
        allowed = process.cpu_affinity()
        # Left unpinned, a cell with no core of its own is moved by the system to whichever is free.
        if claimed := sorted(claim(allowed, min(workers, most, len(allowed)))):
            process.cpu_affinity(claimed)
            cores = claimed
    before = process.nice()
    if cores:  # without cores of its own it would only disturb the timings of cells that have them
        with suppress(OSError, psutil.Error):
            process.nice(max(before - _PRIORITY_STEP, -20))
    return Placement(cores, bool(cores), len(cores) < workers, process.nice(), process.nice() < before)
