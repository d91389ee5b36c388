# mypy: ignore-errors
# ruff: noqa
# fmt: off
"""Decides on one move: screen a candidate, tune it, race it up the ladder of samples, and score it exactly.

A model's score is `evidence * log(leave-one-out error) + charges`, and lower is better.
"""

import math
from typing import NamedTuple

from racegp.evaluation.columns import dot
from racegp.jit import inline, kernel
from racegp.search.anneal.features import FEATURE_CONSTANTS, find_constants, normalise
from racegp.search.anneal.ledger import Archive, Ledger, columns_after, feature_in, free_slot, list_trial, make_move, remember
from racegp.search.anneal.rung import (
    LEAST_ERROR,
    MAX_FEATURES,
    RESIDUAL,
    TRIAL_RESIDUAL,
    Bench,
    Rung,
    adopt,
    find_residuals,
    leave_one_out_error,
    place_feature,
    regress,
    screen,
)
from racegp.search.anneal.terrain import Terrain, wildness
from racegp.search.anneal.tuning import Goal, Tuner, tune
from racegp.search.racing import brace_settled, from_sums
from racegp.simd import LANES, Floats, fma, lane_sum, load, splat
from racegp.trees.nodes import operator_cost
from racegp.trees.operators import VARIABLE

RUNGS = 3
TOP = RUNGS - 1


class Prices(NamedTuple):
    time: float  # per addition's worth of evaluation time
    size: float  # per node
    feature: float
    constant: float  # per constant inside a feature
    caution: float  # the power to which wildness is raised
    columns: Floats  # for using this many inputs
    evidence: float  # the rows that the table is worth
    noise: float  # error that no model can remove, as a share of the target's variance


class Judge(NamedTuple):
    ladder: tuple[Rung, Rung, Rung]  # growing samples
    lowest: int  # the rung at which candidates start
    prices: Prices
    bench: Bench
    tuner: Tuner
    terrain: Terrain
    errors: Floats  # scratch


@inline
def _score_change(ledger: Ledger, prices: Prices, before: float, after: float) -> float:
    return ledger.state[0]["evidence"] * math.log((max(after, 0.0) + prices.noise) / (before + prices.noise))


@kernel
def _charge_candidate(ledger: Ledger, judge: Judge, k) -> int:
    """Put the candidate in normal form and price it. Return how many constants it has."""
    slot = free_slot(ledger)
    tree, facts = feature_in(ledger, slot), ledger.facts[slot]
    normalise(tree)
    constants, leaves = find_constants(tree, judge.tuner.places), 0
    for at in range(len(tree)):
        leaves += tree[at]["op"] == VARIABLE
    facts["cost"], facts["wildness"] = 2 + operator_cost(tree) + constants, 1.0
    facts["charge"] = judge.prices.time * facts["cost"] + judge.prices.size * (2 + len(tree) + constants)
    facts["charge"] += judge.prices.feature + judge.prices.constant * constants + k.leaf * (leaves - 1) + k.x1 * (len(tree) - leaves)
    ledger.ridges[slot] = ledger.state[0]["ridge"]
    return constants


@inline
def _charge_change(ledger: Ledger, prices: Prices, leaving: int, adding: bool) -> float:
    state = ledger.state[0]
    change = prices.columns[columns_after(ledger, leaving, adding)] - prices.columns[state["columns"]]
    if leaving < state["terms"]:
        change -= ledger.facts[ledger.slots[leaving + 1]]["charge"]
    return change + (ledger.facts[free_slot(ledger)]["charge"] if adding else 0.0)


@kernel
def _best_move(ledger: Ledger, rung: Rung, prices: Prices, bench: Bench, errors: Floats) -> tuple[int, float]:
    """The term that the candidate had best replace, or one past the last to add it, and the likely change of score."""
    state, error = ledger.state[0], rung.fit[0]["error"]
    terms = state["terms"]
    screen(rung, ledger.slots[1 : terms + 1], free_slot(ledger), state["ridge"], bench, errors)
    leaving, best = terms, 0.0 if terms < MAX_FEATURES else math.inf
    slope = state["evidence"] / (max(errors[terms], 0.0) + prices.noise)
    for term in range(terms):
        change = slope * (errors[term] - errors[terms]) - ledger.facts[ledger.slots[term + 1]]["charge"]
        if change < best:
            leaving, best = term, change
    return leaving, _score_change(ledger, prices, error, errors[leaving]) + _charge_change(ledger, prices, leaving, True)


@kernel
def _loses_race(ledger: Ledger, rung: Rung, bench: Bench, leaving: int, allowance: float, k) -> bool:
    """Whether these rows settle that the move's score would not come within `allowance` of the incumbent's."""
    slots = ledger.trial[1 : list_trial(ledger, leaving, True) + 1]
    if regress(rung, slots, ledger.ridges, bench.solver) == math.inf:
        return True
    find_residuals(rung, slots, bench.solver)
    total, squares, rows = splat(0.0), splat(0.0), rung.rows.real
    for row in range(0, len(rung.rows.target), LANES):
        new, old = load(rung.columns[TRIAL_RESIDUAL], row), load(rung.columns[RESIDUAL], row)
        difference = (new * new - old * old) * rows
        total, squares = total + difference, fma(difference, difference, squares)
    error = dot(rung.columns[RESIDUAL], rung.columns[RESIDUAL]) + LEAST_ERROR
    gamma = error * (k.tol - math.expm1(allowance / ledger.state[0]["evidence"]))
    return brace_settled(from_sums(rows, lane_sum(total), lane_sum(squares)), gamma, k.z)


