"""Learning from training rows which columns a model can use, and how."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from racegp.data.cells import GAPS, Cells, is_date, level_key, number_column
from racegp.data.encoding import as_array, as_frame, encode, held_numbers, is_numeric, number_values
from racegp.data.markers import CUSTOMARY, Markers, blank_markers
from racegp.data.wording import count, folded, names_listed, quoted
from racegp.errors import RaceError
from racegp.model.inputs import Column, Inputs

MAX_LEVELS = 64
MAX_MAGNITUDE = 1e140  # sums of squares must not overflow
FILL_SAMPLE = 20_000  # rows enough for a median

_ROW_NUMBER = re.compile(
    r"id|identifier|#|index|idx|n[or]\.?|obs|instant|unnamed: 0|row(names)?"
    r"|(row|record|serial|sample|s[lr]?)\.? ?(no\.?|number|id)"
)
_DATE_NAME = re.compile(r"(.*[ _])?(date|datum|fecha|datetime|timestamp)([ _].*)?")
_KEY = re.compile(r"(?i:.*[\s_.-]id|id[\s_.-].*)|.*[a-z]I[Dd]")


class Learned(NamedTuple):
    inputs: Inputs
    matrix: np.ndarray  # float64, a column for each of `inputs.flat`
    notices: list[str]


class _Unusable(Exception):
    """Why a column is left out."""


def learn_inputs(table: Any, *, markers: Markers = "auto", keep: Collection[str] = ()) -> Learned:
    """Describe the columns of a DataFrame or array, and encode its rows. A clean float64 array is not copied.

    `markers` lists the numbers that mean "missing": "auto", alone or in the list, finds them, and `()` keeps every
    number. Columns named in `keep` are used even if they look like identifiers.
    """
    if not hasattr(table, "columns"):
        table = as_array(table)
        if table.dtype == np.float64 and (inputs := _describe_clean(table, markers)):
            return Learned(inputs, table, [])
    frame = as_frame(table)
    if not len(frame):
        raise RaceError("The table has no rows.")
    columns = []
    notices: list[str] = []
    for name, cells in frame.items():
        try:
            columns.append(_describe(name, cells, markers, name in keep, notices))
        except _Unusable as reason:
            notices.append(f"{quoted(name)} is left out: {reason}.")
    if not columns:
        raise RaceError(" ".join(["No column can serve as an input.", *notices[:5]]))
    inputs = Inputs(tuple(columns), tuple(frame.columns))
    matrix, filled = encode(inputs, frame, training=True)
    return Learned(inputs, matrix, notices + filled)


def restrict_to(inputs: Inputs, frame: pd.DataFrame, training: np.ndarray) -> Inputs:
    """The same columns and levels, with fills and ranges taken from the training rows alone."""
    columns = list(inputs.columns)
    for place, column in enumerate(columns):
        if column.kind == "number":
            values = number_values(column.name, frame[column.name])[0][training]
            if len(present := values[~np.isnan(values) & ~np.isin(values, column.markers)]):
                columns[place] = _summarised(column.name, present, column.markers)
    return Inputs(tuple(columns), inputs.header)


def learn_target(target: Any, name: str = "y", *, markers: Markers = "auto") -> tuple[np.ndarray, list[str]]:
    """The target as float64, with NaN in the rows that have none, and notices."""
    column = target if isinstance(target, pd.Series) else pd.Series(target, copy=False)
    if not is_numeric(column):
        cells = Cells.of(name, column)
        if number_column(cells) is None:
            raise RaceError(
                f"The target {quoted(name)} must hold numbers, but it holds {names_listed(cells.texts, 3)}."
            )
    values, notices = number_values(name, column)
    values, _, marked = blank_markers(name, values, markers)
    _check_magnitude(name, values)
    return values, notices + marked


def _check_magnitude(name: str, values: np.ndarray) -> None:
    if (largest := np.fmax.reduce(np.abs(values), initial=0)) > MAX_MAGNITUDE:
        raise RaceError(f"{quoted(name)} reaches {largest:g}, beyond the limit of {MAX_MAGNITUDE:g}. Rescale it.")


def _ranges(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's extremes. numpy is slow down the columns of a narrow array, so rows are folded side by side."""
    rows, width = array.shape
    fold = 2048 // width
    if array.flags.c_contiguous and 1 < fold < rows // 8:
        whole = rows - rows % fold
        wide = array[:whole].reshape(-1, fold * width)
        array = np.vstack([wide.min(axis=0).reshape(fold, width), wide.max(axis=0).reshape(fold, width), array[whole:]])
    return array.min(axis=0), array.max(axis=0)


