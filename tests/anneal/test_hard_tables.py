"""Tables that fool symbolic regression, fitted with the default settings."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

from racegp import RaceRegressor
from racegp.data.downloads import fetch
from racegp.data.problems import read_public

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")


def fitted(X, y, seed=0, groups=None, sample_weight=None, **parameters):
    return RaceRegressor(random_state=seed, **parameters).fit(X, y, sample_weight, groups)


def nodes(model):
    return sum(1 for _ in sympy.preorder_traversal(model.sympy()))


def inputs_used(model):
    return {int(symbol.name[1:]) for symbol in model.sympy().free_symbols}


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.fixture(scope="module")
def concrete():
    if "RACEGP_DATA" not in os.environ:
        pytest.skip("needs the concrete table in RACEGP_DATA")
    return read_public("concrete", fetch("Concrete_Data.xls"))[:2]


@pytest.fixture(scope="module", params=["friedman", "concrete"])
def halves(request):
    X, y = (
        request.getfixturevalue("concrete")
        if request.param == "concrete"
        else make_friedman1(800, 6, noise=1, random_state=0)
    )
    return train_test_split(X, y, random_state=0)


@pytest.mark.parametrize("seed", range(5))
def test_years_stay_years(seed):
    years = np.arange(1990.0, 2021)[:, None]
    assert fitted(years, 2 * years[:, 0] + 3, seed).text() == "2*x0 + 3"


def test_a_near_copy_of_a_column_brings_no_cancelling_coefficients():
    rng = np.random.default_rng(0)
    a = rng.normal(size=200)
    model = fitted(np.column_stack([a, a + 1e-9 * rng.normal(size=200)]), a**2)
    assert abs(model.coef_).sum() == pytest.approx(1)


def test_zero_and_duplicated_columns_change_nothing_that_matters():
    X, y = make_friedman1(200, 5, noise=1, random_state=0)
    X = np.column_stack([X, np.zeros(200), X[:, 3]])
    model = fitted(X, y)
    assert model.score(X, y) > 0.93
    assert 5 not in inputs_used(model)


@pytest.mark.parametrize(("rows", "columns", "seeds"), [(5, 3, 10), (30, 13, 50), (20, 60, 10)])
def test_few_rows_give_a_finite_modest_model(rows, columns, seeds):
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows + 500, columns))
        y = X[:, 0] + 0.5 * X[:, 1] * X[:, 2] + 0.5 * rng.normal(size=len(X))
        model = fitted(X[:rows], y[:rows], seed)
        assert abs(model.predict(X)).max() < 20 * y.std()
        assert nodes(model) <= 20 + rows


def test_pure_noise_gives_a_constant():
    noise = [np.random.default_rng(seed).normal(size=(40, 21)) for seed in range(20)]
    assert sum(not inputs_used(fitted(table[:, 1:], table[:, 0], seed)) for seed, table in enumerate(noise)) >= 18


@pytest.mark.parametrize("seed", range(3))
def test_at_most_one_of_500_noise_columns_enters(halves, seed):
    X, X_test, y, y_test = halves
    rng = np.random.default_rng(seed)
    model = fitted(np.hstack([X, rng.normal(size=(len(X), 500))]), y, seed)
    assert sum(column >= X.shape[1] for column in inputs_used(model)) <= 1
    assert model.score(np.hstack([X_test, rng.normal(size=(len(X_test), 500))]), y_test) > 0.78


@pytest.mark.parametrize("seed", range(3))
def test_at_most_one_of_500_noise_columns_enters_beside_skewed_errors(seed):
    path = Path(os.environ.get("RACEGP_DATA", "")) / "../tables/insurance.csv"
    if not path.exists():
        pytest.skip("needs the insurance table beside RACEGP_DATA")
    table = pd.read_csv(path)
    noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(table), 500))).add_prefix("noise")
    model = fitted(table.drop(columns="charges").join(noise), table["charges"], seed)
    assert sum(symbol.name.startswith("noise") for symbol in model.sympy().free_symbols) <= 1
    assert model.rmse_ < 0.42 * table["charges"].std()


def test_repeated_rows_give_the_accuracy_and_size_of_single_ones():
    X, X_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True, scaled=False), random_state=0)
    copies, single = np.random.default_rng(0).integers(2, 6, len(y)), fitted(X, y)
    assert fitted(X.repeat(3, axis=0), y.repeat(3)).text() == single.text()
    uneven = fitted(X.repeat(copies, axis=0), y.repeat(copies))
    assert uneven.score(X_test, y_test) > single.score(X_test, y_test) - 0.03
    assert nodes(uneven) < 1.5 * nodes(single) + 10


@pytest.mark.parametrize("seed", range(3))
def test_named_batches_are_not_memorised(seed):
    rng, batch = np.random.default_rng(seed), np.arange(400) // 10
    X = rng.normal(size=(1040, 4))
    y = X[:, 0] + rng.normal(size=1040)
    model = fitted(X[batch] + 0.01 * rng.normal(size=(400, 4)), y[batch] + 0.01 * rng.normal(size=400), seed, batch)
    assert model.score(X[40:], y[40:]) > 0.3
    assert nodes(model) < 25


def test_unrelated_walks_in_order_mostly_give_a_constant():
    walks = [np.random.default_rng(seed).normal(size=(400, 2)).cumsum(axis=0) for seed in range(10)]
    assert sum(not inputs_used(fitted(walk[:, :1], walk[:, 1], ordered=True)) for walk in walks) >= 8


@pytest.mark.parametrize("pick", [np.argmin, np.argmax, lambda y: 17])
def test_a_mistyped_target_is_named_and_does_no_harm(halves, pick):
    X, X_test, y, y_test = halves
    mistyped = y.copy()
    mistyped[pick(y)] *= 100
    model = fitted(X, mistyped)
    assert pick(y) in model.outliers_
    assert model.score(X_test, y_test) > fitted(X, y).score(X_test, y_test) - 0.03


@pytest.mark.parametrize("seed", range(3))
def test_a_heavy_tailed_target_keeps_its_mean(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 3))
    y = np.exp(0.5 * X[:, 0] + 1.5 * rng.normal(size=1000))
    assert fitted(X, y, seed).predict(X).mean() == pytest.approx(y.mean(), rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_rate_over_five_decades_is_the_exponential_of_a_formula(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.uniform(280, 460, 1300), rng.uniform(0.5, 2, 1300)])
    y = 1e7 * X[:, 1] * np.exp(-7500 / X[:, 0]) * (1 + 0.05 * rng.normal(size=1300))
    model = fitted(X[:300], y[:300], seed)
    assert model.formula_.model.log_target
    assert np.median(abs(model.predict(X[300:]) / y[300:] - 1)) < 0.05
    assert not fitted(X[:300], y[:300], target_scale="linear").formula_.model.log_target


@pytest.mark.parametrize("seed", range(5))
def test_old_concrete_is_no_worse_than_twice_a_line(concrete, seed):
    X, y = concrete
    young = X[:, -1] <= 100
    line, model = LinearRegression().fit(X[young], y[young]), fitted(X[young], y[young], seed)
    assert rmse(model, X[~young], y[~young]) < 2 * rmse(line, X[~young], y[~young])


@pytest.mark.parametrize("seed", range(5))
def test_a_setting_between_tested_ones_is_no_worse_than_twice_a_line(seed):
    rng, setting = np.random.default_rng(seed), np.arange(540) % 9
    shapes = np.column_stack([np.linspace(1, 3, 9), 10 / np.linspace(1, 3, 9) + rng.normal(0, 0.1, 9)])
    X = np.column_stack([shapes[setting], rng.uniform(size=540)])
    y = (3 * shapes[:, 0] + rng.normal(0, 0.5, 9))[setting] + 2 * X[:, 2] + rng.normal(0, 0.1, 540)
    misses = np.zeros(2)
    for tested in (setting != left_out for left_out in (2, 4, 6)):
        models = fitted(X[tested], y[tested], seed), LinearRegression().fit(X[tested], y[tested])
        misses += [rmse(model, X[~tested], y[~tested]) ** 2 for model in models]
    assert np.sqrt(misses[0] / misses[1]) < 2


@pytest.mark.parametrize(
    ("inputs", "target"),
    [
        (lambda X: X * 1e-30, 1e30),
        (lambda X: X * [1e30, 1, 1, 1e-30, 1], 1e-30),
        (lambda X: np.round(X * 1e7) + 1e18, 1),
    ],
)
def test_units_do_not_change_the_accuracy(inputs, target):
    X, y = make_friedman1(1400, 5, noise=1, random_state=0)
    plain, scaled = fitted(X[:400], y[:400]), fitted(inputs(X[:400]), target * y[:400])
    assert scaled.score(inputs(X[400:]), target * y[400:]) == pytest.approx(plain.score(X[400:], y[400:]), abs=0.005)


@pytest.mark.parametrize("operators", [("add", "mul"), ("tanh", "add")])
def test_only_the_chosen_operators_are_used(operators):
    X = np.random.default_rng(0).uniform(1, 5, (100, 2))
    formula = fitted(X, np.sqrt(X[:, 0] / X[:, 1]), operators=operators, max_evaluations=30_000).sympy()
    assert {type(call).__name__ for call in formula.atoms(sympy.Function)} <= set(operators)
    assert all(power.exp.is_Integer and power.exp > 0 for power in formula.atoms(sympy.Pow))


def test_every_entry_of_the_front_is_finite_throughout_the_training_ranges(halves):
    X, _, y, _ = halves
    model, rng = fitted(X, y), np.random.default_rng(0)
    anywhere = X.min(axis=0) + np.ptp(X, axis=0) * rng.uniform(-0.2, 1.2, (20_000, X.shape[1])).clip(0, 1)
    assert all(np.isfinite(model.pick(entry).predict(anywhere)).all() for entry in range(len(model.front_)))
