import math

import numpy as np
import pytest
from engine.reference import feature_trees, interpreted, seeded
from hypothesis import given

from racegp.evaluation.interpreter import make_stack
from racegp.search.anneal.features import FEATURE_NODES, bounds, find_constants, normalise
from racegp.search.anneal.proposals import Stock, make_proposer, propose
from racegp.search.anneal.terrain import make_terrain, wildness
from racegp.trees.nodes import NODE, combine, constant, link, variable
from racegp.trees.operators import ARITY, CODES, NAMES
from racegp.trees.randomness import random_state

TABLE = np.random.default_rng(0).uniform(1, 3, (200, 3))
TERRAIN = make_terrain(TABLE, TABLE.min(axis=0), TABLE.max(axis=0), np.random.default_rng(0))


def lineage(operators, count):
    """Proposals, each of which may become a parent of later ones."""
    proposer = make_proposer(operators, np.array([1 / 3, 2 / 3, 1]), random_state(0), TERRAIN, make_stack())
    trees, sizes, out = np.zeros((4, FEATURE_NODES), NODE), np.ones(4, np.int64), np.zeros(FEATURE_NODES, NODE)
    trees[:, :1] = variable(0)
    for number in range(count):
        size, _ = propose(proposer, Stock(trees, sizes, np.arange(4)), 0.3, out)
        if size:
            yield out[:size].copy()
            if size < 12 and np.isfinite(interpreted(out[:size], TABLE)).all():
                trees[number % 4], sizes[number % 4] = out, size


@pytest.mark.parametrize("operators", [NAMES[3:], ("add", "mul"), ("sub", "pow"), ("tanh",)])
def test_proposals_are_well_formed_and_use_the_chosen_operators(operators):
    used = set()
    for tree in lineage(operators, 600):
        relinked = tree.copy()
        for node in range(len(tree)):
            link(relinked, node)
        assert relinked.tobytes() == tree.tobytes()
        assert np.sum(1 - ARITY[tree["op"]]) == 1
        assert tree["column"].max() < 3
        used |= {NAMES[op] for op in tree["op"]}
    assert used - {"constant", "variable"} == set(operators) - ({"sub"} if "add" in operators else set())


def test_the_normal_form_differs_only_by_a_scale_and_a_shift():
    checked = 0
    for tree in lineage(NAMES[3:], 1500):
        before = interpreted(tree, TABLE)
        if np.isfinite(before).all() and before.std() > 1e-4 * abs(before).max() and CODES["sin"] not in tree["op"]:
            normalise(tree)
            after = interpreted(tree, TABLE)
            assert abs(np.corrcoef(before, after)[0, 1]) == pytest.approx(1, abs=1e-6)
            checked += 1
    assert checked > 500


def test_the_normal_form_has_no_redundant_constant():
    tree = combine("mul", variable(0, 2, 4), combine("exp", variable(1, -3, 5), scale=7), scale=9, shift=1)
    normalise(tree)
    assert tree[["scale", "shift"]].tolist() == [(1, 2), (-3, 0), (1, 0), (1, 0)]
    assert find_constants(tree, np.zeros(8, np.int64)) == 2


@seeded
@given(feature_trees(unary=("sin", "cos", "sqrt", "log", "exp", "square", "abs"), binary=("add", "mul", "div")))
def test_a_feature_with_bounds_stays_within_them(tree):
    low, high = bounds(tree, np.array([[1.0, 3.0]] * 3), np.zeros((len(tree), 2)))
    values = interpreted(tree, TABLE)
    slack = 1e-9 * (1 + abs(low) + abs(high))
    assert math.isnan(low) or ((values >= low - slack) & (values <= high + slack)).all()


def wildness_of(tree):
    values = interpreted(tree, TABLE)
    return wildness(tree, values.mean(), values.std(), TERRAIN, make_stack())


def test_wildness_grows_with_steepness_and_with_swings_beyond_the_data():
    assert wildness_of(variable(0)) < 1.5
    assert wildness_of(combine("sin", variable(0, 20))) > 10 * wildness_of(combine("sin", variable(0)))
    assert wildness_of(combine("exp", variable(0, 3))) > 10 * wildness_of(combine("log", variable(0)))


@pytest.mark.parametrize(
    "tree",
    [
        combine("div", constant(1), variable(0, 1, -2.0001)),
        combine("log", variable(0, 1, -0.99)),  # defined on every row, but not just beyond them
        combine("abs", variable(0, 1, -1.01)),
        combine("mul", variable(0, 1, 1e7), variable(1)),
    ],
)
def test_poles_edges_and_drowned_inputs_are_refused(tree):
    assert wildness_of(tree) == math.inf
