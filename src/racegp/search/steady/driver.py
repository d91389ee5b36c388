"""Runs the steady-state loop in slices, in this process or on a pool."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np

from racegp.errors import RaceError
from racegp.evaluation.fitting import Rows, make_rows
from racegp.search.population import Allocate, Population, make_population
from racegp.search.steady.loop import ARRIVED, BRED, COUNTERS, FOUNDED, OVERSIZED, REPLACED, advance, make_worker
from racegp.search.steady.pool import Pool, SharedArrays
from racegp.search.steady.settings import SearchSettings
from racegp.search.task import Outcome, Pacer, Task, population_front
from racegp.simd import Integers
from racegp.trees.generation import distinct_trees, make_grammar
from racegp.trees.randomness import random_state

Limits = tuple[int, int, int]


def run(settings: SearchSettings, task: Task) -> Outcome:
    rows = make_rows(task.inputs, task.target, task.weights)
    shared = SharedArrays()
    population, counters = _found(settings, task, np.zeros if settings.workers == 1 else shared.allocate)
    work = partial(advance, population, counters, make_worker(settings, rows, task.seed, 0))
    work((0, 0, 0))  # loads the kernel before the clock starts, and before any fork
    if settings.workers == 1:
        interruption, worker_seconds = _evolve(work, population, counters, settings, task), 0.0
    else:
        with closing(Pool(partial(_join, shared, settings, rows, task.seed), settings.workers, task.cores)) as pool:
            interruption = _evolve(pool.run, population, counters, settings, task)
            pool.settle()
            worker_seconds = pool.cpu_seconds
    counts = {
        "evaluations": int(counters[FOUNDED] + counters[BRED]),
        "cases": int(counters[FOUNDED] + counters[BRED]) * rows.real,
        "replacements": int(counters[REPLACED]),
        "oversized": int(counters[OVERSIZED]),
    }
    front, chosen = population_front(population, task)
    return Outcome(front, chosen, counts, population, worker_seconds=worker_seconds, interruption=interruption)


def _found(settings: SearchSettings, task: Task, allocate: Allocate) -> tuple[Population, Integers]:
    population = make_population(settings.population, settings.max_nodes, allocate)
    grammar, rng = make_grammar(settings.operators, task.inputs.shape[1]), random_state(task.seed)
    trees = distinct_trees(grammar, rng, settings.population, settings.initial_size, settings.regression)
    for slot, tree in enumerate(trees):
        population.trees[slot, : len(tree)] = tree
    population.members["size"] = [len(tree) for tree in trees]
    return population, allocate((COUNTERS,), np.int64)


def _join(
    shared: SharedArrays, settings: SearchSettings, rows: Rows, seed: int, index: int
) -> Callable[[Limits], None]:
    *population, counters = shared.arrays()
    return partial(advance, Population(*population), counters, make_worker(settings, rows, seed, index))


def _evolve(
    work: Callable[[Limits], None], population: Population, counters: Integers, settings: SearchSettings, task: Task
) -> BaseException | None:
    """Run to the end of the budget or of the time, or return the exception from Ctrl-C or an alarm."""
    size, budget = settings.population, settings.max_evaluations
    pacer = Pacer(settings.max_time, task.on_progress)
    done = generation = 0
    try:
        # Steps are counted as one sequence: the founders' evaluations, then the children's arrivals.
        while done < size + budget and (done == 0 or pacer.time_spent < 1):
            generation_end = min((generation + 1) * size, size + budget)
            until = min(done + pacer.steps, generation_end if task.on_generation or done < size else size + budget)
            work((min(until, size), budget if until > size else 0, max(until - size, 0)))
            steps, done = until - done, int(counters[FOUNDED] + counters[ARRIVED])
            if task.on_generation and done == generation_end:
                task.on_generation(generation, population)
                generation += 1
            pacer.finish_slice(steps, done / (size + budget))
    except RaceError:
        raise
    except BaseException as interruption:
        return interruption
    return None
