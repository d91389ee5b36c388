"""Proposes a feature: a new one, or a changed copy of one of the model's.

A plain proposal takes its operands as they are, which is how laws are written. Any other first scales and shifts them
to where the operator bends, judging by their values on a few rows.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from racegp.evaluation.columns import dot
from racegp.evaluation.interpreter import evaluate
from racegp.jit import inline, kernel, view
from racegp.native import copy_into
from racegp.search.anneal.features import ADD, DIV, EXP, FEATURE_NODES, MUL, POW, SUB, bounds, operator_bounds
from racegp.search.anneal.terrain import Terrain
from racegp.simd import ROW_BLOCK, Floats, Integers, aligned_zeros
from racegp.trees.nodes import NODE, Node, Tree, first_child, link, set_node, splice, subtree
from racegp.trees.operators import ARITY, CODES, CONSTANT, VARIABLE
from racegp.trees.randomness import Random, below, normal, uniform

_POPULARITY = {"mul": 5, "add": 2, "div": 3}
_EXPONENTS = np.array([-2.0, -1.5, -0.5, 0.3, 1.5, 2.5, 3.0, 3.0, 4.0])
_OPERAND, _OTHER, _JOINED = range(3)
_NEW = 0.15  # the share of proposals that have no parent
_FAMILIAR = 0.5  # the share of new leaves that reuse one of the model's inputs
# What is done to a subtree, as cumulative shares. The rest are replaced by a new subtree.
_SHAKE, _RENAME, _HOIST, _RECAST, _WRAP = 0.2, 0.29, 0.41, 0.49, 0.88


class Proposer(NamedTuple):
    symbols: Integers  # operators, the more useful ones repeated
    relevance: Floats  # cumulative chance of each column
    rng: Random
    terrain: Terrain
    stack: Floats
    parts: Tree  # scratch
    samples: Floats  # scratch


class Stock(NamedTuple):
    """The model's features, to vary and to borrow from."""

    trees: Tree
    sizes: Integers
    slots: Integers


def make_proposer(
    operators: Sequence[str], relevance: Floats, rng: Random, terrain: Terrain, stack: Floats
) -> Proposer:
    # A scale can be negative, so subtraction adds nothing to addition.
    names = [name for name in operators if name != "sub" or "add" not in operators]
    symbols = np.array([CODES[name] for name in names for _ in range(_POPULARITY.get(name, 1))])
    parts, samples = np.zeros((3, 2 * FEATURE_NODES + 1), NODE), aligned_zeros(2, ROW_BLOCK)
    return Proposer(symbols, relevance, rng, terrain, stack, parts, samples)


@inline
def _random_point(tree: Tree, rng: Random) -> int:
    while True:
        point = below(rng, len(tree))
        if tree[point]["op"] != CONSTANT:
            return point


@view
def _random_feature(stock: Stock, rng: Random) -> Tree:
    slot = stock.slots[below(rng, len(stock.slots))]
    return stock.trees[slot][: stock.sizes[slot]]


@kernel
def _random_column(proposer: Proposer, stock: Stock) -> int:
    """One that the model already uses, or one drawn by relevance."""
    if len(stock.slots) and uniform(proposer.rng) < _FAMILIAR:
        tree = _random_feature(stock, proposer.rng)
        while True:
            node = tree[below(proposer.rng, len(tree))]
            if node["op"] == VARIABLE:
                return int(np.int64(node["column"]))
    low, high, chance = 0, len(proposer.relevance) - 1, uniform(proposer.rng)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if proposer.relevance[middle] <= chance else (low, middle)
    return low


@kernel
def _moments(tree: Tree, proposer: Proposer, sample: Floats) -> tuple[float, float]:
    """A tree's mean and spread on the first probes. Its deviations from the mean are left in `sample`."""
    evaluate(tree, proposer.terrain.probes, 0, ROW_BLOCK, proposer.stack, sample)
    mean = 0.0
    for row in range(ROW_BLOCK):
        mean += sample[row] / ROW_BLOCK
    for row in range(ROW_BLOCK):
        sample[row] -= mean
    spread = math.sqrt(dot(sample, sample) / ROW_BLOCK)
    return mean, spread if spread > 1e-12 * abs(mean) else max(abs(mean), 1.0)


@inline
def _rescale(node: Node, scale: float, shift: float) -> None:
    node["scale"], node["shift"] = node["scale"] * scale, node["shift"] * scale + shift


