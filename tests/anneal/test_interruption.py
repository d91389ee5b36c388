from unittest.mock import DEFAULT, Mock

import pytest
from sklearn.datasets import make_friedman1

from racegp import RaceRegressor
from racegp.search.anneal import driver


@pytest.mark.parametrize("stage", ["refine", "agree", "finish"])
def test_ctrl_c_between_chains_keeps_the_best_so_far(stage, monkeypatch):
    once = Mock(wraps=getattr(driver, stage), side_effect=[KeyboardInterrupt, DEFAULT])
    monkeypatch.setattr(driver, stage, once)
    X, y = make_friedman1(200, noise=1, random_state=0)
    model = RaceRegressor(random_state=0).fit(X, y)
    assert model.interrupted_
    assert model.score(X, y) > 0.9
