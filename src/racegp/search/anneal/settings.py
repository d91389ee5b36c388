"""Settings of the default search."""

from dataclasses import dataclass
from typing import Literal

from racegp.search.settings import Settings, setting

_OPERATORS = ("add", "sub", "mul", "div", "square", "sqrt", "log", "exp", "pow", "sin", "cos", "tanh", "abs")


@dataclass(frozen=True)
class SearchSettings(Settings):
    operators: tuple[str, ...] = setting(_OPERATORS, "What formulas are made of", min_length=1)
    max_evaluations: int | None = setting(
        None, "Candidate features to try; by default set by the table", ge=1, le=10**15
    )
    clock: Literal["cost"] = setting("cost", "The penalty reads the table of operator costs")
    racing: Literal["auto"] | bool = setting("auto", "Show a candidate more rows only while the decision is open")
    target_scale: Literal["auto", "linear", "log"] = setting("auto", "Fit the target, or its logarithm")
    penalty: Literal["time", "size", "none"] = setting("time", "What a feature is charged for")
    penalty_weight: float = setting(1.0, "Multiplies the charge; higher gives shorter formulas", ge=0, le=1000)
