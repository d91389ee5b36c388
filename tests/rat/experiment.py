"""The paper's experiment, made small."""

import numpy as np

from racegp.search.methods import resolve, search
from racegp.search.task import Task

PAPER = {"population": 100, "max_evaluations": 1000, "regression": False, "error": "absolute", "gamma": 0.001}
PAPER |= {"relative_gamma": False, "strata": 1, "clip_spikes": False}
MLRGP = {"population": 40, "max_evaluations": 240}


def gudermannian(rows, seed=0, **more):
    x = np.sort(np.random.default_rng(seed).uniform(-1.4, 1.4, rows))  # sorted rows must not mislead a race
    return Task(x[:, None], np.log(1 / np.cos(x) + np.tan(x)), seed, **more)


def watched(rows, seed=0, **more):
    return gudermannian(rows, seed, on_generation=lambda generation, population: None, **more)


def run(task, base=PAPER, **options):
    outcome = search("rat", resolve("rat", base | options), task)
    if outcome.interruption:
        raise outcome.interruption
    return outcome
