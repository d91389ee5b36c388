import math

import numpy as np
import pytest
from engine.reference import feature_trees, nested, rmse, seeded, values_of
from hypothesis import given
from hypothesis import strategies as st

from racegp.evaluation.fitting import MAX_COEFFICIENTS, fit_tree, make_fitter, make_rows
from racegp.evaluation.prediction import Model, Predictor
from racegp.search.settings import PAPER_OPERATORS
from racegp.trees.generation import distinct_trees, make_grammar
from racegp.trees.nodes import combine, constant, join_features, variable
from racegp.trees.randomness import random_state

RNG = np.random.default_rng(0)
TABLE, NOISE, WEIGHTS = RNG.normal(size=(70, 3)), RNG.normal(size=70), RNG.uniform(0.1, 5, 70)
A, B, C = TABLE.T
TARGET = 3 + 2 * A - B + 0.1 * NOISE


def fitted(fitter, tree):
    coefficients = np.full(MAX_COEFFICIENTS, math.nan)
    fit = fit_tree(fitter, tree, coefficients)
    return fit, Model(tree, coefficients[: fit.features + 1])


def fit_columns(columns, target, measured=False):
    table = np.column_stack(columns)
    tree = join_features([variable(column) for column in range(len(columns))])
    fit, model = fitted(make_fitter(make_rows(table, target), measured), tree)
    assert fit.error == pytest.approx(rmse(Predictor(model)(table) - target), abs=1e-6 * target.std())
    return fit, model


def best_error(columns, target, weights=None):
    design, roots = np.column_stack([np.ones(len(target)), *columns]), np.sqrt(1.0 if weights is None else weights)
    solution = np.linalg.lstsq((design.T * roots).T, target * roots, rcond=1e-10)[0]
    return rmse(design @ solution - target, weights)


@seeded
@given(st.lists(feature_trees(), min_size=2, max_size=8), st.sampled_from([None, WEIGHTS]))
def test_the_fit_is_numpys_least_squares(features, weights):
    fit, model = fitted(make_fitter(make_rows(TABLE, TARGET, weights), False), join_features(features))
    columns = [values_of(nested(feature), TABLE) for feature in features]
    assert fit.features == len(features)
    assert fit.error == pytest.approx(best_error(columns, TARGET, weights), rel=1e-6)
    assert fit.error == pytest.approx(rmse(Predictor(model)(TABLE) - TARGET, weights), rel=1e-8)


@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize(
    "columns",
    [
        pytest.param([A, 0 * A, B, 0 * A + 0.1], id="constant"),
        pytest.param([A, A, B, -3 * A, A + B], id="dependent"),
        pytest.param([A, A + 1e-9 * NOISE, B], id="nearly collinear"),
        pytest.param([1e30 * A, 1e-30 * B], id="scaled"),
        pytest.param([1e140 * A, 1e-140 * B, 1e300 * C, 1e-310 * C], id="scaled to the limits"),
        pytest.param([A + 1e6, B, 1 + 1e-15 * NOISE], id="offset"),
    ],
)
def test_useless_features_get_no_coefficient_and_still_count(columns, measured):
    fit, model = fit_columns(columns, TARGET, measured)
    assert fit.error == pytest.approx(best_error([A, B], TARGET), rel=1e-6)
    assert (fit.features, fit.rank, np.count_nonzero(model.coefficients[1:])) == (len(columns), 2, 2)


@pytest.mark.parametrize(("scale", "offset"), [(1e30, 0), (1e-30, 0), (1, 1e9)])
def test_the_targets_units_do_not_matter(scale, offset):
    fit, _ = fit_columns([A, B], scale * TARGET + offset)
    assert fit.error / scale == pytest.approx(best_error([A, B], TARGET), rel=1e-5)


def test_more_features_than_rows_interpolate():
    fit, _ = fit_columns(list(np.random.default_rng(1).normal(size=(50, 12))), TARGET[:12])
    assert (fit.features, fit.rank) == (50, 11)
    assert fit.error < 1e-9


def test_an_ill_conditioned_basis_reports_the_error_that_it_really_has():
    x = np.linspace(1, 2, 70)
    fit, _ = fit_columns([x**power for power in range(1, 40)], NOISE)
    assert 0.5 * NOISE.std() < fit.error <= best_error([x, x**2], NOISE)


def test_a_constant_target_gives_the_constant():
    fit, model = fitted(make_fitter(make_rows(TABLE, np.full(70, 4.2)), False), join_features([variable(0)] * 2))
    assert (fit.error, list(model.coefficients)) == (0, [4.2, 0, 0])


@pytest.mark.parametrize("row", [0, 40, 69])
def test_one_value_that_is_not_finite_gives_the_worst_error(row):
    fitter, pole = make_fitter(make_rows(TABLE, TARGET), False), combine("div", constant(1), variable(0, 1, -A[row]))
    for tree in (pole, combine("sin", pole), join_features([variable(1), pole]), join_features([pole, pole])):
        assert fitted(fitter, tree)[0].error == math.inf


def test_a_plain_tree_is_not_regressed():
    fit, model = fitted(make_fitter(make_rows(TABLE, TARGET, WEIGHTS), False), combine("sin", variable(0)))
    assert list(model.coefficients) == [0, 1]
    assert fit.error == pytest.approx(rmse(np.sin(A) - TARGET, WEIGHTS))


def test_reused_columns_and_products_change_nothing():
    """Far more features pass than the store keeps, and one model outgrows its ring."""
    pool = distinct_trees(make_grammar(PAPER_OPERATORS, 3), random_state(0), 2500, 7, False)
    pool = [feature for feature in pool if np.isfinite(values_of(nested(feature), TABLE)).all()]
    rows, rng = make_rows(TABLE, TARGET), np.random.default_rng(2)
    cached, uncached = make_fitter(rows, False), make_fitter(rows, True)
    for step in range(400):
        picks = (6 * step + rng.integers(0, 60, 450 if step == 200 else 20) * (1 + 20 * (step == 200))) % len(pool)
        tree = join_features([pool[pick] for pick in picks])
        (fit, model), (fresh, fresh_model) = fitted(cached, tree), fitted(uncached, tree)
        assert fit._replace(time=0) == fresh._replace(time=0)
        np.testing.assert_array_equal(model.coefficients, fresh_model.coefficients)


def test_the_cost_clock_ignores_the_cache_and_rises_with_the_work():
    fitter, leaves = make_fitter(make_rows(TABLE, TARGET), False), [variable(0), variable(1)]
    plain, dearer = join_features(leaves), join_features([leaves[0], combine("sin", leaves[1])])
    first, again, more = (fitted(fitter, tree)[0].time for tree in (plain, plain, dearer))
    longer = fitted(make_fitter(make_rows(np.tile(TABLE, (9, 1)), np.tile(TARGET, 9)), False), plain)[0].time
    assert 0 < first == again < min(more, longer)


def test_the_measured_clock_times_the_whole_evaluation_every_time():
    fitter = make_fitter(make_rows(TABLE, TARGET), True)
    for _ in range(2):
        fitted(fitter, join_features([variable(0), variable(1)]))
        fitter.rows.inputs[0] = fitter.rows.target  # a cache would not see this
    fit, _ = fitted(fitter, join_features([variable(0), variable(1)]))
    assert fit.error < 1e-9 and 0 < fit.time < 1
