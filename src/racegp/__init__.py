"""Symbolic regression with evaluation time as complexity."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from racegp.estimator import RaceRegressor, load

__all__ = ["RaceRegressor", "load"]


def __getattr__(name: str) -> Any:
    # Imported on first use: a study's cells and `--help` must not pay for scikit-learn.
    if name in __all__:
        from racegp import estimator

        return getattr(estimator, name)
    raise AttributeError(f"module 'racegp' has no attribute {name!r}")
