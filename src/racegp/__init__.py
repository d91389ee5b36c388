"""Symbolic regression with evaluation time as complexity."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from racegp.estimator import RaceRegressor, load
    from racegp.search.rat.choice import choose_best

__all__ = ["RaceRegressor", "choose_best", "load"]


def __getattr__(name: str) -> Any:
    # Imported on first use: a study's cells and `--help` must not pay for scikit-learn.
    if name in __all__:
        return getattr(import_module("racegp.search.rat.choice" if name == "choose_best" else "racegp.estimator"), name)
    raise AttributeError(f"module 'racegp' has no attribute {name!r}")
