"""Who leads each tournament, which of its contests are settled, and who must see more cases. It knows no trees."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.jit import inline, kernel
from racegp.search.racing import brace_settled, race_settled
from racegp.search.rat.ledger import Ledger, clipped_differences, differences, sample_of, whole_rounds
from racegp.simd import LANES, Floats, Integers

_SPIKE = 2.0  # a difference of this many times the leader's mean error


class Policy(NamedTuple):
    """Between X and Y, gamma is `c / (1 + (impact(X) + impact(Y)) / 2)`. The arrays have an entry for each purpose."""

    paired: bool
    clip_spikes: bool
    z: float
    relative: bool
    chunk: int
    growth: float
    constants: Floats
    impacts: Floats  # (purposes, slots)
    counted: NDArray[np.bool_]  # the impact is the number of tournaments that an individual may still win


class Tournaments(NamedTuple):
    entrants: Integers  # (tournaments, size)
    purposes: Integers
    leaders: Integers  # which of its entrants
    gammas: Floats  # at which each entrant's contest with the leader was settled; NaN while it is open
    finished: NDArray[np.bool_]
    standing: Integers  # for each slot, the places that it has not yet lost
    winners: Integers  # the leaders' slots


def make_tournaments(entrants: Integers, purposes: Integers, slots: int) -> Tournaments:
    count, standing, gammas = len(entrants), np.bincount(entrants.ravel(), minlength=slots), np.empty(entrants.shape)
    gammas.fill(math.nan)
    leaders, finished = np.zeros(count, np.int64), np.zeros(count, bool)
    return Tournaments(entrants, purposes, leaders, gammas, finished, standing, entrants[:, 0].copy())


@inline
def _ahead(ledger: Ledger, policy: Policy, one: int, other: int) -> bool:
    a, b = ledger.accounts[one], ledger.accounts[other]
    # Own means are a strict order, so rounding cannot pass the lead round in a circle once the cases have run out.
    if policy.paired and a["cases"] != b["cases"] and max(a["mean"], b["mean"]) < math.inf:
        return differences(ledger, one, other).mean < 0
    return a["mean"] < b["mean"]


@inline
def _update_leader(ledger: Ledger, policy: Policy, tournaments: Tournaments, index: int) -> None:
    """A rival whose contest is open takes the lead when it is ahead. A new leader opens every contest again."""
    entrants, gammas, former = tournaments.entrants[index], tournaments.gammas[index], tournaments.leaders[index]
    leader, fallen = former, ledger.accounts[ledger.twins[entrants[former]]]["mean"] == math.inf
    for place in range(len(entrants)):
        may_lead = fallen or math.isnan(gammas[place])
        if may_lead and _ahead(ledger, policy, ledger.twins[entrants[place]], ledger.twins[entrants[leader]]):
            leader = place
    if leader != former:
        tournaments.leaders[index], tournaments.winners[index] = leader, entrants[leader]
        for place in range(len(entrants)):
            tournaments.standing[entrants[place]] += not math.isnan(gammas[place])
            gammas[place] = math.nan


@inline
def _gamma(ledger: Ledger, policy: Policy, tournaments: Tournaments, purpose: int, rival: int, leader: int) -> float:
    if policy.counted[purpose]:
        impact = float(tournaments.standing[rival] + tournaments.standing[leader])
    else:
        impact = policy.impacts[purpose, rival] + policy.impacts[purpose, leader]
    unit = ledger.accounts[ledger.twins[leader]]["mean"] if policy.relative else 1.0
    return policy.constants[purpose] * unit / (1 + impact / 2) if unit < math.inf else 0.0


@inline
def _paired_test(ledger: Ledger, policy: Policy, rival: int, leader: int, gamma: float) -> bool:
    sample, limit = differences(ledger, rival, leader), _SPIKE * ledger.accounts[leader]["mean"]
    if brace_settled(sample, gamma, policy.z):
        return True
    # Near a pole the variance grows as fast as the gap, and never lets the test end. Clipping only flatters the rival.
    spiky = policy.clip_spikes and sample.mean > 0 and sample.scatter > sample.cases * limit * limit
    return spiky and brace_settled(clipped_differences(ledger, rival, leader, sample.cases, limit), gamma, policy.z)


@inline
def _settle(ledger: Ledger, policy: Policy, rival: int, leader: int, gamma: float) -> bool:
    """Whether a contest is over. If it is not, both are wanted for a chunk more than they have in common."""
    worse, better = ledger.accounts[rival], ledger.accounts[leader]
    if rival == leader or worse["mean"] == math.inf:
        return True
    common = min(worse["cases"], better["cases"])
    if common == ledger.total:
        return worse["mean"] >= better["mean"]
    if policy.paired:
        if _paired_test(ledger, policy, rival, leader, gamma):
            return True
    elif race_settled(sample_of(worse), sample_of(better), gamma, policy.z):
        return True
    wanted = whole_rounds(ledger, max(common + policy.chunk, int(common * (1 + policy.growth)) // LANES * LANES))
    worse["wanted"], better["wanted"] = max(worse["wanted"], wanted), max(better["wanted"], wanted)
    return False


@kernel
def review(ledger: Ledger, policy: Policy, tournaments: Tournaments) -> bool:
    """Test every open contest, and queue those who must see more cases. Return whether all are settled."""
    all_settled = True
    for index in range(len(tournaments.entrants)):
        entrants, gammas = tournaments.entrants[index], tournaments.gammas[index]
        # A winner can still fail on a case that it sees for another tournament.
        winner = ledger.accounts[ledger.twins[tournaments.winners[index]]]
        if tournaments.finished[index] and winner["mean"] < math.inf:
            continue
        _update_leader(ledger, policy, tournaments, index)
        leader, finished = tournaments.winners[index], True
        for place in range(len(entrants)):
            if place != tournaments.leaders[index] and math.isnan(gammas[place]):
                gamma = _gamma(ledger, policy, tournaments, tournaments.purposes[index], entrants[place], leader)
                if _settle(ledger, policy, ledger.twins[entrants[place]], ledger.twins[leader], gamma):
                    gammas[place] = gamma
                    tournaments.standing[entrants[place]] -= 1
                else:
                    finished = False
        tournaments.finished[index] = finished
        all_settled = all_settled and finished
    return all_settled
