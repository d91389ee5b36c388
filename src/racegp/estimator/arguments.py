"""Turns what scikit-learn's users pass into what a search takes."""

from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d

from racegp.data.encoding import as_frame
from racegp.data.learning import learn_target
from racegp.data.markers import Markers
from racegp.data.wording import count, quoted
from racegp.errors import RaceError
from racegp.fitting import row_places, search_settings
from racegp.search.methods import settings_class
from racegp.search.settings import Settings

# The parameters that are a method's settings, each with the value that leaves the choice to the method.
_LEFT_TO_METHOD = {
    "operators": None,
    "max_evaluations": None,
    "max_time": None,
    "clock": "cost",
    "concurrency": None,
    "racing": "auto",
    "target_scale": "auto",
}


class Rows(NamedTuple):
    """The rows that have a target and a weight above zero."""

    X: Any
    y: np.ndarray
    weights: np.ndarray | None
    groups: np.ndarray | None
    positions: np.ndarray  # in the user's table
    target: str
    notices: list[str]


def method_settings(parameters: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """Checked settings, and a notice for each parameter that the method has no use for."""
    method, others, jobs = parameters["method"], parameters["settings"], parameters["n_jobs"]
    declared = {field.name for field in fields(settings_class(method))}
    if not isinstance(others, Mapping | None):
        raise RaceError(f"settings must be a dict, but is {others!r}.")
    if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
        raise RaceError(f"n_jobs must be None or a whole number other than 0, but is {jobs!r}.")
    plain = {name: _plain(parameters[name]) for name in _LEFT_TO_METHOD}
    given = {name: value for name, value in plain.items() if value != _LEFT_TO_METHOD[name]}
    if jobs is not None:
        given["workers"] = effective_n_jobs(jobs) if jobs < 0 else int(jobs)
    if twice := given.keys() & (others or {}).keys():
        raise RaceError(f"{min(twice)} is given both as a parameter and in settings.")
    options = {name: value for name, value in given.items() if name in declared}
    options |= {name: _plain(value) for name, value in (others or {}).items()}
    unused = [f"{name} is ignored: the method {method} has no such setting." for name in given if name not in declared]
    return search_settings(method, options), unused


def _plain(value: Any) -> Any:
    """A parameter grid often holds numpy's numbers."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))


def markers_from(missing_values: Any) -> Markers:
    listed = () if missing_values is None else _plain(missing_values)
    if isinstance(listed, str) and listed == "auto":
        return "auto"
    markers = list(listed) if isinstance(listed, list | tuple | set) else [listed]
    if not all(isinstance(marker, Real) or marker == "auto" for marker in markers):
        raise RaceError(f"missing_values must be 'auto', None, a number or a list of them, but is {missing_values!r}.")
    return [marker for marker in markers if marker == "auto" or np.isfinite(marker)]


def as_table(X: Any, min_rows: int = 1) -> Any:
    """A pandas DataFrame, or a dense 2-D array of numbers or text."""
    if hasattr(X, "columns"):
        return X if isinstance(X, pd.DataFrame) else as_frame(X)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    return check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=min_rows, input_name="X")


def is_unnamed(header: tuple[str, ...]) -> bool:
    return all(name == f"x{place}" for place, name in enumerate(header))


def by_name(frame: pd.DataFrame, header: tuple[str, ...]) -> pd.DataFrame | None:
    """The frame under a model's names, or None if only positions can match its columns to the model's."""
    if frame.columns.dtype.kind in "iu":
        for names in (frame.columns.map(str), frame.columns.map("x{}".format)):
            if set(names) == set(header):
                return frame.set_axis(names, axis=1)
        return None
    return None if is_unnamed(header) and set(header).isdisjoint(frame.columns) else frame


def _weights(sample_weight: Any, rows: int) -> np.ndarray:
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise RaceError(f"sample_weight must have the shape ({rows},), but has {weights.shape}.")
    if weights.min() < 0 or not weights.any():
        raise RaceError("sample_weight must not be negative, and at least one weight must be above zero.")
    return weights


def _target(y: Any) -> tuple[pd.Series, str]:
    if y is None:
        raise RaceError("RaceRegressor requires y to be passed, but the target y is None.")
    name = y.columns[0] if isinstance(y, pd.DataFrame) and y.shape[1] else getattr(y, "name", None)
    column = y if isinstance(y, pd.Series) else pd.Series(column_or_1d(y, warn=True))
    return column, name if isinstance(name, str) and name else "y"


def usable_rows(X: Any, y: Any, sample_weight: Any, groups: Any, markers: Markers) -> Rows:
    column, target = _target(y)
    check_consistent_length(X, column, groups)
    if not len(X):
        raise RaceError("The table has no rows.")
    weights = None if sample_weight is None else _weights(sample_weight, len(X))
    positions = np.arange(len(X)) if weights is None else np.flatnonzero(weights)
    values, notices = learn_target(column if weights is None else column.iloc[positions], target, markers=markers)
    if (absent := np.isnan(values)).all():
        raise RaceError(f"The target {quoted(target)} has no values: it is NaN in every row.")
    if absent.any():
        dropped = row_places(X, positions[absent])
        notices.append(f"Dropped {count(absent.sum(), 'row')} with no {quoted(target)}: {dropped}.")
        positions, values = positions[~absent], values[~absent]
    if groups is not None:
        groups = pd.factorize(column_or_1d(np.asarray(groups)), use_na_sentinel=False)[0]
        groups = groups[positions]
    if len(positions) < len(X):
        X = X.iloc[positions] if isinstance(X, pd.DataFrame) else X[positions]
    return Rows(X, values, None if weights is None else weights[positions], groups, positions, target, notices)
