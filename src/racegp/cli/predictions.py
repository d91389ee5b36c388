"""A table's rows, in their order, with a prediction and a mark for those outside the training data."""

import csv
import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from racegp.cli.console import tell, tell_notices
from racegp.cli.rows import Reading
from racegp.data.encoding import column_of, level_numbers
from racegp.data.header import column_names
from racegp.data.table import Table
from racegp.data.wording import count, names_listed
from racegp.errors import RaceError
from racegp.files import replacing
from racegp.fitting import predict_table, row_places
from racegp.model.formula import Formula

NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip", ".tsv")

_FORMULA_START = r"^\s*[=+\-@]"
_SIGNED_NUMBER = r"^\s*[-+][\d.,\s\pZ\p{Sc}]*([eE][-+]?\d+)?\s*[%\p{Sc}]?\s*$"


def predict_file(formula: Formula, path: Path, reading: Reading, clamp: bool, out: Path | None) -> None:
    if out and out.suffix.lower() in NOT_CSV:
        raise RaceError(f"Cannot write {out}: predictions are written as CSV, so name the file {out.stem}.csv.")
    table = reading.read(path, [column.name for column in formula.columns])
    table = table if table.has_header else _named_by_position(table, formula)
    tell_notices(table.notices)
    frame = _model_columns(table, formula, reading.markers())
    values, matrix, notices = predict_table(formula, frame, clamp)
    outside = _outside(formula, frame, matrix, notices)
    tell_notices(notices)
    rows = _output_rows(table, values, outside)
    if out is None:
        _write_csv(rows, sys.stdout.buffer)
        return
    with replacing(out) as scratch, scratch.open("wb") as file:
        _write_csv(rows, file)
    tell(f"Wrote {count(len(rows), 'row')} to {out}")


def _named_by_position(table: Table, formula: Formula) -> Table:
    """With no header, leaving out the target would shift every name after it."""
    layout = formula.layout or formula.inputs.header
    choices = (layout, tuple(name for name in layout if name != formula.target), formula.inputs.header)
    names = next((list(names) for names in choices if len(names) == table.frame.shape[1]), None)
    if layout != tuple(f"x{place}" for place in range(len(layout))):
        raise RaceError(f"The table needs a header that names {names_listed(c.name for c in formula.columns)}.")
    if names is None:
        raise RaceError(
            f"The table has no header and {table.frame.shape[1]} columns, but the model's had {len(layout)}."
        )
    notices = [notice for notice in table.notices if "no header" not in notice]
    notices.append(f"There is no header, so the columns are taken to be {names_listed(names, 12)}.")
    frame, text = table.frame.set_axis(names, axis=1), table.text.set_axis(names, axis=1)
    return replace(table, frame=frame, text=text, notices=notices)


def _model_columns(table: Table, formula: Formula, markers: list[float]) -> pd.DataFrame:
    """Levels are compared as they were written, even where they look like numbers."""
    columns = {}
    for column in formula.columns:
        cells = column_of(table.text if column.levels else table.frame, column.name, formula.inputs)
        columns[column.name] = cells.mask(cells.isin(markers)) if markers else cells
    return pd.DataFrame(columns, index=table.frame.index)


def _outside(formula: Formula, frame: pd.DataFrame, matrix: np.ndarray, notices: list[str]) -> np.ndarray:
    """For each row, the names of the columns in which it is beyond the training range or has an unknown level."""
    beyond = formula.outside(matrix)
    beyond |= {
        column.name: level_numbers(column, frame[column.name]) < 0 for column in formula.columns if column.levels
    }
    names = np.full(len(frame), "", dtype=object)
    for name, rows in beyond.items():
        names[rows] = [f"{earlier}; {name}" if earlier else name for earlier in names[rows]]
    if len(marked := np.flatnonzero(names != "")):
        notices.append(f"Outside the training data: {count(len(marked), 'row')} ({row_places(frame, marked)}).")
    return names


def _output_rows(table: Table, values: np.ndarray, outside: np.ndarray) -> pd.DataFrame:
    names = column_names([*table.text.columns, "prediction", "outside_training"], [])
    rows = table.text.astype("str").assign(**{names[-2]: values, names[-1]: outside}).astype({names[-1]: "str"})
    if not table.broken:
        return rows
    # A broken row keeps its place, with all its cells in the first column, since they cannot be told apart.
    broken = pd.DataFrame({names[0]: [" | ".join(cells) for cells in table.broken.values()]}, list(table.broken))
    return pd.concat([rows, broken.assign(**{names[-1]: "broken row"})]).sort_index()


def _inert(texts: pa.Array) -> pa.Array:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Signed numbers stay as they are."""
    risky = pc.and_not(pc.match_substring_regex(texts, _FORMULA_START), pc.match_substring_regex(texts, _SIGNED_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def _only_numbers(texts: pa.Array) -> bool:
    try:
        pc.cast(texts, pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def _write_csv(rows: pd.DataFrame, file: BinaryIO) -> None:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(_inert(pa.array(rows.columns.tolist())).to_pylist())
    file.write(header.getvalue().encode())
    columns, quotes = [], False
    for _, cells in rows.items():
        column = pa.array(cells.to_numpy()) if cells.dtype.kind == "f" else pa.array(cells.fillna(""))
        if not _only_numbers(column):
            column = _inert(column)
            quotes = quotes or pc.any(pc.match_substring_regex(column, '[",\r\n]')).as_py()
        columns.append(column)
    # Arrow quotes either all text or none, and refuses none if any cell needs it.
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if quotes else "none")
    pyarrow.csv.write_csv(pa.table(columns, list(rows.columns)), file, options)
