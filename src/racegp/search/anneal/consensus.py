"""Turns several chains' models into one formula.

On a small table chains end in different models that score alike, and their average predicts better than any one of
them. So the average is taken as the truth, on the rows and on points around them, and one more chain imitates it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from racegp.evaluation.prediction import Predictor
from racegp.search.anneal.arena import Arena, Job, Run, best_of, pooled_features
from racegp.search.anneal.crew import Crew
from racegp.search.anneal.ledger import Find, columns_in
from racegp.search.anneal.lessons import make_lessons
from racegp.search.anneal.problem import Problem
from racegp.search.task import Task
from racegp.simd import Floats
from racegp.trees.nodes import variable

# A model that scores this much worse has 1/e of the say. Rows are seldom as independent as the score takes them to be.
VOTING_TEMPERATURE, VOTING_PER_ROW = 15.0, 0.1
LINE_SAY, MOST_LINE_SHARE = 0.3, 0.7
# The average is free of noise, so its imitator may have terms that the table alone could not vouch for.
FIDELITY, MOST_FIDELITY = 160.0, 12.0


def _votes(finds: Sequence[Find], problem: Problem) -> Floats:
    """Each model's share in the average, and last the line's, which is larger the less the others gain per node."""
    scores, prices = np.array([find.score for find in finds]), problem.arena.prices
    shares = np.exp((scores.min() - scores) / (VOTING_TEMPERATURE + VOTING_PER_ROW * prices.evidence))
    shares /= shares.sum()
    ratio = min(1.0, (shares @ [find.error for find in finds] + prices.noise) / (problem.line.error + prices.noise))
    nodes = shares @ [sum(2 + 2 * len(feature) for feature in find.features) for find in finds]
    line_share = min(MOST_LINE_SHARE, LINE_SAY * ratio**2 * nodes / max(-prices.evidence * math.log(ratio), 1.0))
    return np.append(shares * (1 - line_share), line_share)


def _robust_average(opinions: Floats, shares: Floats, reach: float) -> Floats:
    """No opinion counts as further than `reach` from the median, so one that swings wildly does not carry the rest."""
    order = np.argsort(opinions, axis=0)
    middle = np.take_along_axis(order, (np.cumsum(shares[order], axis=0) >= 0.5).argmax(axis=0)[None], axis=0)
    median = np.take_along_axis(opinions, middle, axis=0)
    return shares @ np.clip(opinions, median - reach, median + reach)


def _verdict(problem: Problem, models: Sequence[Predictor], shares: Floats, error: float, points: Floats) -> Floats:
    """What the models together predict; NaN where one of them is undefined. `error` is their mean squared error."""
    opinions = np.array([*(model(points) for model in models), problem.line.predict(points)])
    defined = abs(opinions).max(axis=0) < 1e150
    opinions[:, ~defined] = 0.0
    average = _robust_average(opinions, shares, 2 * math.sqrt(error))
    # Where the models disagree by as much as the line errs, none of them knows, and the line is the better guess.
    discord = (
        shares[:-1] @ (opinions[:-1] - average) ** 2 / (problem.line.error * problem.arena.moments[1] ** 2 + error)
    )
    return np.where(defined, average + (opinions[-1] - average) * np.clip(discord - 0.25, 0.0, 1.0), math.nan)


def _imitation_arena(problem: Problem, finds: Sequence[Find], rng: np.random.Generator) -> Arena:
    arena, shares = problem.arena, _votes(finds, problem)
    error = float(shares @ [*(find.error for find in finds), problem.line.error]) * arena.moments[1] ** 2
    verdict = partial(_verdict, problem, [Predictor(arena.model(find)) for find in finds], shares, error)
    rows = make_lessons(problem, verdict, columns_in(finds), rng)
    imitation = replace(arena, ladder=[rows], exposure=np.zeros(rows.real))
    evidence = arena.prices.evidence * float(np.clip(FIDELITY / math.sqrt(arena.prices.evidence), 1, MOST_FIDELITY))
    noise = error / max(imitation.moments[1] ** 2, 1e-6 * error)
    return replace(imitation, prices=arena.prices._replace(evidence=evidence, noise=noise, robustness=0.0))


def agree(crew: Crew, task: Task, problem: Problem, runs: Sequence[Run], budget: int) -> tuple[Arena, Find]:
    """The model to return, and the arena whose rows it is fitted to."""
    best = best_of(runs)
    arena = _imitation_arena(problem, [run.best for run in runs], np.random.default_rng(task.seed))
    offers = [*map(variable, problem.line.columns), *pooled_features(runs)]
    job = Job(arena, int(0.4 * budget), arena.prices.evidence, 1.0, offers=offers)
    imitations = crew.run([job._replace(start=best.features), job], 0.9)
    return (problem.arena, best) if crew.stopped else (arena, best_of(imitations))
