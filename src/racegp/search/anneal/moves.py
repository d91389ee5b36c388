"""Scores a move exactly and makes it.

A model's score is `evidence * log(leave-one-out error) + charges`, and lower is better.
"""

import math
from typing import NamedTuple

from racegp.jit import inline, kernel
from racegp.search.anneal.ledger import (
    Archive,
    Ledger,
    columns_after,
    feature_in,
    free_slot,
    list_trial,
    make_move,
    remember,
)
from racegp.search.anneal.prices import (
    COEFFICIENT_VARIANCE,
    Prices,
    charge_change,
    coefficient_charge,
    crowded,
    score_change,
)
from racegp.search.anneal.rung import Bench, Rung, adopt, find_residuals, leave_one_out_error, place_feature, regress
from racegp.search.anneal.terrain import Terrain
from racegp.search.anneal.tuning import Tuner
from racegp.simd import Floats, Integers

RUNGS = 3
TOP = RUNGS - 1
# Features that differ on the top rung may coincide on a lower one, which then needs a ridge to be solvable.
_LEAST_RACING_RIDGE = 1e-9


class Judge(NamedTuple):
    """All that deciding on a move takes."""

    ladder: tuple[Rung, Rung, Rung]  # growing samples
    lowest: int  # the rung at which candidates start; TOP if there is no race
    prices: Prices
    bench: Bench
    tuner: Tuner
    terrain: Terrain
    errors: Floats  # scratch


@inline
def _follow_on_lower_rungs(ledger: Ledger, judge: Judge, slots: Integers, adding: bool) -> None:
    bench, slot = judge.bench, free_slot(ledger)
    for level in range(judge.lowest, TOP):
        rung = judge.ladder[level]
        if adding:
            place_feature(rung, feature_in(ledger, slot), slot, ledger.trial[: len(slots)], bench.stack)
        fitted = regress(rung, slots, ledger.ridges, bench.solver)
        find_residuals(rung, slots, bench.solver)
        adopt(rung, len(slots), fitted, bench)


@kernel
def try_move(ledger: Ledger, archive: Archive, judge: Judge, leaving: int, adding: bool, threshold: float) -> bool:
    """Refit on the top rung, and make the move if it raises the score by less than `threshold`."""
    state, top, bench, prices = ledger.state[0], judge.ladder[TOP], judge.bench, judge.prices
    slots = ledger.trial[1 : list_trial(ledger, leaving, adding) + 1]
    for term in range(len(slots)):
        ledger.ridges[slots[term]] = state["ridge"] * ledger.facts[slots[term]]["wildness"]
    fitted = regress(top, slots, ledger.ridges, bench.solver)
    if fitted == math.inf:
        return False
    charges = prices.columns[columns_after(ledger, leaving, adding)]
    for term in range(len(slots)):
        facts = ledger.facts[slots[term]]
        charges += facts["charge"] + coefficient_charge(bench.solver.solution[term], facts["wildness"])
    charges = crowded(charges, prices)
    find_residuals(top, slots, bench.solver)
    error = leave_one_out_error(top, slots, prices.robustness, bench)
    if not score_change(ledger, prices, state["error"], error) + charges - state["charges"] < threshold:
        return False
    adopt(top, len(slots), fitted, bench)
    _follow_on_lower_rungs(ledger, judge, slots, adding)
    make_move(ledger, leaving, adding)
    ridge = (error + prices.noise) / (prices.evidence * COEFFICIENT_VARIANCE)
    state["error"], state["charges"] = error, charges
    state["ridge"] = max(ridge, _LEAST_RACING_RIDGE) if judge.lowest < TOP else ridge
    remember(archive, ledger, top, prices.evidence * math.log(error + prices.noise) + charges)
    return True


@kernel
def weakest_term(ledger: Ledger, top: Rung, prices: Prices) -> tuple[int, float]:
    """The term whose loss would most improve the score, and the likely change."""
    fit, weakest, best = top.fit[0], 0, math.inf
    for term in range(ledger.state[0]["terms"]):
        error = fit["error"] + fit["coefficients"][term] ** 2 / fit["inverse"][term, term]
        change = score_change(ledger, prices, fit["error"], error) + charge_change(ledger, prices, term, False)
        if change < best:
            weakest, best = term, change
    return weakest, best
