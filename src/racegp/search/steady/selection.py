"""Who breeds, who is replaced, and what fitness is."""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from racegp.evaluation.fitting import Fit
from racegp.jit import inline, kernel
from racegp.search.steady.settings import SearchSettings
from racegp.trees.randomness import Random, below, uniform


class Rules(NamedTuple):
    """The settings that kernels read."""

    by_size: bool
    by_time: bool
    adjusted_r2: bool
    own_delays: bool
    tournament: int
    replacement_tournament: int
    max_depth: int
    parsimony_pressure: float
    crossover: float
    mutation: float


def make_rules(settings: SearchSettings) -> Rules:
    return Rules(
        settings.parsimony == "size",
        settings.parsimony == "time",
        settings.fitness == "adjusted_r2",
        settings.delays == "own",
        settings.tournament,
        settings.replacement_tournament,
        settings.max_depth,
        float(settings.parsimony_pressure),
        float(settings.crossover),
        float(settings.mutation),
    )


@inline
def _entrant(members: NDArray[Any], rules: Rules, rng: Random) -> int:
    one = below(rng, len(members))
    if not (rules.by_size or rules.by_time):
        return one
    other = below(rng, len(members))
    if rules.by_size:
        excess = float(members[one]["size"] - members[other]["size"])
    else:
        excess = members[one]["time"] - members[other]["time"]
    chance = 0.5 if excess == 0 else rules.parsimony_pressure if excess < 0 else 1 - rules.parsimony_pressure
    return one if uniform(rng) < chance else other


@kernel
def select_parent(members: NDArray[Any], rules: Rules, rng: Random) -> int:
    """A tournament. With parsimony it is a double one: each entrant has first won a round on size or time."""
    best = _entrant(members, rules, rng)
    for _ in range(rules.tournament - 1):
        rival = _entrant(members, rules, rng)
        if members[rival]["loss"] < members[best]["loss"]:
            best = rival
    return best


@kernel
def select_victim(members: NDArray[Any], rules: Rules, rng: Random) -> int:
    worst = below(rng, len(members))
    for _ in range(rules.replacement_tournament - 1):
        rival = below(rng, len(members))
        if members[rival]["loss"] > members[worst]["loss"]:
            worst = rival
    return worst


@inline
def loss_of(fit: Fit, rows: int, rules: Rules) -> float:
    """The error, or a quantity that falls exactly when adjusted R2 rises. Reported fitnesses saturate; these do not."""
    if not rules.adjusted_r2:
        return fit.error
    freedom = rows - fit.features - 1
    return fit.error * math.sqrt((rows - 1) / freedom) if freedom > 0 else math.inf
