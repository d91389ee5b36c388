"""A set of rows made ready for chains to run on, and the running of one chain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from racegp.evaluation.fitting import Rows
from racegp.evaluation.prediction import Model
from racegp.search.anneal.chain import Heirlooms, Schedule, anneal
from racegp.search.anneal.features import FEATURE_NODES
from racegp.search.anneal.ledger import Find, make_archive, make_ledger, read_archive
from racegp.search.anneal.moves import RUNGS, Judge
from racegp.search.anneal.prices import Prices
from racegp.search.anneal.proposals import make_proposer
from racegp.search.anneal.rung import make_bench, make_rung
from racegp.search.anneal.terrain import Terrain, own_copy
from racegp.search.anneal.tuning import make_tuner
from racegp.simd import ROW_BLOCK, Floats
from racegp.trees.nodes import NODE, Tree, join_features
from racegp.trees.randomness import Random

PLAINNESS = 0.3


@dataclass(frozen=True)
class Arena:
    ladder: list[Rows]  # growing samples, or just one
    exposure: Floats
    prices: Prices
    terrain: Terrain
    relevance: Floats  # the chance of proposing each column
    operators: Sequence[str]

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The target's mean and spread."""
        target, shares = self.ladder[-1].target, self.ladder[-1].weights.shares
        mean = float(np.sum(shares * target))
        return mean, math.sqrt(np.sum(shares * (target - mean) ** 2))

    def model(self, find: Find) -> Model:
        mean, spread = self.moments
        slopes = find.terms["slope"] * spread
        return Model(join_features(find.features), np.append(mean - slopes @ find.terms["mean"], slopes))


class Job(NamedTuple):
    """One chain to be run."""

    arena: Arena
    evaluations: int
    first_evidence: float
    first_temperature: float
    plainness: float = PLAINNESS
    start: Sequence[Tree] = ()  # the first model's features
    offers: Sequence[Tree] = ()  # the first proposals


class Run(NamedTuple):
    finds: list[Find]
    evaluations: int
    cases: int

    @property
    def best(self) -> Find:
        return min(self.finds, key=lambda find: find.score)


def best_of(runs: Sequence[Run]) -> Find:
    return min((run.best for run in runs), key=lambda find: find.score)


def pooled_features(runs: Sequence[Run]) -> list[Tree]:
    return list({feature.tobytes(): feature for run in runs for feature in run.best.features}.values())


def _heirlooms(job: Job) -> Heirlooms:
    features = [*job.start, *job.offers]
    trees = np.zeros((len(features), FEATURE_NODES), NODE)
    for row, feature in zip(trees, features, strict=True):
        row[: len(feature)] = feature
    return Heirlooms(trees, np.array([len(feature) for feature in features], np.int64), len(job.start))


def run_chain(job: Job, rng: Random, hurry: Floats) -> Run:
    arena = job.arena
    rungs = [make_rung(rows, arena.exposure[: rows.real]) for rows in arena.ladder]
    bench, terrain = make_bench(len(arena.ladder[-1].target)), own_copy(arena.terrain)
    ladder = (rungs[0], rungs[max(len(rungs) - 2, 0)], rungs[-1])
    judge = Judge(ladder, RUNGS - len(rungs), arena.prices, bench, make_tuner(), terrain, np.zeros(ROW_BLOCK))
    proposer = make_proposer(arena.operators, np.cumsum(arena.relevance), rng, terrain, bench.stack)
    first_evidence = float(min(job.first_evidence, arena.prices.evidence))
    schedule = Schedule(max(1, job.evaluations), first_evidence, job.first_temperature, job.plainness)
    ledger, archive = make_ledger(len(arena.relevance)), make_archive()
    anneal(ledger, archive, judge, proposer, schedule, _heirlooms(job), hurry)
    return Run(read_archive(archive), int(ledger.state[0]["evaluations"]), int(ledger.state[0]["cases"]))
