"""The children that one real run breeds, in order."""

from dataclasses import replace

import numpy as np

from racegp.evaluation.fitting import make_rows
from racegp.search.methods import search
from racegp.search.population import member_model
from racegp.search.steady.loop import COUNTERS, advance, make_worker


def offspring(settings, task):
    """The trees that `std` evaluates after its founders, with these settings."""
    population = search("std", replace(settings, max_evaluations=0), task).population
    worker = make_worker(settings, make_rows(task.inputs, task.target), task.seed, 0)
    counters, children = np.zeros(COUNTERS, np.int64), []
    for arrived in range(settings.max_evaluations):
        advance(population, counters, worker, (0, settings.max_evaluations, arrived))
        children.append(member_model(worker.lanes.children, 0).tree)
    return children
