"""From a table to a formula, and from a formula to predictions: what the estimator and the command line share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from racegp.data.encoding import encode
from racegp.data.wording import count, places
from racegp.errors import RaceError
from racegp.model.formula import Formula, without_unused_features
from racegp.model.inputs import Inputs
from racegp.search import methods
from racegp.search.settings import Settings
from racegp.search.task import Candidate, Task

OnProgress = Callable[[float], None]
_THREAD_POOLS = ThreadpoolController()


class Fit(NamedTuple):
    formula: Formula
    outliers: np.ndarray  # positions of the rows whose target the search did not believe
    counts: dict[str, int]
    interruption: BaseException | None  # what stopped the search early, for the caller to raise or not


class Predictions(NamedTuple):
    values: np.ndarray
    matrix: np.ndarray
    notices: list[str]


def search_settings(method: str, options: Mapping[str, Any]) -> Settings:
    """Checked settings, in which None means the default.

    Unlike a study's, they default to one worker and the `cost` clock, so that a seed decides the formula.
    """
    given = {name: value for name, value in options.items() if value is not None}
    declared = {field.name for field in fields(methods.settings_class(method))}
    defaults = {"workers": 1, "clock": "cost"} if "clock" in declared else {"workers": 1}
    if "concurrency" in declared and isinstance(given.get("workers"), int):
        # More workers than children in flight would have nothing to do.
        alone: Any = methods.resolve(method, defaults | given | {"workers": 1})
        given["workers"] = min(given["workers"], alone.concurrency)
    return methods.resolve(method, defaults | given)


def fit_formula(
    inputs: Inputs,
    matrix: np.ndarray,
    y: np.ndarray,
    *,
    method: str = "anneal",
    settings: Settings,
    seed: int = 0,
    target: str = "y",
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    ordered: bool = False,
    on_progress: OnProgress | None = None,
) -> Fit:
    """Search these rows, which are as `learn_inputs` encodes them. Weights are positive, and groups are integers."""
    if not 0 <= seed < 2**63:
        raise RaceError(f"The seed must be between 0 and 2**63 - 1, but is {seed}.")
    groups = None if groups is None else np.asarray(groups, np.int64)
    task = Task(matrix, np.asarray(y, np.float64), seed, weights, groups, ordered, on_progress=on_progress)
    # A search's matrices are small. BLAS's threads would only spin, on cores that the user did not offer.
    with _THREAD_POOLS.limit(limits=1, user_api="blas"):
        outcome = methods.search(method, settings, task)
    front = tuple(Candidate(without_unused_features(model), float(rmse)) for model, rmse in outcome.front)
    formula = Formula(inputs, front, outcome.chosen, target, len(y))
    return Fit(formula, outcome.outliers, outcome.counts, outcome.interruption)


@contextmanager
def progress_bar(shown: bool) -> Iterator[OnProgress | None]:
    """An `on_progress` that draws a bar on standard error, or in a notebook."""
    if not shown:
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    # With no thread of its own to redraw it, the bar is safe across a fork.
    with Progress(console=Console(stderr=True), auto_refresh=False, transient=True) as progress:
        bar = progress.add_task("Searching", total=1.0)
        yield lambda share: progress.update(bar, completed=share, refresh=True)


def row_places(table: Any, positions: np.ndarray) -> str:
    """These rows as the user knows them: by line, by a DataFrame's labels, or by position."""
    if isinstance(table, pd.DataFrame | pd.Series):
        return places(table.index[positions].tolist(), table.index.name)
    return places(positions.tolist(), "row")


def matrix_for(formula: Formula, table: Any) -> tuple[np.ndarray, list[str]]:
    """Encode a DataFrame or an array, and give notices. Only the columns that the formula reads need be there."""
    return encode(formula.inputs, table, needed={column.name for column in formula.columns})


def predict_table(formula: Formula, table: Any, clamp: bool = False) -> Predictions:
    """Predict from a DataFrame or an array, with each number first held within its training range if `clamp`."""
    matrix, notices = matrix_for(formula, table)
    values = formula.predict(formula.clamped(matrix) if clamp else matrix)
    if len(undefined := np.flatnonzero(np.isnan(values))):
        notices.append(
            f"No prediction (NaN) for {count(len(undefined), 'row')} outside the formula's domain: "
            f"{row_places(table, undefined)}."
        )
    return Predictions(values, matrix, notices)
