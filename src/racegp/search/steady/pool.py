"""Worker processes that run the loop on one population in shared memory."""

import contextlib
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from racegp.errors import RaceError

# A forked worker starts with the kernels loaded. Elsewhere forking is unsafe or missing.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class SharedArrays:
    """Arrays in shared memory that has no name, so the system frees it when the last process ends, however it ends."""

    def __init__(self) -> None:
        self._blocks: list[tuple[Any, tuple[int, ...], Any]] = []

    def allocate(self, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        self._blocks.append((_CONTEXT.RawArray("b", math.prod(shape) * np.dtype(dtype).itemsize), shape, dtype))
        return self.arrays()[-1]

    def arrays(self) -> list[NDArray[Any]]:
        return [np.frombuffer(block, dtype).reshape(shape) for block, shape, dtype in self._blocks]


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _serve(prepare: Callable[[int], Callable[[Any], None]], index: int, core: int | None, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if core is not None:
        psutil.Process().cpu_affinity([core])
    work = prepare(index)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            work(pipe.recv())
            pipe.send(time.process_time())


class Pool:
    """Each worker calls `prepare(index)` once, and then the function that it returns for every order."""

    def __init__(self, prepare: Callable[[int], Callable[[Any], None]], workers: int, cores: Sequence[int]) -> None:
        self._processes: list[Any] = []
        self._pipes: list[Connection] = []
        self._busy: set[int] = set()
        self._seconds = [0.0] * workers
        for index in range(workers):
            ours, theirs = _CONTEXT.Pipe()
            core = cores[index % len(cores)] if cores else None
            process = _CONTEXT.Process(target=_serve, args=(prepare, index, core, theirs), daemon=True)
            process.start()
            theirs.close()
            self._processes.append(process)
            self._pipes.append(ours)

    @property
    def cpu_seconds(self) -> float:
        return sum(self._seconds)

    def run(self, order: Any) -> None:
        """Give every worker the order, and wait until all have carried it out."""
        for index, pipe in enumerate(self._pipes):
            with contextlib.suppress(ConnectionError):  # a dead worker is reported below
                pipe.send(order)
            self._busy.add(index)
        self.settle()

    def settle(self) -> None:
        """Wait for orders that are under way, so that no slot is left half written."""
        while self._busy:
            ready = wait([self._pipes[index] for index in self._busy])
            for index in [index for index in self._busy if self._pipes[index] in ready]:
                try:
                    self._seconds[index] = self._pipes[index].recv()
                except EOFError, ConnectionError:
                    raise self._failure(index) from None
                self._busy.remove(index)

    def _failure(self, index: int) -> RaceError:
        process = self._processes[index]
        process.join(1)
        code = process.exitcode or 0
        cause = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"ended with status {code}"
        return RaceError(f"APGP worker {index + 1} (process {process.pid}) {cause}, so the run was abandoned.")

    def close(self) -> None:
        # Killed rather than asked: a worker may be spinning on a lock that a dead one holds.
        for process, pipe in zip(self._processes, self._pipes, strict=True):
            process.kill()
            process.join()
            pipe.close()
