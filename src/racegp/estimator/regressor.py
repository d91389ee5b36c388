"""Symbolic regression as a scikit-learn estimator."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from racegp.data.encoding import as_frame
from racegp.data.learning import learn_inputs
from racegp.data.wording import count
from racegp.errors import RaceError
from racegp.estimator.arguments import (
    as_table,
    by_name,
    is_unnamed,
    markers_from,
    method_settings,
    seed_from,
    usable_rows,
)
from racegp.estimator.shortcut import quick_predictions
from racegp.evaluation.prediction import feature_values
from racegp.fitting import fit_formula, matrix_for, predict_table, progress_bar, row_places
from racegp.model.exports import export
from racegp.model.formula import Formula
from racegp.model.names import latex_name
from racegp.model.storage import load_formula, save_formula


class RaceRegressor(RegressorMixin, TransformerMixin, BaseEstimator):
    """Finds a short formula, `b0 + b1*F1 + ... + bk*Fk`, that predicts the target.

    Parameters
    ----------
    method : {"anneal", "std", "bc", "tc", "ar2", "apgp", "rat"}, default="anneal"
        The search. The others are the papers' methods, which overfit more.
    operators : sequence of str, default=None
        What formulas are made of, such as `["add", "mul", "div", "sqrt"]`. None leaves it to the method.
    max_evaluations : int, default=None
        How many candidates to try. None leaves it to the method.
    max_time : float, default=None
        Seconds after which the best formula so far is returned.
    clock : {"cost", "measured"}, default="cost"
        Whether evaluation time is read from the table of operator costs, which is repeatable, or measured.
    concurrency : int, default=None
        How many children `apgp` evaluates at once.
    racing : "auto" or bool, default="auto"
        Whether a candidate sees more rows only while the decision on it is open.
    target_scale : {"auto", "linear", "log"}, default="auto"
        With "log" the formula is `exp` of the sum.
    ordered : bool, default=False
        Whether the rows are in time order, so that neighbours count as less evidence than independent rows.
    missing_values : "auto", None, number or list, default="auto"
        Numbers that mean "missing". "auto" finds customary ones, such as -9999, and None keeps every number.
    settings : dict, default=None
        The method's other settings, by name.
    n_jobs : int, default=None
        Cores to use: None is one, and -1 is all.
    random_state : int, RandomState, Generator or None, default=None
        The seed.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    rmse_ : float
        The training error, as the search computed it.
    front_ : DataFrame
        The formulas from the simplest to the most accurate. `pick` chooses among them.
    intercept_, coef_ : float, ndarray
        The coefficients of the features that `transform` returns.
    outliers_ : ndarray of int
        Positions of the training rows whose target the search did not believe.
    notices_ : list of str
        What was dropped, filled or doubted. Each is also given as a warning.
    n_evaluations_ : int
        How many candidates were tried.
    interrupted_ : bool
        Whether Ctrl-C or an alarm ended the search.
    formula_ : Formula
        Everything that `save` writes.
    n_features_in_, feature_names_in_ : int, ndarray of str
        The training columns; their names only if they had any.
    """

    def __init__(
        self,
        method: str = "anneal",
        *,
        operators: Sequence[str] | None = None,
        max_evaluations: int | None = None,
        max_time: float | None = None,
        clock: str = "cost",
        concurrency: int | None = None,
        racing: str | bool = "auto",
        target_scale: str = "auto",
        ordered: bool = False,
        missing_values: Any = "auto",
        settings: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.operators = operators
        self.max_evaluations = max_evaluations
        self.max_time = max_time
        self.clock = clock
        self.concurrency = concurrency
        self.racing = racing
        self.target_scale = target_scale
        self.ordered = ordered
        self.missing_values = missing_values
        self.settings = settings
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a formula. Rows that share a label in `groups` count as less evidence than independent ones.

        Ctrl-C ends the search and keeps the best formula so far. So does an alarm, whose exception is then raised.
        """
        settings, unused = method_settings(self.get_params(deep=False))
        if not isinstance(self.ordered, bool | np.bool_):
            raise RaceError(f"ordered must be True or False, but is {self.ordered!r}.")
        table, markers = as_table(X), markers_from(self.missing_values)
        rows = usable_rows(table, y, sample_weight, groups, markers)
        inputs, matrix, described = learn_inputs(rows.X, markers=markers)
        with progress_bar(bool(self.verbose)) as on_progress:
            fit = fit_formula(
                inputs,
                matrix,
                rows.y,
                method=self.method,
                settings=settings,
                seed=seed_from(self.random_state),
                target=rows.target,
                weights=rows.weights,
                groups=rows.groups,
                ordered=bool(self.ordered),
                on_progress=on_progress,
            )
        self._adopt(fit.formula, named=all(isinstance(name, str) for name in getattr(table, "columns", [0])))
        self.outliers_, self.n_evaluations_ = rows.positions[fit.outliers], fit.counts["evaluations"]
        self.interrupted_ = fit.interruption is not None
        self.notices_ = unused + rows.notices + described + self._search_notices(table)
        if fit.interruption is not None and not isinstance(fit.interruption, KeyboardInterrupt):
            raise fit.interruption
        _warn(self.notices_)
        return self

    def _search_notices(self, table: Any) -> list[str]:
        notices = ["The search was interrupted, so this is the best formula so far."] if self.interrupted_ else []
        if len(self.outliers_):
            notices.append(
                f"The target is so far from the others in {count(len(self.outliers_), 'row')} "
                f"that the search did not believe it: {row_places(table, self.outliers_)}."
            )
        return notices

    def _adopt(self, formula: Formula, named: bool) -> None:
        self.formula_, self.n_features_in_ = formula, len(formula.inputs.header)
        if named:
            self.feature_names_in_ = np.array(formula.inputs.header, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    @property
    def _formula(self) -> Formula:
        # check_is_fitted takes longer than predicting a row.
        if "formula_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.formula_

    def _table(self, X: Any) -> Any:
        """A DataFrame is read by name, if the training columns had names, and anything else by position."""
        table = X if type(X) is np.ndarray and X.ndim == 2 else as_table(X, min_rows=0)
        if isinstance(table, pd.DataFrame) and (named := by_name(table, self.formula_.inputs.header)) is not None:
            return named
        if table.shape[1] != self.n_features_in_:
            raise RaceError(
                f"X has {table.shape[1]} features, but {type(self).__name__} "
                f"is expecting {self.n_features_in_} features as input."
            )
        return table.set_axis(range(table.shape[1]), axis=1) if isinstance(table, pd.DataFrame) else table

    def predict(self, X: Any, *, clamp: bool = False) -> np.ndarray:
        """The formula's value in each row: NaN, with a warning, outside its domain.

        With `clamp`, each input is first held within its training range.
        """
        formula, table = self._formula, self._table(X)
        if not clamp and (values := quick_predictions(formula, table)) is not None:
            return values
        values, _, notices = predict_table(formula, table, clamp)
        _warn(notices)
        return values

    def transform(self, X: Any) -> np.ndarray:
        """The features F1 to Fk, a column each."""
        matrix, notices = matrix_for(self._formula, self._table(X))
        _warn(notices)
        return feature_values(self.formula_.model, matrix)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each feature's formula. `input_features` names the columns of a model that was fitted on an array."""
        formula = self._formula
        if input_features is not None:
            names = tuple(as_frame(pd.DataFrame(columns=list(input_features))).columns)
            if len(names) != self.n_features_in_:
                raise RaceError(f"input_features should have length equal to {self.n_features_in_}, got {len(names)}.")
            if hasattr(self, "feature_names_in_") and names != formula.inputs.header:
                raise RaceError("input_features is not equal to feature_names_in_.")
            formula = formula.renamed(names)
        return np.array(formula.features(), dtype=object)

    @property
    def rmse_(self) -> float:
        return self._formula.rmse

    @property
    def intercept_(self) -> float:
        return float(self._formula.model.coefficients[0])

    @property
    def coef_(self) -> np.ndarray:
        return self._formula.model.coefficients[1:].copy()

    @property
    def front_(self) -> pd.DataFrame:
        formula = self._formula
        entries = map(formula.pick, range(len(formula.front)))
        rows = [(entry.cost, entry.size, entry.rmse, entry.chosen == formula.chosen, entry.text()) for entry in entries]
        return pd.DataFrame(rows, columns=["cost", "size", "rmse", "chosen", "formula"])

    def pick(self, entry: int) -> Self:
        """Use this row of `front_` from now on."""
        self.formula_ = self._formula.pick(entry)
        return self

    def text(self, digits: int | None = None) -> str:
        """The formula, by default with as few digits as keep it accurate."""
        return self._formula.text(digits)

    def latex(self, digits: int | None = None) -> str:
        """The formula for LaTeX's maths mode, rounded like `text`."""
        return self._formula.latex(digits)

    def sympy(self) -> Any:
        """The formula as a sympy expression, in the training columns' names and units, with every digit."""
        from racegp.model.symbolic import as_sympy  # sympy takes a second to import

        return as_sympy(self._formula)

    def export(self, to: str, *, clamp: bool = False) -> str:
        """The formula as "python", "c", "latex" or "excel". `clamp` is as in `predict`."""
        return export(self._formula, to, clamp)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `racegp.load` and for the command line."""
        save_formula(self._formula, path)

    def _repr_latex_(self) -> str | None:
        if "formula_" not in vars(self):
            return None
        return rf"$\displaystyle {latex_name(self.formula_.target)} = {self.latex()}$"

    def _repr_html_(self) -> str | None:
        # A notebook prefers HTML to LaTeX, so scikit-learn's diagram must give way once there is a formula.
        return self._repr_mimebundle_().get("text/html")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if latex := self._repr_latex_():
            return {"text/plain": repr(self), "text/latex": latex}
        return super()._repr_mimebundle_(**options)


def _warn(notices: list[str]) -> None:
    for notice in notices:
        warnings.warn(notice, stacklevel=3)


def load(path: str | os.PathLike[str]) -> RaceRegressor:
    """The fitted estimator in a file from `save` or `racegp fit`. The file is data: loading it runs no code."""
    formula, estimator = load_formula(path), RaceRegressor()
    estimator._adopt(formula, named=not is_unnamed(formula.inputs.header))
    return estimator
