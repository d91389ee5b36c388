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
