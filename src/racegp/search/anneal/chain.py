# mypy: ignore-errors
# ruff: noqa
# fmt: off
"""One annealing chain. It starts by asking much of each feature, and ends by weighing the table's full evidence."""

import math
from typing import Any, NamedTuple

from racegp.jit import inline, kernel
from racegp.native import copy_into
from racegp.search.anneal.ledger import Archive, Ledger, free_slot
from racegp.search.anneal.moves import TOP, Judge, assess_candidate, try_move, weakest_term
from racegp.search.anneal.proposals import Proposer, Stock, propose
from racegp.search.anneal.rung import MAX_FEATURES
from racegp.simd import Floats, Integers
from racegp.trees.nodes import Tree
from racegp.trees.randomness import Random, uniform


class Schedule(NamedTuple):
    evaluations: int
    first_evidence: float
    first_temperature: float
    plainness: float  # the share of proposals that are plain


class Heirlooms(NamedTuple):
    """Features from earlier chains. The first `imposed` are the starting model, and the rest the first proposals."""

    trees: Tree
    sizes: Integers
    imposed: int


@inline
def _threshold(temperature: float, rng: Random) -> float:
    """The Metropolis rule, drawn in advance: how much worse a move may be. Knowing it lets most be dropped early."""
    return -temperature * math.log(1 - uniform(rng))


@kernel
def anneal(ledger: Ledger, archive: Archive, judge: Judge, proposer: Proposer, plan: tuple[Schedule, Heirlooms], hurry: Floats, k: Any) -> None:
    """Search until the schedule ends. Another thread may raise `hurry[0]`, the least share of it that counts as done."""
    (schedule, heirlooms), state, rng = plan, ledger.state[0], proposer.rng
    step, temperature = -1, 0.0
    state["evidence"] = judge.prices.evidence
    while True:
        progress = max(state["evaluations"] / schedule.evaluations, hurry[0])
        if step >= 0 and progress >= 1:
            return
        if step % 16 == 0:
            doubt = max(0.0, 1 - progress / k.ramp)
            state["evidence"] = judge.prices.evidence * (schedule.first_evidence / judge.prices.evidence) ** doubt
            temperature = schedule.first_temperature * (k.cold / schedule.first_temperature) ** progress
        terms, slot, imposed = state["terms"], free_slot(ledger), step < heirlooms.imposed
        threshold, rival, steps = math.inf if imposed else _threshold(temperature, rng), -1, 0 if imposed else int(k.steps)
        if step >= len(heirlooms.sizes):
            stock = Stock(ledger.trees, ledger.sizes, ledger.slots[1 : terms + 1])
            ledger.sizes[slot], origin = propose(proposer, stock, schedule.plainness, ledger.trees[slot], k)
            if uniform(rng) < k.eager:
                rival = origin if uniform(rng) < k.keep else terms
        elif step >= 0:
            ledger.sizes[slot] = heirlooms.sizes[step]
            copy_into(ledger.trees[slot], heirlooms.trees[step])
        adding, leaving, step = step >= 0, terms, step + 1  # the first step scores the model with no features
        if adding:
            leaving = assess_candidate(ledger, judge, rival if rival < MAX_FEATURES else -1, threshold, steps, k)
        while leaving >= 0 and try_move(ledger, archive, judge, terms if imposed else leaving, adding, threshold, k) and not imposed:
            leaving, change = weakest_term(ledger, judge.ladder[TOP], judge.prices)
            adding, threshold = False, _threshold(temperature, rng)
            if not change < threshold + 2:
                break
