"""What every search is given, and what it returns."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from racegp.evaluation.prediction import Model, prediction_cost
from racegp.search.population import Population, member_model
from racegp.simd import Floats, Integers
from racegp.trees.nodes import join_features

SLICE_SECONDS = 0.1  # how long a kernel runs before Python looks at the time, the progress bar and Ctrl-C


@dataclass(frozen=True)
class Task:
    """Training rows, all finite float64, and how the caller wants to follow the search."""

    inputs: Floats  # (rows, columns)
    target: Floats
    seed: int
    weights: Floats | None = None  # all positive
    groups: Integers | None = None  # rows of one group are not independent
    ordered: bool = False  # rows are in time order
    cores: Sequence[int] = ()  # pin the i-th worker process to the i-th of these
    on_progress: Callable[[float], None] | None = None  # the share done so far
    on_generation: Callable[[int, Population], None] | None = None  # from 0, while the search is paused


class Candidate(NamedTuple):
    model: Model
    rmse: float  # weighted, on the training rows, in the target's units

    @property
    def cost(self) -> float:
        """What one prediction costs, in additions."""
        return prediction_cost(self.model)


@dataclass
class Outcome:
    front: list[Candidate]  # from the cheapest to the most accurate
    chosen: int  # which of them the search returns
    counts: dict[str, int]  # always has "evaluations"
    population: Population | None = None
    outliers: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # rows whose target was not believed
    records: dict[str, Any] = field(default_factory=dict)  # further arrays for a study's cell to keep
    worker_seconds: float = 0.0  # CPU time spent in other processes
    interruption: BaseException | None = None  # what stopped the search early, for the caller to raise or not

    @property
    def best(self) -> Candidate:
        return self.front[self.chosen]


def pareto_front(candidates: Sequence[Candidate], chosen: Candidate) -> tuple[list[Candidate], int]:
    """Those that are more accurate than every cheaper one, cheapest first, and the place of `chosen`.

    Any that would push `chosen` off the front are left out: the search judged them by more than training error.
    """
    front: list[Candidate] = []
    for candidate in sorted([chosen, *candidates], key=lambda candidate: (candidate.cost, candidate.rmse)):
        rivals_chosen = candidate.cost <= chosen.cost and candidate.rmse <= chosen.rmse
        if candidate is chosen or not (rivals_chosen or (front and candidate.rmse >= front[-1].rmse)):
            front.append(candidate)
    return front, next(place for place, candidate in enumerate(front) if candidate is chosen)


def mean_candidate(task: Task) -> Candidate:
    """The model with no features."""
    mean = task.target[0] + np.average(task.target - task.target[0], weights=task.weights)
    error = np.sqrt(np.average((task.target - mean) ** 2, weights=task.weights))
    return Candidate(Model(join_features([]), np.array([mean])), float(error))


def population_front(population: Population, task: Task) -> tuple[list[Candidate], int]:
    """A population's front, with the member of least loss chosen; the mean stands in if none is finite."""
    members = population.members
    slots = np.lexsort((members["size"], members["loss"]))
    finite = slots[np.isfinite(members["loss"][slots])]
    candidates = [Candidate(member_model(population, slot), float(members[slot]["error"])) for slot in finite]
    candidates.append(mean_candidate(task))
    return pareto_front(candidates[1:], candidates[0])


class Pacer:
    """Sizes the slices of a compiled loop to about SLICE_SECONDS, and keeps the time limit."""

    def __init__(self, max_time: float | None, on_progress: Callable[[float], None] | None) -> None:
        self._started = self._last = time.perf_counter()
        self._max_time, self._on_progress = max_time, on_progress
        self.steps = 1

    @property
    def time_spent(self) -> float:
        """The share of the time limit that has gone."""
        return (time.perf_counter() - self._started) / self._max_time if self._max_time else 0.0

    def finish_slice(self, steps: int, share_done: float) -> None:
        now = time.perf_counter()
        self.steps = max(1, min(8 * self.steps, int(steps * SLICE_SECONDS / max(now - self._last, 1e-6))))
        self._last = now
        self.report(share_done)

    def report(self, share_done: float) -> None:
        if self._on_progress:
            self._on_progress(min(1.0, max(share_done, self.time_spent)))
