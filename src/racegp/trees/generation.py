"""Random trees, of an exact size or by ramped half-and-half."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from racegp.jit import kernel
from racegp.native import copy_into
from racegp.simd import Integers
from racegp.trees.nodes import MAX_NODES, NODE, Tree, link, set_node
from racegp.trees.operators import ARITY, CODES, CONSTANT, TAG, VARIABLE
from racegp.trees.randomness import Random, below, uniform

EXACT, FULL, GROW = range(3)  # a tree's budget is its size, its depth, or the most that its depth may be
RAMP_DEPTHS = 4
RAMP_NODES = 2 ** (RAMP_DEPTHS + 1)
CONSTANT_STEP, CONSTANT_COUNT = 0.05, 100


class Grammar(NamedTuple):
    """What trees are made of."""

    symbols: Integers  # the operators' codes, then TAG
    columns: int
    has_unary: bool
    holes: Integers  # scratch: the budget of each subtree still to be made, and whether it may be a tag


def make_grammar(operators: Sequence[str], columns: int) -> Grammar:
    codes = [CODES[name] for name in operators]
    has_unary = bool((ARITY[codes] == 1).any())
    return Grammar(np.array([*codes, TAG]), columns, has_unary, np.zeros((MAX_NODES, 2), np.int64))


@kernel
def _pick_symbol(grammar: Grammar, rng: Random, shape: int, budget: int, may_be_tag: bool) -> int:
    """An operator or tag for a subtree with this budget, or VARIABLE for any leaf."""
    choices = len(grammar.symbols) - (0 if may_be_tag else 1)
    if shape == EXACT:
        if budget == 1 or (budget == 2 and not grammar.has_unary):
            return VARIABLE
    elif budget == 0 or (shape == GROW and below(rng, choices + grammar.columns + 1) >= choices):
        return VARIABLE
    while True:
        symbol = grammar.symbols[below(rng, choices)]
        if shape != EXACT or ARITY[symbol] < budget:
            return symbol


@kernel
def _share_nodes(grammar: Grammar, rng: Random, nodes: int) -> int:
    """How many of `nodes` the first of two children gets. Trees with no unary operator have odd sizes."""
    return 1 + (below(rng, nodes - 1) if grammar.has_unary else 2 * below(rng, nodes // 2))


@kernel
def random_tree(grammar: Grammar, rng: Random, shape: int, budget: int, tagged: bool, out: Tree) -> int:
    """Write a random tree and return its size. Below a tag, another tag is as likely as any one operator."""
    holes, open_holes, at = grammar.holes, 1, len(out)
    holes[0, 0], holes[0, 1] = budget, 0
    while open_holes:
        open_holes -= 1
        budget, may_be_tag, is_root = holes[open_holes, 0], holes[open_holes, 1] == 1, at == len(out)
        at -= 1
        if tagged and is_root:
            symbol = TAG
        else:
            symbol = _pick_symbol(grammar, rng, FULL if is_root and shape == GROW else shape, budget, may_be_tag)
        column = below(rng, grammar.columns + 1) if symbol == VARIABLE else 0
        if symbol == VARIABLE and column == grammar.columns:
            set_node(out[at], CONSTANT, 0, 0.0, (1 + below(rng, CONSTANT_COUNT)) / (1 / CONSTANT_STEP))
        else:
            set_node(out[at], symbol, column, 1.0, 0.0)
        splits = shape == EXACT and ARITY[symbol] == 2
        share = _share_nodes(grammar, rng, budget - 1) if splits else budget - 1
        for _ in range(ARITY[symbol]):
            holes[open_holes, 0], holes[open_holes, 1] = share, symbol == TAG
            open_holes += 1
            share = budget - 1 - share if splits else share
    size = len(out) - at
    copy_into(out, out[at:])
    for node in range(size):
        link(out, node)
    return size


@kernel
def ramped_tree(grammar: Grammar, rng: Random, tagged: bool, out: Tree) -> int:
    """Ramped half-and-half. `out` holds at least RAMP_NODES."""
    return random_tree(grammar, rng, FULL if uniform(rng) < 0.5 else GROW, 1 + below(rng, RAMP_DEPTHS), tagged, out)


def distinct_trees(grammar: Grammar, rng: Random, count: int, size: int, tagged: bool) -> list[Tree]:
    """Fixed-length initialisation: trees that differ in more than their constants, while the grammar has enough."""
    trees: list[Tree] = []
    seen: set[bytes] = set()
    out, repeats = np.zeros(size, NODE), 0
    while len(trees) < count:
        tree = out[: random_tree(grammar, rng, EXACT, size, tagged, out)]
        symbols = tree["op"].tobytes() + tree["column"].tobytes()
        if symbols in seen and repeats < 20 * count:
            repeats += 1
        else:
            seen.add(symbols)
            trees.append(tree.copy())
    return trees
