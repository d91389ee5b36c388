"""Turning rows into a model's matrix of inputs."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from racegp.data.cells import GAPS, Cells, Numbers, level_key
from racegp.data.wording import count, find_name, names_listed, places, quoted
from racegp.errors import RaceError
from racegp.model.inputs import Column, Inputs


def encode(
    inputs: Inputs, table: Any, *, needed: Collection[str] | None = None, training: bool = False
) -> tuple[np.ndarray, list[str]]:
    """The float64 matrix of `inputs.flat` for a DataFrame (by name) or an array (by position), and notices.

    A clean float64 array is returned as it is. If `needed` names columns, the others are not read and may be absent.
    """
    if not hasattr(table, "columns"):
        table = as_array(table)
        if table.shape[1] != len(inputs.header):
            raise RaceError(f"The model expects {count(len(inputs.header), 'column')}, but got {table.shape[1]}.")
        if inputs.plain and table.dtype == np.float64 and _all_finite(table):
            return table, []
    frame = as_frame(table, inputs.header)
    if inputs.plain and tuple(frame.columns) == inputs.header:
        matrix = frame.to_numpy() if all(dtype.kind in "fiub" for dtype in frame.dtypes) else None
        if matrix is not None and matrix.dtype != object and _all_finite(matrix := matrix.astype(float, copy=False)):
            return matrix, []
    return _encode_columns(inputs, frame, needed, training)


def _encode_columns(
    inputs: Inputs, frame: pd.DataFrame, needed: Collection[str] | None, training: bool
) -> tuple[np.ndarray, list[str]]:
    matrix = np.zeros((len(frame), len(inputs.flat)), order="F")
    notices: list[str] = []
    start = 0
    for column in inputs.columns:
        width = len(column.levels) - 1 if column.levels else 1
        if needed is not None and column.name not in needed:
            matrix[:, start : start + width] = column.fill
        elif column.levels:
            levels = level_numbers(column, column_of(frame, column.name, inputs), None if training else notices)
            matrix[:, start : start + width] = levels[:, None] == np.arange(1, width + 1)
        else:
            matrix[:, start] = _filled(column, column_of(frame, column.name, inputs), notices)
        start += width
    return matrix, notices


def column_of(frame: pd.DataFrame, name: str, inputs: Inputs) -> pd.Series:
    """The column that a model knows as `name`. Another of its own columns never stands in for it: `n` is not `N`."""
    if name not in frame.columns:
        others = [other for other in frame.columns if other not in inputs.header]
        if not others:
            raise RaceError(f"There is no column {quoted(name)}, which the model needs.")
        name = find_name(name, others)
    return frame[name]


def _all_finite(array: np.ndarray) -> bool:
    if array.size < 4096:
        return bool(np.isfinite(array).all())
    return math.isfinite(array.min()) and math.isfinite(array.max())


def as_array(table: Any) -> np.ndarray:
    array = np.asarray(table)
    if array.ndim != 2:
        raise RaceError(f"Expected a 2D table of rows and columns, but got shape {array.shape}. Reshape your data.")
    if array.dtype.kind == "c":
        raise RaceError("Complex data not supported.")
    return array.astype(np.float64, copy=False) if array.dtype.kind in "fiub" else array


def as_frame(table: Any, header: tuple[str, ...] | None = None) -> pd.DataFrame:
    """A pandas DataFrame with distinct text names. Columns with no names take `header`, or `x0, x1, ...`."""
    if not isinstance(table, pd.DataFrame):
        named = hasattr(table, "columns")  # another library's DataFrame
        table = pd.DataFrame({name: np.asarray(table[name]) for name in table.columns} if named else table, copy=False)
    names = table.columns.tolist()
    if names == list(range(len(names))):
        fits = header is not None and len(header) == len(names)
        return table.set_axis(list(header or ()) if fits else [f"x{i}" for i in names], axis=1)
    texts = [str(name) for name in names]
    if len(set(texts)) < len(texts):
        repeated = [name for name, times in Counter(texts).items() if times > 1]
        raise RaceError(f"More than one column is named {names_listed(repeated)}.")
    return table if texts == names else table.set_axis(texts, axis=1)


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiubc"


def held_numbers(name: str, column: pd.Series) -> np.ndarray:
    """The values of a column of numeric type, with NaN for its gaps."""
    if column.dtype.kind == "c":
        raise RaceError(f"Complex data not supported, as in column {quoted(name)}.")
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    if (infinite := np.isinf(values)).any():
        raise RaceError(f"{quoted(name)} contains infinity ({_where(column, infinite)}).")
    return values


def number_values(name: str, column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """The numbers in a column of any type, with NaN for gaps and stray words, and notices."""
    if is_numeric(column):
        return held_numbers(name, column), []
    numbers = Numbers(Cells.of(name, column))
    return numbers.values(), numbers.notices()


def _where(column: pd.Series, chosen: np.ndarray) -> str:
    return places(column.index[chosen].tolist(), column.index.name)


def _filled(column: Column, cells: pd.Series, notices: list[str]) -> np.ndarray:
    values, strays = number_values(column.name, cells)
    notices += strays
    gaps = np.isnan(values)
    for marker in column.markers:
        gaps |= values == marker
    if not gaps.any():
        return values
    notices.append(f"{quoted(column.name)}: {count(gaps.sum(), 'missing value')} filled with {column.fill:.10g}.")
    return np.where(gaps, column.fill, values)


def level_numbers(column: Column, values: pd.Series, notices: list[str] | None = None) -> np.ndarray:
    """Each row's place in `column.levels`: 0 for a gap, and -1 for a level that the training rows did not have."""
    cells = Cells.of(column.name, values)
    exact = {level: number for number, level in enumerate(column.levels)}
    loose = dict.fromkeys(map(level_key, GAPS), 0) | {level_key(level): number for level, number in exact.items()}
    numbers = np.array([exact.get(text, loose.get(level_key(text), -1)) for text in cells.texts], dtype=np.intp)
    if notices is not None and (unknown := numbers < 0).any():
        levels = names_listed([cells.texts[i] for i in np.flatnonzero(unknown)], 3)
        notices.append(
            f"{quoted(column.name)}: the model does not know {levels} ({cells.where(unknown)}), "
            f"and uses the baseline level, {quoted(column.levels[0])}."
        )
    return numbers[cells.codes]
