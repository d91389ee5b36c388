"""The built-in problems: public tables, and samples of known functions."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

FILES = {"boston": "housing.data", "concrete": "Concrete_Data.xls"}  # any other table is one of PMLB's
_BOSTON = ["CRIM", "ZN", "INDUS", "CHAS", "NOX", "RM", "AGE", "DIS", "RAD", "TAX", "PTRATIO", "B", "LSTAT", "MEDV"]
_CONCRETE = ["cement", "slag", "fly_ash", "water", "superplasticizer", "coarse", "fine", "age", "strength"]


class Dataset(NamedTuple):
    inputs: np.ndarray  # NaN where a value is missing
    target: np.ndarray
    names: list[str]
    target_name: str
    groups: np.ndarray | None = None


class Generator(NamedTuple):
    """A function of columns that are uniform between `low` and `high`."""

    function: Callable[..., np.ndarray]
    columns: int
    low: float
    high: float
    noise: float = 0.0


GENERATED = {
    # Teller and Andre (1997) call it the Gudermannian; it is that function's inverse.
    "gudermannian": Generator(lambda x: np.log(1 / np.cos(x) + np.tan(x)), 1, -1.4, 1.4),
    # Friedman (1991). Five of its ten columns do not matter.
    "friedman1": Generator(
        lambda a, b, c, d, e, *_: 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e, 10, 0, 1, 1.0
    ),
    # Pagie and Hogeweg (1997)
    "pagie1": Generator(lambda a, b: a**4 / (1 + a**4) + b**4 / (1 + b**4), 2, -5, 5),
}


def generate(name: str, rows: int, noise: float) -> Dataset:
    """`noise` is a standard deviation, added to the target."""
    function, columns, low, high, _ = GENERATED[name]
    rng = np.random.RandomState(0)  # its stream, unlike a Generator's, is the same in every version of numpy
    inputs = rng.uniform(low, high, (rows, columns))
    target = function(*inputs.T) + noise * rng.standard_normal(len(inputs))
    return Dataset(inputs, target, [f"x{column}" for column in range(columns)], "y")


def diabetes() -> Dataset:
    from sklearn.datasets import load_diabetes

    loaded = load_diabetes(scaled=False)
    return Dataset(loaded.data, loaded.target, list(loaded.feature_names), "progression")


def read_public(name: str, path: Path) -> Dataset:
    if name == "boston":
        names, table = _BOSTON, np.loadtxt(path)
    elif name == "concrete":
        from python_calamine import CalamineWorkbook

        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
        names, table = _CONCRETE, np.array(sheet.to_python()[1:], float)
    else:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            names, table = next(lines).rstrip("\n").split("\t"), np.loadtxt(lines, delimiter="\t")
    target = len(names) - 1 if name in FILES else names.index("target")
    return Dataset(
        np.delete(table, target, axis=1), table[:, target], names[:target] + names[target + 1 :], names[target]
    )
