"""The model's features, what each is charged, and the best models seen at each level of cost."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.jit import inline, kernel, view
from racegp.native import copy_into
from racegp.search.anneal.features import FEATURE_NODES
from racegp.search.anneal.rung import SLOTS, TARGET, Rung
from racegp.simd import ROW_BLOCK, Floats, Integers
from racegp.trees.nodes import NODE, Tree
from racegp.trees.operators import VARIABLE

LEVELS = 24
_FACTS = np.dtype([("cost", "f8"), ("charge", "f8"), ("wildness", "f8")])
_STATE = np.dtype(
    [
        ("terms", "i8"),
        ("columns", "i8"),  # inputs in use
        ("evaluations", "i8"),
        ("cases", "i8"),
        ("evidence", "f8"),  # how many rows the error counts for at this stage of the search
        ("ridge", "f8"),
        ("error", "f8"),  # leave-one-out
        ("charges", "f8"),
    ]
)
_TERM = np.dtype([("size", "i8"), ("slope", "f8"), ("mean", "f8"), ("ridge", "f8")])
_RECORD = np.dtype([("score", "f8"), ("error", "f8"), ("terms", "i8")])


class Ledger(NamedTuple):
    trees: Tree  # by slot, as are the next three
    sizes: Integers
    facts: NDArray[Any]
    ridges: Floats
    slots: Integers  # the target's, the terms', then the free ones
    trial: Integers  # the same, for a model being tried
    uses: Integers  # of each input column
    state: NDArray[Any]


class Archive(NamedTuple):
    records: NDArray[Any]  # by level of cost
    terms: NDArray[Any]
    trees: Tree


def make_ledger(columns: int) -> Ledger:
    trees, facts = np.zeros((ROW_BLOCK, FEATURE_NODES), NODE), np.zeros(ROW_BLOCK, _FACTS)
    slots, trial = np.array([TARGET, *range(ROW_BLOCK)]), np.full(SLOTS, TARGET)
    sizes, uses = np.zeros(ROW_BLOCK, np.int64), np.zeros(columns, np.int64)
    state = np.zeros(1, _STATE)
    state["error"] = 1.0
    return Ledger(trees, sizes, facts, np.zeros(SLOTS), slots, trial, uses, state)


def make_archive() -> Archive:
    records = np.zeros(LEVELS, _RECORD)
    records["score"] = math.inf
    return Archive(records, np.zeros((LEVELS, ROW_BLOCK), _TERM), np.empty((LEVELS, ROW_BLOCK, FEATURE_NODES), NODE))


@view
def feature_in(ledger: Ledger, slot: int) -> Tree:
    return ledger.trees[slot][: ledger.sizes[slot]]


@inline
def free_slot(ledger: Ledger) -> int:
    return ledger.slots[ledger.state[0]["terms"] + 1]


@inline
def _count_uses(ledger: Ledger, slot: int, step: int) -> None:
    tree, state = feature_in(ledger, slot), ledger.state[0]
    for at in range(len(tree)):
        if tree[at]["op"] == VARIABLE:
            before = ledger.uses[tree[at]["column"]]
            ledger.uses[tree[at]["column"]] = before + step
            state["columns"] += (before == 0) - (before + step == 0)


@kernel
def _exchange_uses(ledger: Ledger, leaving: int, adding: bool, step: int) -> None:
    if leaving < ledger.state[0]["terms"]:
        _count_uses(ledger, ledger.slots[leaving + 1], -step)
    if adding:
        _count_uses(ledger, free_slot(ledger), step)


@inline
def columns_after(ledger: Ledger, leaving: int, adding: bool) -> int:
    """How many inputs a move would leave in use. It drops the term `leaving`, if any, and may add the candidate."""
    _exchange_uses(ledger, leaving, adding, 1)
    columns = ledger.state[0]["columns"]
    _exchange_uses(ledger, leaving, adding, -1)
    return columns


@kernel
def list_trial(ledger: Ledger, leaving: int, adding: bool) -> int:
    """Write the slots of the model after a move to `ledger.trial`, the candidate last. Return how many terms it has."""
    count = 0
    for term in range(ledger.state[0]["terms"]):
        if term != leaving:
            count += 1
            ledger.trial[count] = ledger.slots[term + 1]
    ledger.trial[count + 1] = free_slot(ledger)
    return count + adding


@kernel
def make_move(ledger: Ledger, leaving: int, adding: bool) -> None:
    state = ledger.state[0]
    _exchange_uses(ledger, leaving, adding, 1)
    if leaving < state["terms"]:
        freed = ledger.slots[leaving + 1]
        copy_into(ledger.slots[leaving + 1 :], ledger.slots[leaving + 2 :])
        ledger.slots[ROW_BLOCK] = freed
        state["terms"] -= 1
    state["terms"] += adding


@kernel
def remember(archive: Archive, ledger: Ledger, top: Rung, score: float) -> None:
    """Keep the model if it scores better than any before it at about its cost."""
    state, cost = ledger.state[0], 0.0
    for term in range(state["terms"]):
        cost += ledger.facts[ledger.slots[term + 1]]["cost"]
    level = min(int(3.5 * math.log(1 + cost / 2)), LEVELS - 1)
    record = archive.records[level]
    if score < record["score"]:
        record["score"], record["error"], record["terms"] = score, state["error"], state["terms"]
        for term in range(state["terms"]):
            slot, kept, fit = ledger.slots[term + 1], archive.terms[level, term], top.fit[0]
            kept["size"], kept["ridge"], kept["mean"] = ledger.sizes[slot], ledger.ridges[slot], fit["means"][slot]
            kept["slope"] = fit["coefficients"][term] / fit["spreads"][slot]
            copy_into(archive.trees[level][term], feature_in(ledger, slot))


class Find(NamedTuple):
    """A model from an archive. Its slopes are for a target of unit spread, and apply to features less their means."""

    score: float
    error: float
    level: int
    features: list[Tree]
    terms: NDArray[Any]


def read_archive(archive: Archive) -> list[Find]:
    finds = []
    for level, (score, error, count) in enumerate(archive.records.tolist()):
        if score < math.inf:
            terms = archive.terms[level, :count]
            features = [archive.trees[level, term, :size] for term, size in enumerate(terms["size"].tolist())]
            finds.append(Find(score, error, level, features, terms))
    return finds


def columns_in(finds: Sequence[Find]) -> Integers:
    leaves = [tree["column"][tree["op"] == VARIABLE] for find in finds for tree in find.features]
    return np.unique(np.concatenate([np.zeros(0, np.int64), *leaves]))
