import math

import numpy as np
import pandas as pd
import pytest

from racegp import choose_best
from racegp.errors import RaceError

RNG = np.random.default_rng(0)
X = np.sort(RNG.uniform(-2, 2, (50_000, 1)), axis=0)
Y = 2 * X[:, 0] + RNG.normal(0, 1, len(X))


class Line:
    def __init__(self, slope):
        self.slope, self.rows = slope, 0

    def predict(self, table):
        self.rows += len(table)
        return self.slope * np.asarray(table)


def test_the_best_is_found_from_few_rows_and_brace_needs_fewer_than_race():
    spent = {}
    for test in ("brace", "race"):
        models = [Line(slope) for slope in (0, 1.7, 2, 2.4, 5)]
        choice = choose_best(models, X, Y, test=test)
        assert (choice.best, choice.model) == (2, models[2])
        assert list(choice.cases.values()) == [model.rows for model in models]
        assert choice.errors[2] == pytest.approx(1, abs=0.2) and choice.cases[4] == 256
        spent[test] = sum(choice.cases.values())
    assert spent["brace"] < spent["race"] < len(X)


def test_names_frames_functions_weights_and_own_errors():
    frame, y = pd.DataFrame({"x": X[:, 0]}, index=RNG.permutation(len(X))), np.abs(X[:, 0])
    models = {"left": lambda table: -table["x"], "right": lambda table: table["x"]}
    assert choose_best(models, frame, y, sample_weight=X[:, 0] < 0).best == "left"
    assert choose_best(models, frame, y, sample_weight=1 + 9 * (X[:, 0] > 0), error="absolute").best == "right"
    guesses = [lambda table, cut=cut: np.where(table[:, 0] > cut, "up", "down") for cut in (1, 0, -1)]
    assert choose_best(guesses, X, np.where(Y > 0, "up", "down"), error=np.not_equal).best == 1


def test_twins_stop_at_once_a_failure_loses_and_few_rows_are_all_used():
    choice = choose_best([Line(math.nan), Line(2), Line(2)], X, Y, gamma=0)
    assert (choice.best, choice.errors[0], set(choice.cases.values())) == (1, math.inf, {256})
    assert choose_best([Line(2)], X[:3].tolist(), Y[:3]).errors[0] == pytest.approx(
        np.mean((2 * X[:3, 0] - Y[:3]) ** 2)
    )


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {}, "no models"),
        (["line"], {}, "Model 0 has no `predict`"),
        ([lambda table: np.zeros(3)], {}, r"shape \(3,\) for 256 rows"),
        ([Line(math.inf)], {}, "No model has a finite error"),
        ([Line(1)], {"y": Y[:5]}, "X has 50000 rows, y 5"),
        ([Line(1)], {"y": Y * math.nan}, "y must be one finite number"),
        ([Line(1)], {"sample_weight": Y}, "must not be negative"),
        ([Line(1)], {"error": "square"}, "Did you mean 'squared'"),
        ([Line(1)], {"error": lambda truth, predicted: 0.0}, "one number for each row"),
        ([Line(1)], {"delta": 2}, "delta = 2"),
        ([Line(1)], {"random_state": -1}, "random_state"),
    ],
)
def test_bad_input_is_refused_with_its_cause(models, options, message):
    with pytest.raises(RaceError, match=message):
        choose_best(models, **{"X": X, "y": Y} | options)
