"""Runs chains on threads, while the calling thread keeps the time limit, shows progress and listens for Ctrl-C."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np

from racegp.search.anneal.arena import Job, Run, run_chain
from racegp.search.anneal.settings import SearchSettings
from racegp.search.task import Pacer, Task
from racegp.trees.randomness import random_state

_POLL_SECONDS = 0.02


class Crew:
    """Chains get their random streams in order, so the results do not depend on the number of threads."""

    def __init__(self, settings: SearchSettings, task: Task) -> None:
        self._threads = ThreadPoolExecutor(settings.workers)
        self._pacer = Pacer(settings.max_time, task.on_progress)
        self._seed, self._streams, self._done = task.seed, 0, 0.0
        self.interruption: BaseException | None = None
        self.counts = {"evaluations": 0, "cases": 0}

    @property
    def stopped(self) -> bool:
        return self.interruption is not None or self._pacer.time_spent >= 1

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Leave the block on Ctrl-C, or on whatever an alarm's handler raises, and keep that for the caller."""
        try:
            yield
        except BaseException as interruption:
            self.interruption = self.interruption or interruption

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def run(self, jobs: Sequence[Job], share: float) -> list[Run]:
        """Run chains that are this share of the search still to do. If time runs out, only the first is sure to run."""
        start, self._done = self._done, self._done + share * (1 - self._done)
        hurry = np.zeros(1)
        futures = [
            self._threads.submit(run_chain, job, random_state(self._seed, self._streams + number), hurry)
            for number, job in enumerate(jobs, 1)
        ]
        self._streams += len(jobs)
        with self.interruptible():
            self._watch(futures, hurry, start, self._done)
        hurry[0] = 1.0
        runs = [future.result() for future in futures if future is futures[0] or not future.cancel()]
        self.counts["evaluations"] += sum(run.evaluations for run in runs)
        self.counts["cases"] += sum(run.cases for run in runs)
        return runs

    def _watch(self, futures: list[Future[Run]], hurry: np.ndarray, start: float, end: float) -> None:
        """These chains are the part of the search from `start` to `end`, and get that part of the time."""
        while hurry[0] < 1 and (pending := wait(futures, _POLL_SECONDS).not_done):
            # Hurrying starts late, so that a limit which is not reached changes nothing.
            hurry[0] = max(0.0, 2 * (self._pacer.time_spent - start) / (end - start) - 1)
            self._pacer.report(end - (end - start) * len(pending) / len(futures))
