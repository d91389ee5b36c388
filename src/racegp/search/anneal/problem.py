"""A sample posed for the search, on one scale of the target."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from racegp.evaluation.fitting import Rows, make_rows
from racegp.evaluation.prediction import Predictor
from racegp.search.anneal.arena import Arena
from racegp.search.anneal.evidence import weigh_evidence
from racegp.search.anneal.ledger import Find
from racegp.search.anneal.line import Line, fit_line, relevance
from racegp.search.anneal.prices import make_prices, tempered
from racegp.search.anneal.sample import Sample
from racegp.search.anneal.settings import SearchSettings
from racegp.search.anneal.terrain import make_terrain
from racegp.search.task import Task
from racegp.simd import ROW_BLOCK, Floats

FIRST_RUNG = 512
_PILOT_ROWS = 4096  # enough to judge columns by


class Problem(NamedTuple):
    sample: Sample
    log_target: bool
    origin: float  # taken off the target, so that a large offset does not swamp it
    line: Line
    arena: Arena

    def residuals(self, find: Find) -> Floats:
        rows = self.arena.ladder[-1]
        return rows.target[: rows.real] - Predictor(self.arena.model(find))(self.sample.inputs)

    def reweighed(self, task: Task, residuals: Floats) -> Problem:
        evidence = weigh_evidence(self.sample, task, residuals)
        prices = self.arena.prices._replace(evidence=tempered(evidence.rows))
        return self._replace(arena=replace(self.arena, exposure=evidence.exposure, prices=prices))


def _ladder(sample: Sample, target: Floats, racing: bool) -> list[Rows]:
    rows = len(target)
    first = min(FIRST_RUNG, rows // 4)
    sizes = [first, int(math.sqrt(first * rows)), rows] if racing and first >= ROW_BLOCK else [rows]
    return [make_rows(sample.inputs[:size], target[:size], sample.prefix_weights(size)) for size in sizes]


def pose(settings: SearchSettings, task: Task, sample: Sample, log_target: bool) -> Problem:
    target = np.log(sample.target) if log_target else sample.target
    origin = float(np.median(target))
    target = target - origin
    pilot, varying = min(len(target), _PILOT_ROWS), sample.high > sample.low
    chances = relevance(sample.inputs[:pilot], target[:pilot]) * varying
    line = fit_line(sample.inputs[:pilot], target[:pilot], sample.prefix_weights(pilot), chances)
    evidence = weigh_evidence(sample, task, target - line.predict(sample.inputs))
    terrain = make_terrain(sample.inputs[:pilot], sample.low, sample.high, np.random.default_rng(task.seed))
    prices = make_prices(settings, int(varying.sum()), evidence.rows)
    ladder = _ladder(sample, target, bool(settings.racing))
    arena = Arena(ladder, evidence.exposure, prices, terrain, chances / chances.sum(), settings.operators)
    return Problem(sample, log_target, origin, line, arena)
