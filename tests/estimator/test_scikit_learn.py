import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from racegp import RaceRegressor
from racegp.errors import RaceError
from racegp.search import methods

X = np.random.default_rng(0).uniform(1, 5, (90, 3))
y = X[:, 0] * X[:, 1] + np.random.default_rng(1).normal(0, 0.1, 90)


def quick(**parameters):
    return RaceRegressor(**{"max_evaluations": 2000, "random_state": 0} | parameters)


@pytest.fixture
def searches(monkeypatch):
    """The method, settings and task of each search that runs."""
    calls, search = [], methods.search
    monkeypatch.setattr(methods, "search", lambda *call: calls.append(call) or search(*call))
    return calls


@estimator_checks.parametrize_with_checks([RaceRegressor(max_evaluations=2000)])
def test_conformance(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_feature_names_conform(check):
    check("RaceRegressor", quick())


def test_in_a_pipeline_as_regressor_and_as_transformer():
    assert make_pipeline(StandardScaler(), quick()).fit(X, y).score(X, y) > 0.98
    features = make_pipeline(quick(), LinearRegression()).fit(X, y)
    np.testing.assert_allclose(features.predict(X), features[0].predict(X), rtol=0.02)


def test_grid_search_over_methods_and_numpy_values():
    grid = {"method": ["anneal", "ar2"], "max_evaluations": np.array([500, 1000])}
    search = GridSearchCV(quick(), grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.9


def test_two_processes_score_like_one():
    alone, together = (cross_val_score(quick(), X, y, cv=2, n_jobs=jobs, error_score="raise") for jobs in (1, 2))
    assert alone.tolist() == together.tolist()


def test_groups_are_routed_to_the_search(searches):
    groups = np.repeat(list("abcdef"), 15)
    with sklearn.config_context(enable_metadata_routing=True):
        cross_val_score(quick().set_fit_request(groups=True), X, y, cv=GroupKFold(2), params={"groups": groups})
    assert [task.groups.tolist() for _, _, task in searches] == [[0] * 15 + [1] * 15 + [2] * 15] * 2


def test_pickle_keeps_the_model_and_clone_does_not():
    model = quick().fit(X, y)
    expected = model.predict(X)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == expected).all()
    with pytest.raises(NotFittedError):
        clone(model).sympy()
    assert (clone(model).fit(X, y).predict(X) == expected).all()


@pytest.mark.parametrize("method", methods.METHODS)
def test_every_method_reports_the_error_of_its_own_predictions(method):
    model = quick(method=method, max_evaluations=600).fit(X, y)
    assert model.rmse_ == pytest.approx(np.sqrt(np.mean((model.predict(X) - y) ** 2)), abs=1e-6 * y.std())
    assert model.rmse_ < y.std()
    assert clone(model).fit(X, y).text() == model.text()


def test_parameters_reach_the_search(searches):
    quick(operators=["add", "mul"], racing=False, ordered=True, n_jobs=2, settings={"penalty": "size"}).fit(X, y)
    quick(method="apgp", concurrency=np.int64(7), max_evaluations=10, max_time=60).fit(X, y)
    quick(method="tc", n_jobs=-1, max_evaluations=10, random_state=5).fit(X, y)
    (_, anneal, ordered), (_, apgp, _), (_, tc, seeded) = searches
    assert (anneal.operators, anneal.racing, anneal.workers, anneal.penalty) == (("add", "mul"), False, 2, "size")
    assert (apgp.concurrency, apgp.max_time, apgp.workers, apgp.clock) == (7, 60, 1, "cost")
    assert (tc.workers, tc.clock, seeded.seed, ordered.ordered, seeded.ordered) == (1, "cost", 5, True, False)


def test_a_parameter_that_the_method_lacks_is_pointed_out():
    with pytest.warns(UserWarning, match="target_scale is ignored"):
        quick(method="std", max_evaluations=10, target_scale="log").fit(X, y)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"method": "aneal"}, "Did you mean 'anneal'"),
        ({"operators": ["add", "sine"]}, "Did you mean 'sin'"),
        ({"operators": "add"}, "operators"),
        ({"max_time": -1}, "max_time"),
        ({"max_evaluations": 1.5}, "max_evaluations"),
        ({"target_scale": "sqrt"}, "target_scale"),
        ({"settings": {"penality": "size"}}, "Did you mean 'penalty'"),
        ({"settings": {"max_evaluations": 5}}, "both"),
        ({"settings": ["penalty"]}, "dict"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"ordered": "yes"}, "ordered"),
        ({"missing_values": "none"}, "missing_values"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_a_bad_parameter_is_named(parameters, cause):
    with pytest.raises(RaceError, match=cause):
        quick(**parameters).fit(X, y)


def test_rows_with_no_weight_or_no_target_never_reach_the_search(searches):
    weights, target = np.r_[0.0, np.full(89, 2.0)], pd.Series(y).mask(np.arange(90) == 5)
    table = pd.DataFrame(np.vstack([[1e6] * 3, X[1:]]), index=np.arange(90) + 100)
    with pytest.warns(UserWarning, match="Dropped 1 row with no 'y': row 105"):
        model = quick().fit(table, target, sample_weight=weights, groups=np.arange(90) // 2)
    [(_, _, task)] = searches
    assert task.target.tolist() == np.delete(y, [0, 5]).tolist()
    assert (task.groups[:5].tolist(), task.weights.tolist()) == ([0, 1, 1, 2, 3], [2.0] * 88)
    assert max(column.high for column in model.formula_.inputs.columns) < 5
