import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from racegp import RaceRegressor
from racegp.search.methods import resolve, search
from racegp.search.task import Task

X, Y = make_friedman1(60_000, 6, noise=1, random_state=0)
ROWS = 50_000  # more than the top rung holds


def fitted(X, y, sample_weight=None, **parameters):
    return RaceRegressor(random_state=0, max_evaluations=60_000, **parameters).fit(X, y, sample_weight)


def test_racing_sees_far_fewer_cases_and_is_as_accurate():
    task = Task(X[:12_000], Y[:12_000], 0)
    raced, full = (
        search("anneal", resolve("anneal", {"racing": racing, "max_evaluations": 40_000}), task)
        for racing in ("auto", False)
    )
    assert raced.counts["cases"] < full.counts["cases"] / 4
    assert raced.best.rmse < 1.01 * full.best.rmse


def test_the_order_of_the_rows_and_the_number_of_workers_do_not_matter():
    order, model = np.argsort(Y[:ROWS]), fitted(X[:ROWS], Y[:ROWS])
    assert fitted(X[order], Y[order], n_jobs=2).text() == model.text()
    assert model.score(X[ROWS:], Y[ROWS:]) > 0.955


def test_a_rare_category_is_found():
    rare = np.arange(ROWS) >= ROWS - 20
    model = fitted(np.column_stack([X[:ROWS], rare]), Y[:ROWS] + 30 * rare)
    effect = np.diff([model.predict(np.column_stack([X[:100], np.full(100, level)])) for level in (0, 1)], axis=0)
    assert effect.mean() == pytest.approx(30, abs=2)


def test_heavy_tailed_noise_does_not_mislead():
    clean = make_friedman1(60_000, 6, noise=0, random_state=0)[1]
    model = fitted(X[:ROWS], clean[:ROWS] + np.random.default_rng(0).standard_t(2.2, ROWS))
    assert model.score(X[ROWS:], clean[ROWS:]) > 0.99


def test_the_front_stores_its_errors_on_all_rows_with_their_weights():
    weights = np.random.default_rng(0).uniform(0.2, 3, ROWS)
    model = fitted(X[:ROWS], Y[:ROWS], weights)
    assert len(model.front_) > 3
    for entry, stored in enumerate(model.front_["rmse"]):
        residuals = model.pick(entry).predict(X[:ROWS]) - Y[:ROWS]
        assert stored == pytest.approx(np.sqrt(np.average(residuals**2, weights=weights)))
        assert abs(np.average(residuals, weights=weights)) < 0.02 * stored
