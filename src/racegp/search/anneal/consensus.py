"""Turns several chains' models into one formula.

On a small table chains end in different models that score alike, and their average predicts better than any one of
them. So the average is taken as the truth, on the rows and on points between them, and one more chain imitates it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from racegp.evaluation.fitting import make_rows
from racegp.evaluation.prediction import Predictor
from racegp.search.anneal.arena import Arena, Job, Run, best_of, pooled_features
from racegp.search.anneal.crew import Crew
from racegp.search.anneal.ledger import Find
from racegp.search.anneal.problem import Problem
from racegp.search.anneal.sample import Sample
from racegp.search.anneal.terrain import two_valued
from racegp.search.task import Task
from racegp.simd import Floats
from racegp.trees.nodes import variable

# A model that scores this much worse has 1/e of the say. Rows are seldom as independent as the score takes them to be.
VOTING_TEMPERATURE, VOTING_PER_ROW = 15.0, 0.1
LINE_SAY, MOST_LINE_SHARE = 0.3, 0.7
FEWEST_POINTS = 512
PULL, JITTER = 0.5, 0.2  # of a point: towards another row, and at random in spreads
# The average is free of noise, so its imitator may have terms that the table alone could not vouch for.
FIDELITY = 100.0


def _votes(finds: Sequence[Find], problem: Problem) -> Floats:
    """Each model's share in the average, and last the line's, which is larger the less the others gain per node."""
    scores, prices = np.array([find.score for find in finds]), problem.arena.prices
    shares = np.exp((scores.min() - scores) / (VOTING_TEMPERATURE + VOTING_PER_ROW * prices.evidence))
    shares /= shares.sum()
    ratio = min(1.0, (shares @ [find.error for find in finds] + prices.noise) / (problem.line.error + prices.noise))
    nodes = shares @ [sum(2 + 2 * len(feature) for feature in find.features) for find in finds]
    line_share = min(MOST_LINE_SHARE, LINE_SAY * ratio**2 * nodes / max(-prices.evidence * math.log(ratio), 1.0))
    return np.append(shares * (1 - line_share), line_share)


def _points_between(sample: Sample, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The rows and moved copies of them, with their weights."""
    inputs, rows = sample.inputs, len(sample.inputs)
    own = np.arange(max(FEWEST_POINTS - rows, rows // 2)) % rows
    steps = PULL * rng.random((len(own), 1)) * (inputs[rng.integers(rows, size=len(own))] - inputs[own])
    steps += JITTER * rng.normal(size=steps.shape) * inputs.std(axis=0)
    steps[:, two_valued(inputs, sample.low, sample.high)] = 0.0
    moved = np.clip(inputs[own] + steps, sample.low, sample.high)
    return np.concatenate([inputs, moved]), np.append(sample.weights, sample.weights[own])


def _robust_average(opinions: Floats, shares: Floats, reach: float) -> Floats:
    """No opinion counts as further than `reach` from the median, so one that swings wildly does not carry the rest."""
    order = np.argsort(opinions, axis=0)
    middle = np.take_along_axis(order, (np.cumsum(shares[order], axis=0) >= 0.5).argmax(axis=0)[None], axis=0)
    median = np.take_along_axis(opinions, middle, axis=0)
    return shares @ np.clip(opinions, median - reach, median + reach)


def _imitation_arena(problem: Problem, finds: Sequence[Find], rng: np.random.Generator) -> Arena:
    arena, shares, (points, weights) = problem.arena, _votes(finds, problem), _points_between(problem.sample, rng)
    opinions = np.array([*(Predictor(arena.model(find))(points) for find in finds), problem.line.predict(points)])
    error = float(shares @ [*(find.error for find in finds), problem.line.error]) * arena.moments[1] ** 2
    truth = _robust_average(opinions, shares, 2 * math.sqrt(error))
    # Where the models disagree by more than the line errs, none of them knows, and the line is the better guess.
    discord = shares[:-1] @ (opinions[:-1] - truth) ** 2 / (problem.line.error * arena.moments[1] ** 2 + error)
    truth += (opinions[-1] - truth) * np.clip(discord - 0.25, 0.0, 1.0)
    imitation = replace(arena, ladder=[make_rows(points, truth, weights)], exposure=np.zeros(len(truth)))
    evidence = max(arena.prices.evidence, FIDELITY * math.sqrt(arena.prices.evidence))
    noise = error / max(imitation.moments[1] ** 2, 1e-6 * error)
    return replace(imitation, prices=arena.prices._replace(evidence=evidence, noise=noise))


def agree(crew: Crew, task: Task, problem: Problem, runs: Sequence[Run], budget: int) -> tuple[Arena, Find]:
    """The model to return, and the arena whose rows it is fitted to."""
    best = best_of(runs)
    arena = _imitation_arena(problem, [run.best for run in runs], np.random.default_rng(task.seed))
    offers = [*map(variable, problem.line.columns), *pooled_features(runs)]
    job = Job(arena, int(0.4 * budget), arena.prices.evidence, 1.0, offers=offers)
    imitations = crew.run([job._replace(start=best.features), job], 0.9)
    return (problem.arena, best) if crew.stopped else (arena, best_of(imitations))
