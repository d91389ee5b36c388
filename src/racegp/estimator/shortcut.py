"""Predicting straight from a table of numbers.

Encoding copies the table and looks for gaps, which takes longer than the formula does. A gap that matters shows in the
prediction, so the shortcut is tried first and its result is kept only if it is finite.
"""

from typing import Any

import numpy as np
import pandas as pd

from racegp.model.formula import Formula

_BLOCK = 16_384  # rows of a DataFrame that are gathered at once, and stay in the cache


def _holds_numbers(frame: pd.DataFrame, name: str) -> bool:
    dtype = frame[name].dtype if name in frame.columns else None
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def _from_frame(formula: Formula, frame: pd.DataFrame) -> np.ndarray | None:
    if not frame.columns.is_unique or frame.columns.nlevels > 1:
        return None
    if any(column.levels or column.markers or not _holds_numbers(frame, column.name) for column in formula.columns):
        return None
    columns = {index: frame[formula.inputs.flat[index].name].to_numpy() for index in formula.used}
    values, block = np.empty(len(frame)), np.zeros((_BLOCK, len(formula.inputs.flat)), order="F")
    for start in range(0, len(frame), _BLOCK):
        rows = min(_BLOCK, len(frame) - start)
        for index, column in columns.items():
            block[:rows, index] = column[start : start + rows]
        values[start : start + rows] = formula.predictor(block)[:rows]
    return values


def quick_predictions(formula: Formula, table: Any) -> np.ndarray | None:
    """None if the table has to be encoded. An array must be as wide as the training table."""
    values = None
    if isinstance(table, pd.DataFrame):
        values = _from_frame(formula, table) if len(table) >= _BLOCK else None
    elif formula.inputs.plain and table.dtype == np.float64:
        values = formula.predictor(table)
    return values if values is not None and np.isfinite(values).all() else None
