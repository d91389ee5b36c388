"""One annealing chain. It starts by asking much of each feature, and ends by weighing the table's full evidence."""

import math
from typing import NamedTuple

from racegp.jit import inline, kernel
from racegp.native import copy_into
from racegp.search.anneal.ledger import Archive, Ledger, feature_in, free_slot
from racegp.search.anneal.moves import TOP, Judge, try_move, weakest_term
from racegp.search.anneal.proposals import Proposer, Stock, propose
from racegp.search.anneal.rung import MAX_FEATURES
from racegp.search.anneal.screening import AS_SCREENED, REJECTED, UNTUNED, assess_candidate
from racegp.simd import Floats, Integers
from racegp.trees.nodes import Tree
from racegp.trees.randomness import Random, below, uniform

_LAST_TEMPERATURE = 0.3
_DOUBTING = 0.6  # the share of a chain over which its evidence rises to the table's
_EAGERNESS = 0.5  # the share of proposals that are tuned however poor they look
_REPLACING = 0.75  # the share of those that are tuned in place of their parent rather than beside it
# Now and then a bare input is dropped whatever that costs, and the other features are retuned. It is easily found
# again, unless their constants have taken over its work.
_KICKS = 0.05
_DROP_MARGIN = 2.0  # leave-one-out likes a smaller model better than the screen expects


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


@inline
def _drop_bare_input(ledger: Ledger, archive: Archive, judge: Judge, rng: Random) -> bool:
    term = below(rng, ledger.state[0]["terms"])
    is_bare = ledger.state[0]["terms"] > 1 and ledger.sizes[ledger.slots[term + 1]] == 1
    return is_bare and try_move(ledger, archive, judge, term, False, math.inf)


@inline
def _put_candidate(ledger: Ledger, feature: Tree) -> None:
    ledger.sizes[free_slot(ledger)] = len(feature)
    copy_into(ledger.trees[free_slot(ledger)], feature)


@inline
def _next_candidate(ledger: Ledger, proposer: Proposer, heirlooms: Heirlooms, step: int, plainness: float) -> int:
    """Put a feature in the free slot, and return its rival."""
    terms, slot, rng = ledger.state[0]["terms"], free_slot(ledger), proposer.rng
    if step < len(heirlooms.sizes):
        _put_candidate(ledger, heirlooms.trees[step][: heirlooms.sizes[step]])
        return UNTUNED if step < heirlooms.imposed else AS_SCREENED
    stock = Stock(ledger.trees, ledger.sizes, ledger.slots[1 : terms + 1])
    ledger.sizes[slot], parent = propose(proposer, stock, plainness, ledger.trees[slot])
    rival = parent if uniform(rng) < _REPLACING else terms
    return rival if rival < MAX_FEATURES and uniform(rng) < _EAGERNESS else AS_SCREENED


@kernel
def anneal(
    ledger: Ledger,
    archive: Archive,
    judge: Judge,
    proposer: Proposer,
    schedule: Schedule,
    heirlooms: Heirlooms,
    hurry: Floats,
) -> None:
    """Search until the schedule ends. Another thread may raise `hurry[0]`, the least share that counts as done."""
    state, rng, full = ledger.state[0], proposer.rng, judge.prices.evidence
    step, retunings, temperature, state["evidence"] = 0, 0, 0.0, full
    try_move(ledger, archive, judge, 0, False, math.inf)  # scores the model with no features
    while True:
        progress = max(state["evaluations"] / schedule.evaluations, hurry[0])
        imposed = step < heirlooms.imposed
        if hurry[0] >= 1 or (progress >= 1 and not imposed):
            return
        if step % 16 == 0:
            state["evidence"] = full * (schedule.first_evidence / full) ** max(0.0, 1 - progress / _DOUBTING)
            temperature = schedule.first_temperature * (_LAST_TEMPERATURE / schedule.first_temperature) ** progress
            if not imposed and uniform(rng) < _KICKS and _drop_bare_input(ledger, archive, judge, rng):
                retunings = state["terms"]
        retunings = min(retunings, state["terms"])
        if retunings:
            rival = retunings = retunings - 1
            _put_candidate(ledger, feature_in(ledger, ledger.slots[rival + 1]))
        else:
            rival = _next_candidate(ledger, proposer, heirlooms, step, schedule.plainness)
        threshold, step = math.inf if imposed else _threshold(temperature, rng), step + 1
        leaving = assess_candidate(ledger, judge, rival, threshold)
        if leaving == REJECTED:
            continue
        moved = try_move(ledger, archive, judge, state["terms"] if imposed else leaving, True, threshold)
        while moved and step >= heirlooms.imposed:
            weakest, change = weakest_term(ledger, judge.ladder[TOP], judge.prices)
            threshold = _threshold(temperature, rng)
            moved = change < threshold + _DROP_MARGIN and try_move(ledger, archive, judge, weakest, False, threshold)