@kernel
def try_move(ledger: Ledger, archive: Archive, judge: Judge, leaving: int, adding: bool, threshold: float, k) -> bool:
    """Refit on the top rung, and make the move if it raises the score by less than `threshold`."""
    state, top, bench = ledger.state[0], judge.ladder[TOP], judge.bench
    slots = ledger.trial[1 : list_trial(ledger, leaving, adding) + 1]
    for term in range(len(slots)):
        ledger.ridges[slots[term]] = state["ridge"] * ledger.facts[slots[term]]["wildness"]
    fitted = regress(top, slots, ledger.ridges, bench.solver)
    if fitted == math.inf:
        return False
    charges = judge.prices.columns[columns_after(ledger, leaving, adding)]
    for term in range(len(slots)):
        facts = ledger.facts[slots[term]]
        charges += facts["charge"] + k.prior * 4 * math.log(1 + bench.solver.solution[term] ** 2 * facts["wildness"] / (4 * k.tau))
    find_residuals(top, slots, bench.solver)
    error = leave_one_out_error(top, slots, bench)
    if not _score_change(ledger, judge.prices, state["error"], error) + charges - state["charges"] < threshold:
        return False
    adopt(top, len(slots), fitted, bench)
    for level in range(judge.lowest, TOP):
        rung = judge.ladder[level]
        if adding:
            place_feature(rung, feature_in(ledger, free_slot(ledger)), free_slot(ledger), ledger.trial[: len(slots)], bench.stack)
        fitted = regress(rung, slots, ledger.ridges, bench.solver)
        find_residuals(rung, slots, bench.solver)
        adopt(rung, len(slots), fitted, bench)
    make_move(ledger, leaving, adding)
    state["error"], state["charges"], state["accepted"] = error, charges, state["accepted"] + 1
    state["ridge"] = max((error + judge.prices.noise) / (judge.prices.evidence * k.tau), 1e-9 if judge.lowest < TOP else 1e-13)
    remember(archive, ledger, top, judge.prices.evidence * math.log(error + judge.prices.noise) + charges)
    return True


@kernel
def weakest_term(ledger: Ledger, top: Rung, prices: Prices) -> tuple[int, float]:
    """The term whose loss would most improve the score, and the likely change."""
    fit, weakest, best = top.fit[0], 0, math.inf
    for term in range(ledger.state[0]["terms"]):
        error = fit["error"] + fit["coefficients"][term] ** 2 / fit["inverse"][term, term]
        change = _score_change(ledger, prices, fit["error"], error) + _charge_change(ledger, prices, term, False)
        if change < best:
            weakest, best = term, change
    return weakest, best


@kernel
def assess_candidate(ledger: Ledger, judge: Judge, rival: int, threshold: float, steps: int, k) -> int:
    """The term that the candidate should replace (one past the last: none), or -1 if it is not worth a refit.

    With a `rival` of 0 or more it is tuned in that term's place, however poor it looks at first.
    """
    state, slot, bench = ledger.state[0], free_slot(ledger), judge.bench
    state["evaluations"] += 1
    if ledger.sizes[slot] == 0:
        return -1
    tree, constants, leaving, change = feature_in(ledger, slot), _charge_candidate(ledger, judge, k), -1, math.inf
    if constants > FEATURE_CONSTANTS:
        return -1
    present = ledger.slots[: state["terms"] + 1]
    for level in range(judge.lowest, RUNGS):
        rung = judge.ladder[level]
        state["cases"] += rung.rows.real
        if not place_feature(rung, tree, slot, present, bench.stack):
            return -1
        leaving, change = _best_move(ledger, rung, judge.prices, bench, judge.errors)
        if level > judge.lowest and _loses_race(ledger, rung, bench, leaving, threshold - _charge_change(ledger, judge.prices, leaving, True), k):
            return -1
        forced = level == judge.lowest and rival >= 0
        if constants and steps and (forced or change < threshold + k.margin):
            leaving = rival if forced and change >= threshold else leaving
            allowance = threshold + k.slack - _charge_change(ledger, judge.prices, leaving, True)
            error = rung.fit[0]["error"] + judge.prices.noise
            goal = Goal(error * math.exp(allowance / state["evidence"]) - judge.prices.noise, 0.2 / state["evidence"], judge.prices.noise, steps)
            terms = list_trial(ledger, leaving, True)
            evaluations = tune(rung, tree, ledger.trial, terms, ledger.ridges, goal, bench, judge.tuner)
            state["evaluations"] += evaluations if level == judge.lowest else 0
            state["cases"] += evaluations * rung.rows.real
            if not place_feature(rung, tree, slot, present, bench.stack):
                return -1
            leaving, change = _best_move(ledger, rung, judge.prices, bench, judge.errors)
        if level < TOP and _loses_race(ledger, rung, bench, leaving, threshold - _charge_change(ledger, judge.prices, leaving, True), k):
            return -1
    fit, facts = judge.ladder[TOP].fit[0], ledger.facts[slot]
    if not change < threshold:
        return -1
    facts["wildness"] = wildness(tree, fit["means"][slot], fit["spreads"][slot], judge.terrain, bench.stack, k) ** judge.prices.caution
    surcharge = k.wild * math.log(facts["wildness"])
    facts["charge"] += surcharge
    unchanged = steps and leaving < state["terms"] and abs(change + surcharge) < 0.02
    return leaving if change + surcharge < threshold and not unchanged else -1
