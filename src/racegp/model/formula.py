"""A fitted formula: the front of models that a search found, the one in use, and the columns that they read."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from racegp.errors import RaceError
from racegp.evaluation.prediction import Model, Predictor, feature_values
from racegp.model.algebra import Terms, add_up, fold, fold_feature
from racegp.model.inputs import Column, Inputs
from racegp.model.names import latex_name, text_name
from racegp.model.printing import show
from racegp.model.steps import Step
from racegp.model.writing import enough_digits, formula_steps, sum_steps
from racegp.search.task import Candidate
from racegp.trees.nodes import Tree, join_features, split_features
from racegp.trees.operators import VARIABLE

_PROBES = 100
_NARROW = 1e-5  # a column whose range is below this share of its values is measured from its lowest value


def without_unused_features(model: Model) -> Model:
    """The same formula, less the features whose coefficient is zero."""
    kept = np.flatnonzero(model.coefficients[1:])
    features = split_features(model.tree)
    tree = join_features([features[index] for index in kept]).copy()
    return Model(tree, model.coefficients[[0, *(kept + 1)]], bool(model.log_target))


@dataclass(frozen=True, eq=False)
class Formula:
    """Methods that take a `matrix` want the float64 values of `inputs.flat`, one row for each case."""

    inputs: Inputs
    front: tuple[Candidate, ...]  # from the cheapest to the most accurate
    chosen: int
    target: str = "y"
    rows: int = 0  # how many it was fitted on
    layout: tuple[str, ...] = ()  # all the columns of the file that it was fitted on, if there was one

    def __reduce__(self) -> tuple[type[Formula], tuple[Any, ...]]:
        return Formula, tuple(getattr(self, field.name) for field in fields(self))  # without what is cached

    def pick(self, entry: int) -> Formula:
        """The formula of another entry of the front."""
        if not isinstance(entry, Integral) or not -len(self.front) <= entry < len(self.front):
            raise RaceError(f"The front has the entries 0 to {len(self.front) - 1}, so there is no entry {entry!r}.")
        return replace(self, chosen=int(entry) % len(self.front))

    def renamed(self, header: tuple[str, ...]) -> Formula:
        names = dict(zip(self.inputs.header, header, strict=True))
        columns = tuple(replace(column, name=names[column.name]) for column in self.inputs.columns)
        return replace(self, inputs=Inputs(columns, header), layout=())

    @property
    def model(self) -> Model:
        return self.front[self.chosen].model

    @property
    def rmse(self) -> float:
        return self.front[self.chosen].rmse

    @property
    def cost(self) -> float:
        """What one prediction costs, in additions."""
        return self.front[self.chosen].cost

    @property
    def size(self) -> int:
        """The numbers, inputs and operators in the printed formula."""
        return len(formula_steps(self.folded, self.model.log_target))

    @cached_property
    def used(self) -> tuple[int, ...]:
        """Which of `inputs.flat` the formula reads."""
        tree = self.model.tree
        return tuple(np.unique(tree["column"][tree["op"] == VARIABLE]).tolist())

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the formula reads."""
        return tuple(dict.fromkeys(self.inputs.flat[index].column for index in self.used))

    @cached_property
    def _numbers(self) -> dict[int, Column]:
        return {index: self.inputs.flat[index].column for index in self.used if self.inputs.flat[index].level is None}

    @cached_property
    def predictor(self) -> Predictor:
        tree = self.model.tree.copy()
        tree["shift"][tree["shift"] == 0] = -0.0  # adding +0.0 would lose the sign of a zero, which exports keep
        return Predictor(self.model._replace(tree=tree))

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        """NaN in each row that lies outside the formula's domain."""
        values = self.predictor(matrix)
        values[np.isinf(values)] = np.nan
        return values

    def outside(self, matrix: np.ndarray) -> dict[str, np.ndarray]:
        """For each number column in use, which rows lie beyond its training range."""
        return {c.name: (matrix[:, index] < c.low) | (matrix[:, index] > c.high) for index, c in self._numbers.items()}

    def clamped(self, matrix: np.ndarray) -> np.ndarray:
        """A copy in which each number in use is held within its training range."""
        matrix = np.array(matrix)
        for index, column in self._numbers.items():
            matrix[:, index] = np.clip(matrix[:, index], column.low, column.high)
        return matrix

    def term_values(self, matrix: np.ndarray) -> np.ndarray:
        """Each feature times its coefficient. With the intercept they add up to the prediction, or to its logarithm."""
        return feature_values(self.model, matrix) * self.model.coefficients[1:]

    def terms(self) -> list[str]:
        """The text of each column of `term_values`."""
        coefficients = self.model.coefficients[1:].tolist()
        return list(map(self._feature_text, split_features(self.model.tree), coefficients, strict=True))

    def features(self) -> list[str]:
        """The text of each feature, without its coefficient."""
        return [self._feature_text(feature, 1.0) for feature in split_features(self.model.tree)]

    def _feature_text(self, feature: Tree, coefficient: float) -> str:
        terms = add_up([fold_feature(feature, coefficient, self.origins, faithful=False)])
        return show(sum_steps(terms, self.digits), "text", self._text_name)

    def _text_name(self, index: int) -> str:
        return text_name(self.inputs.flat[index].name)

    @cached_property
    def origins(self) -> dict[int, float]:
        return {index: c.low for index, c in self._numbers.items() if c.high - c.low < _NARROW * abs(c.low)}

    @cached_property
    def folded(self) -> Terms:
        return fold(self.model, self.origins)

    @cached_property
    def digits(self) -> int | None:
        """How many digits the printed numbers need, for the formula as printed to predict like the model."""
        rng = np.random.default_rng(0)
        probes = {index: rng.integers(2, size=_PROBES).astype(float) for index in self.used}
        for index, column in self._numbers.items():
            share = rng.random(_PROBES)
            probes[index] = (1 - share) * column.low + share * column.high
        return enough_digits(self.folded, probes)

    def steps(self, digits: int | None = None) -> list[Step]:
        return formula_steps(self.folded, self.model.log_target, digits or self.digits)

    def text(self, digits: int | None = None) -> str:
        """The right-hand side, such as `3*a/b**2 + 7`."""
        return show(self.steps(digits), "text", self._text_name)

    def latex(self, digits: int | None = None) -> str:
        """The right-hand side, for maths mode."""
        return show(self.steps(digits), "latex", lambda index: latex_name(self.inputs.flat[index].name))
