import numpy as np
import pytest
import sympy

from benchmarks.laws import LAWS, recovers
from racegp import RaceRegressor


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("law", LAWS)
def test_a_law_is_recovered(law, noise):
    assert recovers(law, noise, seed=0)


def test_the_check_refuses_a_formula_that_only_fits():
    assert not recovers("a*exp(-b/2)", 0, seed=0, operators=("add", "mul"))


def test_constants_come_out_as_they_were_written():
    X = np.random.default_rng(0).uniform(1, 5, (200, 2))
    model = RaceRegressor(random_state=0).fit(X, 6.283 * X[:, 0] * np.exp(-X[:, 1] / 2) + 7)
    assert {float(number) for number in model.sympy().atoms(sympy.Number)} == {6.283, -0.5, 7}


@pytest.mark.parametrize("seed", [1, 13])
def test_bad_values_at_the_edge_of_the_data_bring_no_exploding_term(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 0.1, (1150, 3))
    y = 5 / X[:, 0] + 0.005 * rng.normal(size=len(X))
    y[np.argsort(X[:150, 0])[-2:]] += 0.03, 0.25
    assert RaceRegressor(random_state=seed).fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.98


@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_product_of_inputs_that_change_sign_is_found(noise):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (200, 6))
    y = X[:, :4].prod(axis=1)
    model = RaceRegressor(random_state=0).fit(X, y + noise * y.std() * rng.normal(size=200))
    assert model.score(X, y) > 0.999
