"""`predict` beside numpy on the same formula, the exported C, and LinearRegression.predict on one row.

Run: python -m benchmarks.predict
"""

import ctypes
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from benchmarks.measuring import least_seconds, print_table
from racegp import RaceRegressor, load
from racegp.evaluation.prediction import Model
from racegp.model.formula import Formula
from racegp.model.inputs import Column, Inputs
from racegp.model.printing import show
from racegp.model.storage import save_formula
from racegp.search.task import Candidate
from racegp.trees.nodes import Tree, combine, join_features, variable

COLUMNS = 10
NAMES = [f"c{index}" for index in range(COLUMNS)]
MANY = 1_000_000
_LOOP = f"void all(const double *x, long n, double *y) {{ while (n--) {{ *y++ = predict(x); x += {COLUMNS}; }} }}"


def random_feature(rng: np.random.Generator, outer: list[str]) -> Tree:
    first, second = (variable(rng.integers(COLUMNS), rng.uniform(0.2, 1), rng.uniform(0.2, 1)) for _ in range(2))
    feature = combine(rng.choice(["mul", "div"]), first, second)
    return combine(rng.choice(outer), feature, scale=rng.uniform(0.2, 1)) if outer else feature


def estimators(folder: Path) -> dict[str, RaceRegressor]:
    """Formulas of fixed shapes, so that the figures do not move with the search."""
    rng = np.random.default_rng(0)
    inputs = Inputs(tuple(Column(name, fill=3.0, low=1.0, high=5.0) for name in NAMES), tuple(NAMES))
    shapes = {
        "2 arithmetic terms": (2, []),
        "10 arithmetic terms": (10, []),
        "10 terms with functions": (10, ["sin", "log", "sqrt", "tanh", "square"]),
    }
    loaded = {}
    for name, (terms, outer) in shapes.items():
        model = Model(join_features([random_feature(rng, outer) for _ in range(terms)]), rng.normal(size=terms + 1))
        save_formula(Formula(inputs, (Candidate(model, 0.0),), 0), folder / "model.json")
        loaded[name] = load(folder / "model.json")
    return loaded


def bare_numpy(estimator: RaceRegressor) -> Callable[[Any], np.ndarray]:
    """The exported expression alone, without the export's handling of gaps."""
    expression = show(estimator.formula_.steps(17), "python", lambda index: f"x[{index}]")
    function = eval(f"lambda x: {expression}", {"np": np})
    return lambda table: function(table.T if isinstance(table, np.ndarray) else [table[n].to_numpy() for n in NAMES])


def exported_python(estimator: RaceRegressor) -> Callable[[Any], np.ndarray]:
    module: dict[str, Any] = {}
    exec(estimator.export("python"), module)
    return module["predict"]


def exported_c(estimator: RaceRegressor, library: Path) -> Callable[[np.ndarray], np.ndarray]:
    command = ["cc", "-O2", "-march=native", "-shared", "-fPIC", "-x", "c", "-", "-o", str(library), "-lm"]
    subprocess.run(command, input=estimator.export("c") + _LOOP, text=True, check=True)
    loop = ctypes.CDLL(str(library)).all
    loop.argtypes = [ctypes.c_void_p, ctypes.c_long, ctypes.c_void_p]

    def predict(table: np.ndarray) -> np.ndarray:
        values = np.empty(len(table))
        loop(table.ctypes.data, len(table), values.ctypes.data)
        return values

    return predict


def many_rows(fitted: dict[str, RaceRegressor], tables: dict[str, Any], folder: Path) -> None:
    rows = []
    for number, (name, estimator) in enumerate(fitted.items()):
        for kind, table in tables.items():
            peers = [exported_python(estimator), bare_numpy(estimator)]
            if kind == "array" and shutil.which("cc"):
                peers.append(exported_c(estimator, folder / f"{number}.so"))
            for peer in peers:
                np.testing.assert_allclose(peer(table), estimator.predict(table), rtol=1e-9, atol=1e-9)
            ours, *theirs = least_seconds(*(partial(predict, table) for predict in (estimator.predict, *peers)))
            cells = [f"{1e3 * other:.1f} ({other / ours:.1f}×)" for other in theirs] + [""] * (3 - len(theirs))
            rows.append([name, kind, f"{1e3 * ours:.1f}", *cells])
    print_table(
        [f"{MANY:,} rows", "Table", "predict, ms", "Exported Python", "Its bare expression", "Exported C"], rows, 2
    )


def one_row(estimator: RaceRegressor, tables: dict[str, Any]) -> None:
    rows = []
    for kind, table in tables.items():
        line = LinearRegression().fit(table[:100], np.arange(100.0))
        ours, theirs = least_seconds(*(partial(model.predict, table[:1]) for model in (estimator, line)), calls=200)
        rows.append([kind, f"{1e6 * ours:.0f}", f"{1e6 * theirs:.0f} ({theirs / ours:.1f}×)"])
    print_table(["One row, 10 terms with functions", "predict, µs", "LinearRegression.predict"], rows)


def main() -> None:
    array = np.random.default_rng(1).uniform(1, 5, (MANY, COLUMNS))
    frame = pd.DataFrame(array, columns=NAMES)
    mixed = frame.astype(dict.fromkeys(NAMES[::3], int))
    tables = {"array": array, "DataFrame": frame, "DataFrame with integers": mixed}
    with tempfile.TemporaryDirectory() as folder:
        fitted = estimators(Path(folder))
        many_rows(fitted, tables, Path(folder))
        one_row(fitted["10 terms with functions"], tables)


if __name__ == "__main__":
    main()
