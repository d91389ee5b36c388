"""Evaluates individuals on cases: those in the queue on what is wanted of them, or everyone on everything."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.feature_store import feature_key
from racegp.evaluation.fitting import Fitter, fit_tree
from racegp.evaluation.interpreter import BATCH, evaluate, make_stack
from racegp.evaluation.prediction import Model, predict_batch
from racegp.jit import inline, kernel
from racegp.search.population import Population, member_tree
from racegp.search.rat.cases import Cases, draw
from racegp.search.rat.ledger import Ledger, credit, errors_of, reserve
from racegp.search.rat.referee import Policy, Tournaments, review
from racegp.simd import LANES, Floats, Integers, aligned_zeros, load, store

FINISHED, PAUSED, OUT_OF_ROOM = range(3)
WORK_PER_CALL = 2**28  # nodes times cases, after which Python gets to look at the time and at Ctrl-C
_STRETCH = 4 * BATCH  # cases whose errors are summed while they are still in the first-level cache


class Bench(NamedTuple):
    """The cases, and the memory for evaluating on them."""

    cases: Cases
    stack: Floats
    spare: Floats
    errors: Floats


def make_bench(cases: Cases) -> Bench:
    return Bench(cases, make_stack(), *aligned_zeros(2, _STRETCH))


@kernel
def find_twins(population: Population, keys: NDArray[np.uint64], places: Integers, twins: Integers) -> None:
    """Point each slot at the first with the same tree. The length of `places` is a power of two above the slots."""
    for place in range(len(places)):
        places[place] = -1
    for slot in range(len(population.members)):
        keys[slot] = feature_key(member_tree(population, slot))
        place = int(np.int64(keys[slot])) & (len(places) - 1)
        while places[place] >= 0 and keys[places[place]] != keys[slot]:
            place = (place + 1) & (len(places) - 1)
        if places[place] < 0:
            places[place] = slot
        twins[slot] = places[place]


@kernel
def fit_block(fitter: Fitter, population: Population, ledger: Ledger, start: int, stop: int) -> None:
    """Give these slots their coefficients. One that is not finite on the block has lost."""
    for slot in range(start, stop):
        twin, member = ledger.twins[slot], population.members[slot]
        if twin == slot:
            fit = fit_tree(fitter, member_tree(population, slot), population.coefficients[slot])
            member["features"] = fit.features
            if fit.error == math.inf:
                ledger.accounts[slot]["mean"], ledger.accounts[slot]["wanted"] = math.inf, 0
        else:
            member["features"] = population.members[twin]["features"]
            for term in range(member["features"] + 1):
                population.coefficients[slot, term] = population.coefficients[twin, term]


@kernel
def _try_stretch(bench: Bench, population: Population, slot: int, account: Any, stop: int, out: Floats) -> int:
    """Evaluate on the account's next cases, writing their errors to the front of `out`. Return the work done."""
    cases, tree = bench.cases, member_tree(population, slot)
    count, first = min(stop - account["cases"], _STRETCH), cases.block + account["cases"]
    lanes = (count + LANES - 1) // LANES * LANES
    if cases.block:
        model = Model(tree, population.coefficients[slot][: population.members[slot]["features"] + 1], False)
        predict_batch(model, cases.table, first, first + lanes, bench.stack, bench.spare, out)
    else:
        evaluate(tree, cases.table, first, first + lanes, bench.stack, out)
    target, multipliers = cases.table[len(cases.table) - 2][first:], cases.table[len(cases.table) - 1][first:]
    for case in range(0, lanes, LANES):
        miss = load(out, case) - load(target, case)
        store(out, case, (miss * miss if cases.squared else abs(miss)) * load(multipliers, case))
    credit(account, out, count)
    return count * len(tree)


@inline
def _serve_queue(bench: Bench, population: Population, ledger: Ledger, work: int) -> tuple[int, int]:
    for slot in range(len(ledger.accounts)):
        account = ledger.accounts[slot]
        if account["cases"] < account["wanted"]:
            if not reserve(ledger, slot):
                return OUT_OF_ROOM, work
            draw(bench.cases, account["wanted"])
            while account["cases"] < account["wanted"]:
                out = errors_of(ledger, slot)[account["cases"] :]
                work -= _try_stretch(bench, population, slot, account, account["wanted"], out)
            if work < 0:
                return PAUSED, work
    return FINISHED, work


@kernel
def race(bench: Bench, population: Population, ledger: Ledger, policy: Policy, rounds: Tournaments, work: int) -> int:
    """Serve the queue and review the tournaments by turns. Unless it returns FINISHED, call it again."""
    while True:
        status, work = _serve_queue(bench, population, ledger, work)
        if status != FINISHED or review(ledger, policy, rounds):
            return status


@kernel
def evaluate_all(bench: Bench, population: Population, accounts: NDArray[Any], work: int) -> int:
    """Serve a queue in which everyone is wanted for every case. Only sums are kept, and all share a stretch of rows."""
    while work >= 0:
        before = work
        for slot in range(len(accounts)):
            if accounts[slot]["cases"] < accounts[slot]["wanted"]:
                work -= _try_stretch(bench, population, slot, accounts[slot], accounts[slot]["wanted"], bench.errors)
        if work == before:
            return FINISHED
    return PAUSED


@kernel
def first_impressions(ledger: Ledger, cases: int, typical: Floats, means: Floats, diversities: Floats) -> None:
    """Each individual's mean error on the first cases, and how unusually that error is spread over them (0 to 1)."""
    counted = 0
    for case in range(cases):
        typical[case] = 0.0
    for slot in range(len(means)):
        errors, total = errors_of(ledger, ledger.twins[slot]), math.inf
        if ledger.accounts[ledger.twins[slot]]["mean"] < math.inf:
            total = 0.0
            for case in range(cases):
                total += errors[case]
        means[slot] = total / cases
        if 0 < total < math.inf:
            counted, inverse = counted + 1, 1 / total
            for case in range(cases):
                typical[case] += errors[case] * inverse
    for slot in range(len(means)):
        errors, diversities[slot] = errors_of(ledger, ledger.twins[slot]), 0.0
        if 0 < means[slot] < math.inf:
            distance, inverse = 0.0, counted / (means[slot] * cases)
            for case in range(cases):
                distance += abs(errors[case] * inverse - typical[case])
            diversities[slot] = distance / (2 * counted)
