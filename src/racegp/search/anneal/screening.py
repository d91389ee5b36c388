"""Finds out cheaply whether a candidate deserves an exact score: screens it, tunes it, and races it up the ladder.

On each rung the candidate meets the incumbent on the same rows, first with the constants that it brought from the rung
below and then with them retuned. It climbs only while BRACE has not settled that it loses.
"""

import math

from racegp.evaluation.columns import dot
from racegp.jit import inline, kernel
from racegp.search.anneal.features import FEATURE_CONSTANTS, normalise
from racegp.search.anneal.ledger import Ledger, feature_in, free_slot, list_trial
from racegp.search.anneal.moves import RUNGS, TOP, Judge
from racegp.search.anneal.prices import WILDNESS, Prices, charge_candidate, charge_change, score_change
from racegp.search.anneal.rung import (
    MAX_FEATURES,
    RESIDUAL,
    TRIAL_RESIDUAL,
    Bench,
    Rung,
    find_residuals,
    place_feature,
    regress,
    screen,
)
from racegp.search.anneal.terrain import wildness
from racegp.search.anneal.tuning import Goal, rests_on_few_rows, tune
from racegp.search.racing import brace_settled, critical_value, from_sums
from racegp.simd import LANES, Floats, fma, lane_sum, load, splat

REJECTED = -1
AS_SCREENED, UNTUNED = -1, -2  # in place of a rival
_NEAR_MISS = 5.0  # a candidate that misses by less is tuned
_OPTIMISM = 6.0  # tuning goes on while its next step promises to miss by less
_NO_CHANGE = 0.02
# A lost candidate costs little, as its like will be proposed again, so the race runs a high risk of losing one.
_Z = critical_value(0.3)
_INDIFFERENCE = 1e-4  # as a share of the error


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
    return leaving, score_change(ledger, prices, error, errors[leaving]) + charge_change(ledger, prices, leaving, True)


@inline
def _allowed_rise(ledger: Ledger, prices: Prices, leaving: int, threshold: float) -> float:
    """The share by which a move may raise the error and still be accepted."""
    return math.expm1((threshold - charge_change(ledger, prices, leaving, True)) / ledger.state[0]["evidence"])


@kernel
def _loses_race(ledger: Ledger, rung: Rung, bench: Bench, leaving: int, allowed_rise: float) -> bool:
    slots = ledger.trial[1 : list_trial(ledger, leaving, True) + 1]
    if regress(rung, slots, ledger.ridges, bench.solver) == math.inf:
        return True
    find_residuals(rung, slots, bench.solver)
    total, squares, rows = splat(0.0), splat(0.0), rung.rows.real
    for row in range(0, len(rung.rows.target), LANES):
        new, old = load(rung.columns[TRIAL_RESIDUAL], row), load(rung.columns[RESIDUAL], row)
        difference = (new * new - old * old) * rows
        total, squares = total + difference, fma(difference, difference, squares)
    gamma = dot(rung.columns[RESIDUAL], rung.columns[RESIDUAL]) * (_INDIFFERENCE - allowed_rise)
    return brace_settled(from_sums(rows, lane_sum(total), lane_sum(squares)), gamma, _Z)


@inline
def _tune_in_place_of(ledger: Ledger, rung: Rung, judge: Judge, leaving: int, threshold: float) -> int:
    prices, tree = judge.prices, feature_in(ledger, free_slot(ledger))
    allowed = (rung.fit[0]["error"] + prices.noise) * (
        1 + _allowed_rise(ledger, prices, leaving, threshold + _OPTIMISM)
    )
    goal = Goal(allowed - prices.noise, 0.2 / ledger.state[0]["evidence"], prices.noise)
    terms = list_trial(ledger, leaving, True)
    return tune(rung, tree, ledger.trial, terms, ledger.ridges, goal, judge.bench, judge.tuner)


@inline
def _climb(ledger: Ledger, judge: Judge, rival: int, threshold: float) -> tuple[int, float]:
    """The best move on the top rung and its likely change of score, which is infinite if the candidate fell."""
    state, slot, bench, prices = ledger.state[0], free_slot(ledger), judge.bench, judge.prices
    tree, present = feature_in(ledger, slot), ledger.slots[: state["terms"] + 1]
    leaving, change = REJECTED, math.inf
    for level in range(judge.lowest, RUNGS):
        rung, first = judge.ladder[level], level == judge.lowest
        for tuned in range(2):
            state["cases"] += rung.rows.real
            if not place_feature(rung, tree, slot, present, bench.stack):
                return REJECTED, math.inf
            leaving, change = _best_move(ledger, rung, prices, bench, judge.errors)
            insists = first and rival >= 0
            tunes = not tuned and rival != UNTUNED and (insists or change < threshold + _NEAR_MISS)
            races = level < TOP if tuned else not first or (level < TOP and not tunes)
            if races and _loses_race(ledger, rung, bench, leaving, _allowed_rise(ledger, prices, leaving, threshold)):
                return REJECTED, math.inf
            if not tunes:
                break
            replaced = rival if insists and change >= threshold else leaving
            evaluations = _tune_in_place_of(ledger, rung, judge, replaced, threshold)
            state["evaluations"] += evaluations if first else 0
            state["cases"] += evaluations * rung.rows.real
    return leaving, change


@kernel
def assess_candidate(ledger: Ledger, judge: Judge, rival: int, threshold: float) -> int:
    """The term that the candidate should replace (one past the last: none), or REJECTED.

    Given a term as its `rival`, the candidate is tuned in that term's place, however poor it looks at first.
    """
    state, slot = ledger.state[0], free_slot(ledger)
    state["evaluations"] += 1
    tree, facts, fit = feature_in(ledger, slot), ledger.facts[slot], judge.ladder[TOP].fit[0]
    if len(tree) == 0:
        return REJECTED
    normalise(tree)
    constants = charge_candidate(ledger, judge.prices, judge.tuner.places)
    if constants > FEATURE_CONSTANTS:
        return REJECTED
    leaving, change = _climb(ledger, judge, rival if constants else UNTUNED, threshold)
    if not change < threshold or (rival != UNTUNED and rests_on_few_rows(judge.ladder[TOP], constants)):
        return REJECTED
    unruliness = wildness(tree, fit["means"][slot], fit["spreads"][slot], judge.terrain, judge.bench.stack)
    facts["wildness"] = unruliness**judge.prices.caution
    surcharge = WILDNESS * math.log(facts["wildness"])
    facts["charge"] += surcharge
    unchanged = rival != UNTUNED and leaving < state["terms"] and abs(change + surcharge) < _NO_CHANGE
    return leaving if change + surcharge < threshold and not unchanged else REJECTED
