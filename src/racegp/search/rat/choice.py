"""RACE and BRACE on their own: the best of several fitted models, from as few rows as it takes."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from racegp.errors import RaceError
from racegp.search.methods import resolve, unknown
from racegp.search.rat.cases import shuffled_rows, usable_strata
from racegp.search.rat.ledger import Ledger, clear, credit, enlarged, first_cases, make_ledger, reserve
from racegp.search.rat.referee import make_tournaments, review
from racegp.search.rat.settings import SearchSettings
from racegp.search.rat.stakes import PLAY_OFF, make_policy
from racegp.simd import Floats, Integers
from racegp.trees.randomness import random_state as generator_state

CaseError = Callable[[np.ndarray, np.ndarray], Any]
_ERRORS: dict[str, CaseError] = {
    "squared": lambda truth, predicted: (predicted - truth) ** 2,
    "absolute": lambda truth, predicted: abs(predicted - truth),
}


class Choice(NamedTuple):
    """Models are known by their keys if they came in a mapping, and otherwise by their positions."""

    best: Any
    model: Any
    errors: dict[Any, float]  # each one's mean error on the rows that it saw; infinite if one was not finite
    cases: dict[Any, int]  # how many rows those were


def choose_best(
    models: Sequence[Any] | Mapping[Any, Any],
    X: Any,
    y: Any,
    *,
    error: str | CaseError = "squared",
    sample_weight: Any = None,
    test: str = "brace",
    delta: float = 0.01,
    gamma: float = 0.01,
    relative_gamma: bool = True,
    min_cases: int = 256,
    random_state: int = 0,
) -> Choice:
    """Race fitted models, or functions of X, on held-out rows in random order, until one is clearly good enough.

    A model stops predicting when the chance that it beats the leader by more than `gamma` is below `delta`. `error` is
    "squared", "absolute", or a function of the true and predicted values that returns an error for each row.
    """
    named = dict(models) if isinstance(models, Mapping) else dict(enumerate(models))
    if not named:
        raise RaceError("There are no models to choose from.")
    rules = {"test": test, "delta": delta, "gamma": gamma, "relative_gamma": relative_gamma, "min_cases": min_cases}
    # A call of `predict` costs as much as many rows, so chunks double.
    settings = resolve("rat", rules | {"population": max(2, len(named)), "growth": 1})
    assert isinstance(settings, SearchSettings)
    rows = _Rows(X, y, error, sample_weight, settings.strata, random_state)
    ledger = make_ledger(settings.population, len(rows.order), rows.strata)
    clear(ledger, len(named), first_cases(ledger, settings.min_cases))
    policy = make_policy(settings)
    tournament = make_tournaments(np.arange(len(named))[None], np.array([PLAY_OFF]), settings.population)
    ledger = _serve_queue(ledger, named, rows)
    while not review(ledger, policy, tournament):
        ledger = _serve_queue(ledger, named, rows)
    errors, cases = (dict(zip(named, ledger.accounts[name].tolist(), strict=False)) for name in ("mean", "cases"))
    best = list(named)[tournament.winners[0]]
    if errors[best] == math.inf:
        raise RaceError("No model has a finite error on these rows.")
    return Choice(best, named[best], errors, cases)


class _Rows:
    """The caller's rows, checked and in random order."""

    def __init__(self, X: Any, y: Any, error: str | CaseError, weights: Any, strata: int, seed: int) -> None:
        if not callable(error) and error not in _ERRORS:
            raise unknown("error", error, _ERRORS)
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise RaceError(f"random_state must be a whole number that is not negative, but is {seed!r}.")
        self._X, self._error = X if hasattr(X, "shape") else np.asarray(X), _ERRORS.get(error, error)  # type: ignore
        self._y = _flat(np.asarray(y)) if callable(error) else _numbers(y, "y")
        weights = np.ones(len(self._y)) if weights is None else _numbers(weights, "sample_weight")
        if not self._X.shape[0] == len(self._y) == len(weights) > 0:
            raise RaceError(f"X has {self._X.shape[0]} rows, y {len(self._y)} and sample_weight {len(weights)}.")
        if weights.min() < 0 or weights.max() == 0:
            raise RaceError("sample_weight must not be negative, nor all zero.")
        kept, self._scalar = weights.nonzero()[0], not callable(error)
        self.strata = usable_strata(strata, len(kept)) if self._scalar else 1
        self._multipliers = weights / weights[kept].mean()
        self.order: Integers = kept[shuffled_rows(self._y[kept], self.strata, generator_state(seed))]

    def errors(self, name: Any, model: Any, start: int, stop: int) -> Floats:
        rows, predict = self.order[start:stop], getattr(model, "predict", model)
        if not callable(predict):
            raise RaceError(f"Model {name!r} has no `predict`, and is not a function.")
        truth, predicted = self._y[rows], _flat(np.asarray(predict(getattr(self._X, "iloc", self._X)[rows])))
        if predicted.shape[:1] != rows.shape or (self._scalar and predicted.ndim > 1):
            raise RaceError(f"Model {name!r} returned an array of shape {predicted.shape} for {len(rows)} rows.")
        with np.errstate(all="ignore"):
            errors = np.asarray(self._error(truth, predicted), np.float64)
            if errors.shape != rows.shape:
                raise RaceError(f"`error` must return one number for each row, but returned the shape {errors.shape}.")
            return errors * self._multipliers[rows]


def _flat(values: np.ndarray) -> np.ndarray:
    return values[:, 0] if values.shape[1:] == (1,) else values


def _numbers(values: Any, name: str) -> Floats:
    try:
        numbers = _flat(np.asarray(values, np.float64))
    except (TypeError, ValueError) as error:
        raise RaceError(f"{name} must hold numbers: {error}.") from None
    if numbers.ndim != 1 or not np.isfinite(numbers).all():
        raise RaceError(f"{name} must be one finite number for each row.")
    return numbers


def _serve_queue(ledger: Ledger, models: Mapping[Any, Any], rows: _Rows) -> Ledger:
    for slot, (name, model) in enumerate(models.items()):
        account = ledger.accounts[slot]
        start, stop = int(account["cases"]), int(account["wanted"])
        if start < stop:
            while not reserve(ledger, slot):
                ledger = enlarged(ledger)
            ledger.arena[account["start"] :][start:stop] = errors = rows.errors(name, model, start, stop)
            credit(account, errors, len(errors))
    return ledger
