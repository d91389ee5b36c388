"""The scikit-learn front door."""

from racegp.estimator.regressor import RaceRegressor, load

__all__ = ["RaceRegressor", "load"]
