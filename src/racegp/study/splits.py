"""A cell's training and test rows. They depend on the problem and the seed alone, so methods are paired."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from racegp.data.split import split_rows

SRBENCH_TRAINING_ROWS = 10_000


class Part(NamedTuple):
    inputs: np.ndarray
    target: np.ndarray

    def r2(self, rmse: float) -> float:
        """As scikit-learn defines it; minus infinity if a prediction is not finite."""
        spread = float(self.target.std())
        if not spread and math.isfinite(rmse):
            return float(rmse == 0)
        return 1 - (rmse / spread) * (rmse / spread) if math.isfinite(rmse) else -math.inf


class Sample(NamedTuple):
    train: Part
    test: Part
    groups: np.ndarray | None  # of the training rows
    ordered: bool
    scaling: np.ndarray | None  # the means and deviations that were taken out, the target's last


def fitness(rmse: Any) -> Any:
    return np.nan_to_num(1 / (1 + rmse), nan=0.0)


def _indices(data: Mapping[str, Any], split: Mapping[str, Any], seed: int) -> tuple[np.ndarray, np.ndarray]:
    rows = len(data["target"])
    if split["rule"] == "srbench":
        # What scikit-learn's train_test_split draws, without the second that it takes to import.
        order, tested = np.random.RandomState(seed).permutation(rows), math.ceil(split["test_share"] * rows - 1e-6)
        return order[tested:][:SRBENCH_TRAINING_ROWS], order[:tested]
    identity = data["target"] if split["rule"] == "distinct" else np.arange(rows)  # no two row numbers are equal
    options = {"test_share": split["test_share"], "groups": data.get("groups"), "ordered": split["ordered"]}
    return split_rows(data["inputs"], identity, seed, **options)


def draw_sample(data: Mapping[str, Any], split: Mapping[str, Any], seed: int) -> Sample:
    train, test = _indices(data, split, seed)
    table, scaling = np.column_stack([data["inputs"], data["target"]]), None
    for column in np.flatnonzero(np.isnan(table).any(axis=0)):
        gaps = np.isnan(table[:, column])
        known = table[train, column][~gaps[train]]
        table[gaps, column] = np.median(known) if len(known) else 0.0
    if split["rule"] == "srbench":
        seen = table[train]
        scaling = np.array([seen.mean(axis=0), np.where(np.ptp(seen, axis=0) > 0, seen.std(axis=0), 1.0)])
        table = (table - scaling[0]) / scaling[1]
    parts = [Part(table[rows, :-1], table[rows, -1]) for rows in (train, test)]
    return Sample(parts[0], parts[1], data["groups"][train] if "groups" in data else None, split["ordered"], scaling)