def _median(values: np.ndarray) -> np.ndarray:
    """An observed value, so that the fill of a count is a count and the fill of a flag is 0 or 1."""
    sample = values[:: max(1, len(values) // FILL_SAMPLE)]
    return np.sort(sample, axis=0)[(len(sample) - 1) // 2]


def _describe_clean(array: np.ndarray, markers: Markers) -> Inputs | None:
    if array.size == 0 or (not isinstance(markers, str) and len(markers)):
        return None
    low, high = _ranges(array)
    extremes = np.concatenate([low, high])
    marked = isinstance(markers, str) and CUSTOMARY.intersection(extremes.tolist())
    if marked or not (np.abs(extremes) <= MAX_MAGNITUDE).all():
        return None
    described = enumerate(zip(_median(array).tolist(), low.tolist(), high.tolist(), strict=True))
    columns = tuple(Column(f"x{i}", fill=fill, low=least, high=most) for i, (fill, least, most) in described)
    return Inputs(columns, tuple(column.name for column in columns))


def _describe(name: str, column: pd.Series, markers: Markers, keep: bool, notices: list[str]) -> Column:
    if column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        raise _Unusable("it holds dates or times")
    if is_numeric(column):
        return _describe_numbers(name, held_numbers(name, column), markers, keep, notices)
    cells = Cells.of(name, column)
    if not isinstance(column.dtype, pd.CategoricalDtype) and (numbers := number_column(cells)):
        return _describe_numbers(name, numbers.values(), markers, keep, notices)
    return _describe_category(cells, keep, notices)


def _describe_numbers(name: str, values: np.ndarray, markers: Markers, keep: bool, notices: list[str]) -> Column:
    values, found, marked = blank_markers(name, values, markers)
    present = values[~np.isnan(values)]
    if not len(present):
        raise _Unusable("it is empty")
    if not keep and _is_identifier(name, present):
        raise _Unusable("it is an identifier")
    if not keep and _is_numbered_date(name, present):
        raise _Unusable("it holds dates or times")
    _check_magnitude(name, present)
    notices += marked
    return _summarised(name, present, found)


def _summarised(name: str, present: np.ndarray, markers: tuple[float, ...]) -> Column:
    return Column(name, "number", float(_median(present)), markers, float(present.min()), float(present.max()))


def _is_identifier(name: str, values: np.ndarray) -> bool:
    """Whole numbers under an identifier's name. The values alone cannot tell: years also count up by one."""
    if _KEY.fullmatch(name):
        return bool((values % 1 == 0).all())
    if not _ROW_NUMBER.fullmatch(folded(name).replace("_", " ")) or (values % 1).any():
        return False
    distinct = len(np.unique(values))
    return bool(distinct > 0.9 * len(values) or (folded(name) == "id" and distinct > 0.15 * len(values)))


def _is_numbered_date(name: str, values: np.ndarray) -> bool:
    """A date's name over a spreadsheet's day numbers, digits such as 20240131, or seconds since 1970."""
    spans = [(2e4, 8e4), (19e6, 21e6), (5e8, 4e12)] if _DATE_NAME.fullmatch(folded(name)) else []
    return any(first <= values.min() and values.max() <= last for first, last in spans)


def _level_counts(cells: Cells) -> Counter[str]:
    """Rows per level, under its commonest spelling. Short codes keep their case and their `NA`: `Aa` is not `aa`."""
    spellings: Counter[str] = Counter()
    for text, rows in zip(cells.texts, cells.counts().tolist(), strict=True):
        spellings[text] += rows
    codes = all(len(text) == 2 for text in spellings if text)
    usual: dict[str, str] = {}
    levels: Counter[str] = Counter()
    for text, rows in spellings.most_common():
        if text and (codes or text.lower() not in GAPS):
            levels[usual.setdefault(text if codes else level_key(text), text)] += rows
    return levels


def _describe_category(cells: Cells, keep: bool, notices: list[str]) -> Column:
    if not keep and len(cells.texts) > max(10_000, len(cells.codes) / 2):  # not worth counting
        dates = is_date(cells.texts[1])
        raise _Unusable("it holds dates or times" if dates else "it is an identifier or free text")
    counts = _level_counts(cells)
    ranked = sorted(counts, key=lambda level: (-counts[level], level))
    if len(ranked) < 2:
        raise _Unusable("it has one value only" if ranked else "it is empty")
    levels = ranked[:MAX_LEVELS]
    if not keep:
        if sum(map(is_date, levels)) > 0.8 * len(levels):
            raise _Unusable("it holds dates or times")
        if len(ranked) > max(2, counts.total() / 2) or sum(counts[level] for level in levels) < counts.total() / 2:
            raise _Unusable(f"it is an identifier or free text ({count(len(ranked), 'different value')})")
    if len(ranked) > len(levels):
        rare = count(len(ranked) - len(levels), "rarest level")
        notices.append(f"{quoted(cells.name)}: the {rare} count as the baseline, {quoted(levels[0])}.")
    return Column(cells.name, "category", levels=(levels[0], *sorted(levels[1:])))