@inline
def _sign(rng: Random) -> float:
    return 1.0 if uniform(rng) < 0.5 else -1.0


@kernel
def _prepare_operand(tree: Tree, op: int, plain: bool, proposer: Proposer) -> None:
    """Scale and shift a tree to be the last operand of `op`, and to lie within its domain."""
    rng, root = proposer.rng, tree[len(tree) - 1]
    if plain and op == EXP:  # decay is commoner than growth, and both are seldom written with no rate
        _rescale(root, -0.5 * (1 + below(rng, 2)) if uniform(rng) < 0.5 else normal(rng) * 0.5, 0.0)
    for attempt in range(2):
        if attempt or not plain:
            mean, spread = _moments(tree, proposer, proposer.samples[1])
            scale = _sign(rng) * math.exp(0.7 * normal(rng)) / spread
            _rescale(root, scale, normal(rng) * (4 if op == MUL and uniform(rng) < 0.4 else 1) - scale * mean)
        reach = bounds(tree, proposer.terrain.box, proposer.terrain.ranges)
        if not math.isnan(operator_bounds(op, (reach, reach))[0]):
            return
        if attempt or not plain:
            root["shift"] += math.exp(1.5 * normal(rng) - 1) - reach[0]
            return


@kernel
def _random_operand(proposer: Proposer, stock: Stock, out: Tree) -> int:
    """Write an input, or now and then part of one of the model's features."""
    if len(stock.slots) and uniform(proposer.rng) < 0.25:
        tree = _random_feature(stock, proposer.rng)
        part = tree if uniform(proposer.rng) < 0.4 else subtree(tree, _random_point(tree, proposer.rng))
        copy_into(out, part)
        return len(part)
    set_node(out[0], VARIABLE, _random_column(proposer, stock), 1.0, 0.0)
    return 1


@inline
def _random_symbol(proposer: Proposer) -> int:
    return proposer.symbols[below(proposer.rng, len(proposer.symbols))]


@kernel
def _wrap(size: int, op: int, plain: bool, proposer: Proposer, stock: Stock) -> int:
    """Apply an operator to the operand in the scratch parts, finding another if it takes two. Return the new size."""
    rng, parts = proposer.rng, proposer.parts
    first, last = parts[_OPERAND][:size], parts[_OTHER][:0]
    if size >= FEATURE_NODES:
        return size
    if ARITY[op] == 1:
        _prepare_operand(first, op, plain, proposer)
    elif op == POW:
        _prepare_operand(first, op, plain, proposer)
        last = parts[_OTHER][:1]
        set_node(last[0], CONSTANT, 0, 0.0, _EXPONENTS[below(rng, len(_EXPONENTS))])
    else:
        last = parts[_OTHER][: _random_operand(proposer, stock, parts[_OTHER])]
        if op == ADD or op == SUB:  # noqa: SIM109
            ratio = _moments(first, proposer, proposer.samples[1])[1] / _moments(last, proposer, proposer.samples[1])[1]
            _rescale(last[len(last) - 1], _sign(rng) if plain and 0.25 < ratio < 4 else 0.4 * normal(rng) * ratio, 0.0)
        else:
            if op == DIV and uniform(rng) < 0.4:
                first, last = last, first
                if uniform(rng) < 0.5:
                    first = first[:1]
                    set_node(first[0], CONSTANT, 0, 0.0, 1.0)
            if not plain and first[len(first) - 1]["op"] != CONSTANT and uniform(rng) < 0.4:
                _prepare_operand(first, MUL, False, proposer)
            _prepare_operand(last, op, plain, proposer)
    joined, size = parts[_JOINED], len(first) + len(last) + 1
    copy_into(joined, first)
    copy_into(joined[len(first) :], last)
    set_node(joined[size - 1], op, 0, 1.0, 0.0)
    link(joined, size - 1)
    copy_into(parts[_OPERAND], joined[:size])
    return size


@kernel
def _grow(wraps: int, plain: bool, proposer: Proposer, stock: Stock) -> int:
    size = _random_operand(proposer, stock, proposer.parts[_OPERAND])
    for _ in range(wraps):
        size = _wrap(size, _random_symbol(proposer), plain or uniform(proposer.rng) < 0.2, proposer, stock)
    return size


