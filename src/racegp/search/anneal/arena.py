# mypy: ignore-errors
# ruff: noqa
# fmt: off
"""A set of rows made ready for chains to run on, and the running of one chain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from racegp.evaluation.fitting import Rows, make_rows
from racegp.evaluation.prediction import Model
from racegp.search.anneal.chain import Heirlooms, Schedule, anneal
from racegp.search.anneal.evidence import Evidence
from racegp.search.anneal.features import FEATURE_NODES
from racegp.search.anneal.knobs import K
from racegp.search.anneal.ledger import Find, make_archive, make_ledger, read_archive
from racegp.search.anneal.moves import RUNGS, Judge, Prices
from racegp.search.anneal.proposals import make_proposer
from racegp.search.anneal.rung import LEAST_ERROR, make_bench, make_rung
from racegp.search.anneal.sample import Sample
from racegp.search.anneal.settings import SearchSettings
from racegp.search.anneal.terrain import Terrain, own_copy
from racegp.search.anneal.tuning import make_tuner
from racegp.simd import ROW_BLOCK, Floats
from racegp.trees.nodes import NODE, Tree, join_features
from racegp.trees.randomness import Random


class Plan(NamedTuple):
    schedule: Schedule
    start: Sequence[Tree] = ()
    offers: Sequence[Tree] = ()


class Run(NamedTuple):
    finds: list[Find]
    evaluations: int
    cases: int

    @property
    def best(self) -> Find:
        return min(self.finds, key=lambda find: find.score)


@dataclass(frozen=True)
class Arena:
    ladder: list[Rows]  # growing samples, or just one
    exposure: Floats
    prices: Prices
    terrain: Terrain
    relevance: Floats
    operators: Sequence[str]

    @property
    def moments(self) -> tuple[float, float]:
        """The target's mean and spread."""
        rows = self.ladder[-1]
        mean = rows.weights.shares @ rows.target
        return mean, math.sqrt(rows.weights.shares @ (rows.target - mean) ** 2)

    def model(self, find: Find) -> Model:
        mean, spread = self.moments
        slopes = find.terms["slope"] * spread
        return Model(join_features(find.features), np.append(mean - slopes @ find.terms["mean"], slopes))

    def reweighed(self, evidence: Evidence) -> "Arena":
        return replace(self, exposure=evidence.exposure, prices=self.prices._replace(evidence=tempered(evidence.rows)))

    def run(self, plan: Plan, rng: Random, hurry: Floats) -> Run:
        rungs = [make_rung(rows, self.exposure[: rows.real]) for rows in self.ladder]
        lowest, bench = RUNGS - len(rungs), make_bench(len(self.ladder[-1].target))
        ladder, terrain = (*rungs[:1] * lowest, *rungs), own_copy(self.terrain)
        judge = Judge(ladder, lowest, self.prices, bench, make_tuner(), terrain, np.zeros(ROW_BLOCK))
        proposer = make_proposer(self.operators, np.cumsum(self.relevance), rng, terrain, bench.stack)
        ledger, archive = make_ledger(len(self.relevance)), make_archive()
        anneal(ledger, archive, judge, proposer, (plan.schedule, _heirlooms(plan)), hurry, K.k)
        return Run(read_archive(archive), int(ledger.state[0]["evaluations"]), int(ledger.state[0]["cases"]))


def _heirlooms(plan: Plan) -> Heirlooms:
    features = [*plan.start, *plan.offers]
    trees = np.zeros((len(features), FEATURE_NODES), NODE)
    for row, feature in zip(trees, features, strict=True):
        row[: len(feature)] = feature
    return Heirlooms(trees, np.array([len(feature) for feature in features], np.int64), len(plan.start))


def tempered(rows: float) -> float:
    """On a large table every trifle is significant. Counting it as smaller keeps the formula short."""
    return float(rows if rows < K.cap else K.cap * (rows / K.cap) ** K.get("temper", 0.5))


def make_prices(settings: SearchSettings, columns: int, rows: float) -> Prices:
    # Naming one more input costs what it takes to pick it from those left, or the best of many useless ones would pay.
    used = np.arange(columns)
    naming = np.append(0.0, np.cumsum(2 * K.newvar * np.log(np.maximum(1, (columns - used) / (used + 1)))))
    time, size = (settings.penalty_weight * (settings.penalty == kind) * K.time for kind in ("time", "size"))
    return Prices(time, size, K.feature, K.constant, 1.0, naming, tempered(rows), LEAST_ERROR)


def make_ladder(sample: Sample, target: Floats, racing: bool) -> list[Rows]:
    rows = len(target)
    first = min(int(K.get("first", 512)), rows // 4)
    sizes = [first, int(math.sqrt(first * rows)), rows] if racing and first >= ROW_BLOCK else [rows]
    return [make_rows(sample.inputs[:size], target[:size], sample.prefix_weights(size)) for size in sizes]
