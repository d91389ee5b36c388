"""What a model is charged, in the units of twice a log likelihood.

Evaluation time is the complexity that is controlled. The other charges answer for the search itself: every constant
that it may tune and every input that it may choose is one more chance to fit noise.
"""

import math
from typing import NamedTuple

import numpy as np

from racegp.jit import inline, kernel
from racegp.search.anneal.features import find_constants, halves_or_doubles
from racegp.search.anneal.ledger import Ledger, columns_after, feature_in, free_slot
from racegp.search.anneal.settings import SearchSettings
from racegp.simd import Floats, Integers
from racegp.trees.nodes import operator_cost
from racegp.trees.operators import VARIABLE

COMPLEXITY = 0.3  # per addition's worth of time, or per node
FEATURE, CONSTANT, LEAF = 1.0, 2.0, 1.0
NAMING = 2.6  # per e-fold of the choice among unused inputs
WILDNESS = 3.5  # per e-fold
COEFFICIENT_VARIANCE = 0.4  # the prior's, for a tame feature, with the feature and the target of unit spread
ROBUSTNESS = 0.5
FULLY_COUNTED_ROWS = 1000
LEAST_ERROR = 1e-11  # as a share of the target's variance; below it, differences are rounding


class Prices(NamedTuple):
    time: float
    size: float
    feature: float
    constant: float
    caution: float  # the power to which wildness is raised
    robustness: float  # see `leave_one_out_error`
    columns: Floats  # for using this many inputs
    evidence: float  # the rows that the table is worth
    noise: float  # error that no model can remove, as a share of the target's variance


def tempered(rows: float) -> float:
    """On a large table every trifle is significant. Counting it as smaller keeps the formula short."""
    return min(float(rows), math.sqrt(FULLY_COUNTED_ROWS * rows))


def make_prices(settings: SearchSettings, columns: int, rows: float) -> Prices:
    used = np.arange(columns)
    naming = np.append(0.0, np.cumsum(NAMING * np.log(np.maximum(1, (columns - used) / (used + 1)))))
    time, size = (COMPLEXITY * settings.penalty_weight * (settings.penalty == kind) for kind in ("time", "size"))
    return Prices(time, size, FEATURE, CONSTANT, 1.0, ROBUSTNESS, naming, tempered(rows), LEAST_ERROR)


@kernel
def charge_candidate(ledger: Ledger, prices: Prices, places: Integers) -> int:
    """Price the candidate as if it were tame. Return how many constants it has."""
    slot = free_slot(ledger)
    tree, facts = feature_in(ledger, slot), ledger.facts[slot]
    constants, leaves, factors = find_constants(tree, places), 0, 0
    for at in range(len(tree)):
        leaves += tree[at]["op"] == VARIABLE
        factors += halves_or_doubles(tree[at])
    # Each constant takes an addition or a multiplication, and the feature's coefficient takes both.
    facts["cost"], facts["wildness"] = operator_cost(tree) + constants + factors + 2, 1.0
    complexity = prices.time * facts["cost"] + prices.size * (len(tree) + constants + factors + 2)
    facts["charge"] = complexity + prices.feature + prices.constant * constants + LEAF * (leaves - 1)
    ledger.ridges[slot] = ledger.state[0]["ridge"]
    return constants


@inline
def coefficient_charge(coefficient: float, wildness: float) -> float:
    """A heavy-tailed prior: it is against terms that cancel, but yields to a law that needs them."""
    return 4 * math.log(1 + coefficient**2 * wildness / (4 * COEFFICIENT_VARIANCE))


@inline
def crowded(charges: float, prices: Prices) -> float:
    """As in AICc, a model is charged more when it uses up much of the evidence."""
    return charges * (1 + charges / (5 * prices.evidence))


@kernel
def charge_change(ledger: Ledger, prices: Prices, leaving: int, adding: bool) -> float:
    state = ledger.state[0]
    change = prices.columns[columns_after(ledger, leaving, adding)] - prices.columns[state["columns"]]
    if leaving < state["terms"]:
        change -= ledger.facts[ledger.slots[leaving + 1]]["charge"]
    return change + (ledger.facts[free_slot(ledger)]["charge"] if adding else 0.0)


@inline
def score_change(ledger: Ledger, prices: Prices, before: float, after: float) -> float:
    """What a change in the error is worth at this stage of the search."""
    return ledger.state[0]["evidence"] * math.log((max(after, 0.0) + prices.noise) / (before + prices.noise))