@kernel
def _imitate(new: Tree, old: Tree, proposer: Proposer) -> None:
    """Give a subtree the mean, spread and direction of the one that it replaces, so that the rest still fits it."""
    old_mean, old_spread = _moments(old, proposer, proposer.samples[0])
    new_mean, new_spread = _moments(new, proposer, proposer.samples[1])
    scale = math.copysign(old_spread / new_spread, dot(proposer.samples[0], proposer.samples[1]))
    _rescale(new[len(new) - 1], scale, old_mean - scale * new_mean)


@inline
def _nearest_factor(scale: float) -> float:
    return 0.5 if 0.4 < scale < 0.6 else 2.0 if 1.7 < scale < 2.3 else 1.0


@kernel
def _shake(tree: Tree, proposer: Proposer) -> None:
    """Free, fix or jolt a constant at the root of a tree."""
    rng, root = proposer.rng, tree[len(tree) - 1]
    mean, spread = _moments(tree, proposer, proposer.samples[0])
    choice = uniform(rng)
    if choice < 0.1:
        for at in range(len(tree)):
            tree[at]["shift"] = tree[at]["shift"] if tree[at]["op"] == CONSTANT else 0.0
    elif choice < 0.3 and root["shift"] != 0:
        root["shift"] = 0.0
    elif choice < 0.45 and abs(root["scale"]) != 1:
        root["scale"] = math.copysign(_nearest_factor(abs(root["scale"])), root["scale"])
    elif choice < 0.75:
        root["shift"] += spread * normal(rng) * (0.2 if choice < 0.6 else 1.5)
    else:
        scale = math.exp(0.5 * normal(rng))
        _rescale(root, scale, mean * (1 - scale) if root["shift"] != 0 else 0.0)


@kernel
def _vary(old: Tree, plain: bool, proposer: Proposer, stock: Stock) -> tuple[int, bool]:
    """Leave a subtree's replacement in the scratch parts. Return its size, and whether it should imitate the old."""
    rng, new, root = proposer.rng, proposer.parts[_OPERAND], len(old) - 1
    choice = uniform(rng)
    copy_into(new, old)
    if choice < _SHAKE:
        _shake(new[: len(old)], proposer)
        return len(old), False
    if choice < _RENAME:
        new[0]["op"], new[0]["column"] = VARIABLE, _random_column(proposer, stock)
        new[0]["scale"] = new[0]["scale"] or 1.0
        return len(old), not plain and root == 0
    if choice < _RECAST and root > 0:
        child = first_child(old, root) if uniform(rng) < 0.5 else root - 1
        if old[child]["op"] == CONSTANT:
            child = first_child(old, root) + root - 1 - child
        size = len(subtree(old, child))
        copy_into(new, subtree(old, child))
        if plain and uniform(rng) < 0.7:
            new[size - 1]["shift"] = 0.0
            if uniform(rng) < 0.5:
                new[size - 1]["scale"] = 1.0
        if choice >= _HOIST:
            size = _wrap(size, _random_symbol(proposer), plain or uniform(rng) < 0.3, proposer, stock)
        return size, not plain
    if choice < _WRAP:
        size = _wrap(len(old), _random_symbol(proposer), plain, proposer, stock)
        if uniform(rng) < 0.15:
            size = _wrap(size, _random_symbol(proposer), plain, proposer, stock)
        return size, not plain
    return _grow(below(rng, 3), plain, proposer, stock), not plain


@kernel
def propose(proposer: Proposer, stock: Stock, plainness: float, out: Tree) -> tuple[int, int]:
    """Write a feature. Return its size (0: too large) and its parent term, or the next free one if it has none."""
    rng, terms = proposer.rng, len(stock.slots)
    plain = uniform(rng) < plainness
    if terms == 0 or uniform(rng) < _NEW:
        size = _grow(below(rng, 4), plain, proposer, stock)
        if size > len(out):
            return 0, terms
        copy_into(out, proposer.parts[_OPERAND][:size])
        return size, terms
    term = below(rng, terms)
    parent = stock.trees[stock.slots[term]][: stock.sizes[stock.slots[term]]]
    point = len(parent) - 1 if uniform(rng) < 0.15 else _random_point(parent, rng)
    old = subtree(parent, point)
    size, imitates = _vary(old, plain, proposer, stock)
    new = proposer.parts[_OPERAND][:size]
    if imitates and point < len(parent) - 1:
        _imitate(new, old, proposer)
    return splice(parent, point, new, out), term
