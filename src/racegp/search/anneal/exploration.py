"""The two stages that every search has: chains from nothing, then chains from the best of those."""

import math
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from racegp.search.anneal.arena import PLAINNESS, Job, Run, best_of, pooled_features
from racegp.search.anneal.crew import Crew
from racegp.search.anneal.problem import Problem, pose
from racegp.search.anneal.sample import Sample
from racegp.search.anneal.settings import SearchSettings
from racegp.search.anneal.target import find_slips, spans_decades
from racegp.search.task import Task

FRESH_CHAINS, CONTINUED_CHAINS = 12, 4
# Each fresh chain's first evidence and plainness. One that starts with little evidence must find the one term that
# explains most; one that starts with more can build on many weak ones.
STYLES = ((15.0, 0.9), (15.0, PLAINNESS), (100.0, PLAINNESS), (40.0, PLAINNESS))
FRESH_TEMPERATURE, CONTINUED_TEMPERATURE = 2.0, 1.5
_WORTH_CONTINUING = 40.0  # points of score behind the best

Attempt = tuple[Problem, list[Run]]


def explore(crew: Crew, settings: SearchSettings, task: Task, sample: Sample, budget: int) -> Attempt:
    """Where the target's scale is in doubt, half of the chains try each."""
    in_doubt = settings.target_scale == "auto" and spans_decades(sample.target, task.target.min())
    scales = [False, True] if in_doubt else [settings.target_scale == "log"]
    sample = sample.without(find_slips(sample, np.log(sample.target) if scales[-1] else sample.target))
    attempts = []
    for log_target in scales:
        problem = pose(settings, task, sample, log_target)
        arena = replace(problem.arena, ladder=problem.arena.ladder[:2])  # a first draft needs no top rung
        jobs = [
            Job(arena, budget // FRESH_CHAINS, evidence, FRESH_TEMPERATURE, plainness)
            for evidence, plainness in islice(cycle(STYLES), FRESH_CHAINS // len(scales))
        ]
        attempts.append((problem, crew.run(jobs, 0.35 if in_doubt else 0.6)))
        if crew.interruption:
            return attempts[0]
    return attempts[-1] if in_doubt and _favours_logarithm(*attempts) else attempts[0]


def _favours_logarithm(linear: Attempt, logarithmic: Attempt) -> bool:
    """By a clear lead in likelihood, provided that the fit on the user's own scale stays nearly as good."""
    (problem, runs), (log_problem, log_runs) = linear, logarithmic
    plain, logged, sample = best_of(runs), best_of(log_runs), problem.sample
    weights, variance = sample.prefix_weights(len(sample.target)), problem.arena.moments[1] ** 2
    typical = math.exp(np.average(np.log(sample.target), weights=weights))
    log_error = (logged.error + log_problem.arena.prices.noise) * (log_problem.arena.moments[1] * typical) ** 2
    misses = sample.target * np.expm1(-log_problem.residuals(logged))
    own_scale_error = np.average(misses**2, weights=weights) / variance
    return bool(log_error < 0.5 * plain.error * variance and own_scale_error < 1.5 * plain.error + 0.02)


def refine(crew: Crew, settings: SearchSettings, task: Task, problem: Problem, runs: list[Run], budget: int) -> Attempt:
    """Carry on from the better chains. The best one's residuals show more of slips, batches and drift than a line's."""
    runs = sorted(runs, key=lambda run: run.best.score)
    residuals = problem.residuals(runs[0].best)
    slips = find_slips(problem.sample, residuals)
    revised = len(slips) > 0 or task.groups is not None or task.ordered
    if len(slips):
        problem = pose(settings, task, problem.sample.without(slips), problem.log_target)
    if revised:  # which chains are the better ones may have changed
        problem, continued = problem.reweighed(task, np.delete(residuals, slips)), runs
    else:
        continued = [run for run in runs[:CONTINUED_CHAINS] if run.best.score < runs[0].best.score + _WORTH_CONTINUING]
    count, arena, pool = max(len(continued), CONTINUED_CHAINS), problem.arena, pooled_features(runs)
    blank = Job(arena, budget // count, arena.prices.evidence / 2, CONTINUED_TEMPERATURE)
    jobs = [
        blank._replace(start=run.best.features, offers=() if number % 2 else pool)
        for number, run in enumerate(islice(cycle(continued), count))
    ]
    new_runs = crew.run(jobs, 0.6)
    if revised or len(arena.ladder) > 2:  # the earlier scores do not compare with these
        return problem, runs if crew.stopped else new_runs
    return problem, new_runs + (runs if crew.stopped else runs[len(continued) :])
