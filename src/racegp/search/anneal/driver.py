# mypy: ignore-errors
# ruff: noqa
# fmt: off
"""The default search from end to end: explore with fresh chains, refine the best, agree on one model, and finish it."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from racegp.errors import RaceError
from racegp.evaluation.prediction import Predictor
from racegp.search.anneal.arena import Arena, Plan, Run, make_ladder, make_prices
from racegp.search.anneal.chain import Schedule
from racegp.search.anneal.consensus import imitation_arena, votes
from racegp.search.anneal.crew import Crew
from racegp.search.anneal.evidence import weigh_evidence
from racegp.search.anneal.finish import appraise, as_block, refit, restore_offsets, snap_inner_constants, table_blocks
from racegp.search.anneal.knobs import K
from racegp.search.anneal.laws import PEELS, is_usable, law_arena, peeled_arena, power_laws, simple_terms, strict, unpeel
from racegp.search.anneal.ledger import Find
from racegp.search.anneal.line import Line, fit_line, relevance
from racegp.search.anneal.sample import Sample, draw_sample
from racegp.search.anneal.settings import SearchSettings
from racegp.search.anneal.target import find_slips, spans_decades
from racegp.search.anneal.terrain import make_terrain
from racegp.search.task import Candidate, Outcome, Task, mean_candidate, pareto_front
from racegp.simd import Floats, Integers
from racegp.trees.nodes import Tree, variable

RACING_ROWS = 3000  # `racing="auto"` races on tables with more rows than this


class Problem(NamedTuple):
    """The sample on one scale of the target."""

    sample: Sample
    log_target: bool
    origin: float  # taken off the target, so that a large offset does not swamp it
    line: Line
    arena: Arena

    def residuals(self, find: Find) -> Floats:
        rows = self.arena.ladder[-1]
        return rows.target[: rows.real] - Predictor(self.arena.model(find))(self.sample.inputs)


def run(settings: SearchSettings, task: Task) -> Outcome:
    if settings.target_scale == "log" and task.target.min() <= 0:
        raise RaceError(f"A log scale needs a positive target, and this one goes down to {task.target.min():g}.")
    racing = len(task.target) > RACING_ROWS if settings.racing == "auto" else settings.racing
    settings = replace(settings, racing=racing)
    whole = draw_sample(task, max(2**13, min(int(K.get("rows", 2**15)), 2**23 // task.inputs.shape[1])) if racing else None)
    budget = settings.max_evaluations or int(K.budget * 150_000 * max(1, min(len(task.target) / 1000, 2.5)) * max(1, task.inputs.shape[1] / 100) ** 0.5)
    if len(whole.target) < 3 or np.ptp(whole.target) == 0 or not (whole.high > whole.low).any():
        return Outcome([mean_candidate(task)], 0, {"evaluations": 0, "cases": 0})
    with closing(Crew(settings, task)) as crew:
        problem, runs = _explore(crew, settings, task, whole, budget)
        if _best(runs).error >= K.get("lawerr", 5e-3):
            problem, runs = _refine(crew, settings, task, problem, runs, budget)
        if _best(runs).error < K.get("lawerr", 5e-3):
            left = max(settings.max_evaluations - crew.counts["evaluations"], 1) if settings.max_evaluations else 300_000 * K.get("lbudget", 1)
            arena, choice = _seek_law(crew, problem, runs, left)
        else:
            arena, choice = _agree(crew, task, problem, runs, budget)
    outliers = _rows_left_out(task, whole, problem.sample)
    front, chosen = _finish(task, problem, runs, arena, choice, outliers)
    return Outcome(front, chosen, crew.counts, outliers=outliers, interruption=crew.interruption)


def _pose(settings: SearchSettings, task: Task, sample: Sample, log_target: bool) -> Problem:
    target = np.log(sample.target) if log_target else sample.target
    origin = float(np.median(target))
    target = target - origin
    line = fit_line(sample.inputs, target, sample.prefix_weights(min(len(target), 4096)))
    evidence = weigh_evidence(sample, task, target - line.predict(sample.inputs))
    terrain = make_terrain(sample.inputs[:4096], sample.low, sample.high, np.random.default_rng(task.seed))
    prices = make_prices(settings, int((sample.high > sample.low).sum()), evidence.rows)
    chances = relevance(sample.inputs, target) * (sample.high > sample.low)
    ladder = make_ladder(sample, target, bool(settings.racing))
    arena = Arena(ladder, evidence.exposure, prices, terrain, chances / chances.sum(), settings.operators)
    return Problem(sample, log_target, origin, line, arena)


def _explore(crew: Crew, settings: SearchSettings, task: Task, sample: Sample, budget: int) -> tuple[Problem, list[Run]]:
    """Chains from nothing. Where the target's scale is in doubt, half of them try each."""
    sample = sample.without(find_slips(sample, sample.target))
    scales = [settings.target_scale == "log"]
    if settings.target_scale == "auto" and spans_decades(sample.target, task.target.min()):
        scales = [False, True]
    tried, chains = [], int(K.chains)
    for log_target in scales:
        problem = _pose(settings, task, sample, log_target)
        full, evaluations = problem.arena.prices.evidence, max(1, int(budget * K.get("explore", 0.65) / chains))
        styles = [(K.start, 0.9), (K.start, K.plain), (K.get("start2", 100), K.plain), (K.get("start3", 40), K.plain)]
        plans = [Plan(Schedule(evaluations, float(min(evidence, full)), K.hot, plain)) for evidence, plain in (styles * 9)[: chains // len(scales)]]
        tried.append((problem, crew.run([(problem.arena, plan) for plan in plans], 0.6 if len(scales) == 1 else 0.35)))
        if crew.interruption:
            return tried[0]
    return tried[-1] if len(tried) == 1 or _favours_logarithm(*tried) else tried[0]


def _best(runs: Sequence[Run]) -> Find:
    return min((run.best for run in runs), key=lambda find: find.score)


def _favours_logarithm(linear: tuple[Problem, list[Run]], logarithmic: tuple[Problem, list[Run]]) -> bool:
    """By likelihood, provided that the fit on the user's own scale stays nearly as good."""
    sample, (plain, logged) = linear[0].sample, (_best(runs) for _, runs in (linear, logarithmic))
    weights = sample.prefix_weights(len(sample.target))
    spread, log_spread = linear[0].arena.moments[1], logarithmic[0].arena.moments[1]
    typical = math.exp(np.average(np.log(sample.target), weights=weights))
    likelier = (logged.error + 1e-12) * (log_spread * typical) ** 2 < 0.5 * plain.error * spread**2
    misses = sample.target * -np.expm1(-logarithmic[0].residuals(logged))
    return likelier and np.average(misses**2, weights=weights) / spread**2 < 1.5 * plain.error + 0.02


def _pool(runs: Sequence[Run]) -> list[Tree]:
    return list({feature.tobytes(): feature for run in runs for feature in run.best.features}.values())


def _refine(crew: Crew, settings: SearchSettings, task: Task, problem: Problem, runs: list[Run], budget: int) -> tuple[Problem, list[Run]]:
    """Carry on from the better chains, knowing from the best one's residuals more about the rows."""
    if crew.stopped:
        return problem, runs
    runs = sorted(runs, key=lambda run: run.best.score)
    residuals = problem.residuals(runs[0].best)
    slips = find_slips(problem.sample, residuals) if runs[0].best.error > 0.01 else np.zeros(0, np.int64)
    changed = len(slips) > 0 or task.groups is not None or task.ordered
    if len(slips):
        problem = _pose(settings, task, problem.sample.without(slips), problem.log_target)
    if changed:
        evidence = weigh_evidence(problem.sample, task, np.delete(residuals, slips))
        problem = problem._replace(arena=problem.arena.reweighed(evidence))
    count, full = len(runs) if changed else int(K.get("again", 4)), problem.arena.prices.evidence
    close = [run for run in runs if changed or run.best.score < runs[0].best.score + K.get("close", 40)]
    schedule = Schedule(max(1, int(budget * K.get("refine", 0.25) / count)), full * K.get("doubt", 0.5), K.get("hot2", 2.0), K.plain)
    plans = [Plan(schedule, close[number % len(close)].best.features, _pool(runs) if number % 2 < K.get("offer", 1) else ()) for number in range(count)]
    return problem, crew.run([(problem.arena, plan) for plan in plans], 0.6) + ([] if changed else runs[min(count, len(close)) :])


def _agree(crew: Crew, task: Task, problem: Problem, runs: list[Run], budget: int) -> tuple[Arena, Find]:
    """The model to return, and the arena whose rows it is fitted to."""
    finds, best = [run.best for run in runs], _best(runs)
    if crew.stopped or len(problem.arena.ladder) > 1 or len(problem.sample.target) > RACING_ROWS or not best.features:
        return problem.arena, best
    shares = votes(finds, problem.line, problem.arena.prices.evidence)
    arena = imitation_arena(problem.arena, problem.sample, finds, problem.line, shares, np.random.default_rng(task.seed))
    schedule = Schedule(max(1, int(budget * K.get("agree", 0.04))), arena.prices.evidence, K.get("hot3", 1.0), K.plain)
    offers = [*map(variable, problem.line.columns), *_pool(runs)]
    return arena, _best(crew.run([(arena, Plan(schedule, start, offers)) for start in (best.features, ())], 0.9))


def _seek_law(crew: Crew, problem: Problem, runs: list[Run], budget: int) -> tuple[Arena, Find]:
    """A fit this close hints at an exact formula. Look for one with few constants."""
    best = _best(runs)
    if crew.stopped:
        return problem.arena, best
    arena = law_arena(problem.arena, problem.residuals(best), problem.origin)
    full, chains = arena.prices.evidence, int(K.get("lchains", 20))
    evaluations = max(1, int(budget * 0.8 / chains))
    seeds = power_laws(problem.sample, arena.operators) if not problem.log_target else []

    def hunt(number: int, offers: Sequence[Tree] = ()) -> Plan:
        return Plan(Schedule(evaluations, min(full, K.get("lstart", 4.0) * (1 + number % 3)), K.get("lhot", 3.0), K.get("lplain", 0.9)), (), offers)

    powers = list(PEELS) if problem.sample.target.min() > 0 and not problem.log_target else []
    peeled = [peeled_arena(arena, problem.origin, power) for power in powers]
    jobs = [(other, Plan(Schedule(evaluations, full, 1.0, 1.0), simple_terms(arena))) for other in peeled] + [(strict(arena) if number % 2 else arena, hunt(number, seeds * (number < 2))) for number in range(chains - len(powers))]
    hunts = crew.run(jobs, 0.7)
    if crew.interruption or len(hunts) < len(jobs):
        return problem.arena, best
    guesses = [unpeel(run.best, other, power) for run, other, power in zip(hunts, peeled, powers, strict=False) if run.best.features]
    hunts = sorted(hunts[len(powers) :], key=lambda run: run.best.score)
    starts = [best.features, *(run.best.features for run in hunts[:2]), *([guess] for guess in guesses if is_usable(guess, arena.operators))]
    schedule = Schedule(evaluations // 2 + 1, full * K.get("ldoubt", 0.3), K.get("lhot", 3.0), 0.7)
    return arena, _best(hunts + crew.run([(arena, Plan(schedule, start)) for start in starts], 0.9))


def _rows_left_out(task: Task, whole: Sample, kept: Sample) -> Integers:
    """The table's rows that equal one of the slips."""
    rows = [np.zeros(0, np.int64)]
    for origin in np.setdiff1d(whole.origins, kept.origins, assume_unique=True):
        alike = np.flatnonzero(task.target == task.target[origin])
        rows.append(alike[(task.inputs[alike] == task.inputs[origin]).all(axis=1)])
    return np.sort(np.concatenate(rows))


def _landmarks(runs: Sequence[Run], choice: Find) -> list[Find]:
    """The best find in each band of cost, where it is clearly more accurate than the cheaper ones."""
    bands: dict[int, Find] = {}
    for find in sorted((find for run in runs for find in run.finds), key=lambda find: find.score):
        bands.setdefault((find.level + 1) // 2, find)
    kept: list[Find] = []
    for band in sorted(bands):
        if not kept or (bands[band].error < 0.98 * kept[-1].error and kept[-1].error > 1e-12):
            kept.append(bands[band])
    return [find for find in kept if find is not choice]


def _finish(task: Task, problem: Problem, runs: list[Run], arena: Arena, choice: Find, outliers: Integers) -> tuple[list[Candidate], int]:
    imitated = arena is not problem.arena and len(arena.ladder) == 1
    finds = [snap_inner_constants(find, problem.arena) for find in _landmarks(runs, choice)]
    choice = snap_inner_constants(choice, arena)
    offsets, blocks = problem.sample.offsets, table_blocks(task, problem.log_target, outliers)
    models = refit([restore_offsets(find, offsets) for find in finds + [choice] * (not imitated)], blocks, problem.arena, problem.origin)
    if imitated:
        block = as_block(arena.ladder[-1])
        block = block._replace(inputs=block.inputs + offsets[:, None], target=block.target + problem.origin)
        models += refit([restore_offsets(choice, offsets)], iter([block]), arena, problem.origin)
    *others, chosen = (appraise(model, task, problem.log_target, outliers) for model in models)
    return pareto_front(others, chosen)
