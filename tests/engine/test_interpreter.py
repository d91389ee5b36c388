import pickle

import numpy as np
import pytest
from engine.reference import feature_trees, interpreted, nested, seeded, values_of
from hypothesis import given
from hypothesis import strategies as st

from racegp.evaluation.interpreter import BATCH, as_columns, evaluate, evaluate_forest, make_stack
from racegp.evaluation.prediction import Model, Predictor, feature_values, prediction_cost
from racegp.trees.nodes import MAX_HEIGHT, combine, constant, join_features, plant, variable
from racegp.trees.operators import CODES, COST

TABLE = np.random.default_rng(0).uniform(-1, 1, (2 * BATCH + 37, 3))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-10, atol=1e-10)


@seeded
@given(feature_trees(), st.sampled_from([1, 8, 33, BATCH, BATCH + 1, len(TABLE)]))
def test_a_feature_has_the_values_that_recursion_gives(tree, rows):
    assert_close(interpreted(tree, TABLE[:rows]), values_of(nested(tree), TABLE[:rows]))


def test_a_range_of_rows_goes_to_the_front_and_nothing_else_is_written():
    tree, out = combine("mul", variable(0), combine("sin", variable(2))), np.full(len(TABLE), 9.0)
    evaluate(tree, as_columns(TABLE), 24, 24 + BATCH + 16, make_stack(), out)
    assert_close(out[: BATCH + 16], values_of(nested(tree), TABLE[24 : 24 + BATCH + 16]))
    assert (out[BATCH + 16 :] == 9).all()


@seeded
@given(st.lists(feature_trees(), min_size=1, max_size=4))
def test_a_forest_has_the_values_of_its_trees(trees):
    table = np.tile(TABLE, (2, 1))
    inputs = as_columns(table)
    out = np.zeros((len(trees), inputs.shape[1]))
    evaluate_forest(plant(trees), inputs, make_stack(), out)
    assert_close(out[:, : len(table)], [values_of(nested(tree), table) for tree in trees])


def test_the_tallest_feature_fits_the_stack_and_leaves_constants_intact():
    tree = variable(1)
    for level in range(MAX_HEIGHT):
        tree = combine("sub", combine("neg", variable(0)) if level % 2 else constant(level), tree)
    assert tree[-1]["height"] == MAX_HEIGHT
    assert_close(interpreted(tree, TABLE), values_of(nested(tree), TABLE))


@seeded
@given(st.lists(feature_trees(), max_size=5), st.sampled_from(["C", "F", "strided"]), st.booleans())
def test_predictions_are_the_weighted_sum_of_features_in_any_layout(features, layout, log_target):
    table = TABLE[::2] if layout == "strided" else np.array(TABLE, order=layout)
    coefficients = np.linspace(0.1, 0.01, len(features) + 1)
    model = Model(join_features(features), coefficients, log_target)
    columns = np.column_stack([np.ones(len(table)), *(values_of(nested(feature), table) for feature in features)])
    expected = columns @ coefficients
    assert_close(Predictor(model)(table), np.exp(expected) if log_target else expected)
    assert_close(feature_values(model, table), columns[:, 1:])
    assert table.flags.writeable


def test_a_feature_with_no_coefficient_neither_spoils_nor_costs():
    model = Model(join_features([combine("log", variable(0)), combine("sin", variable(2))]), np.array([1.0, 0.0, 2.0]))
    assert_close(pickle.loads(pickle.dumps(Predictor(model)))(TABLE), 1 + 2 * np.sin(TABLE[:, 2]))
    assert prediction_cost(model) == 1 + COST[CODES["sin"]]


def test_a_table_with_too_few_columns_is_refused():
    with pytest.raises(IndexError, match="reads 3 columns"):
        Predictor(Model(variable(2), np.array([0.0, 1.0])))(TABLE[:, :2])
