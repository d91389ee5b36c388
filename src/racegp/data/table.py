"""The one reader of users' tables."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from racegp.data import workbook
from racegp.data.cells import Cells, decimal_votes, is_number, number_column
from racegp.data.delimited import as_utf8, read_delimited
from racegp.data.header import column_names
from racegp.data.layout import lay_out
from racegp.data.source import check_expansion, check_shape, read_bytes
from racegp.data.wording import quoted
from racegp.errors import RaceError

_COMMON_GAPS = pa.array(["", "NA", "?", "N/A", "n/a", "NULL", "null"])


@dataclass(frozen=True)
class Table:
    """Both frames are indexed by the line of the file (the row of a sheet) that each row came from."""

    frame: pd.DataFrame  # number columns are float64 with NaN for gaps; the others are text
    text: pd.DataFrame  # the cells as they were written
    notices: list[str]
    broken: dict[int, list[str]] = field(default_factory=dict)  # the cells of each line that fits no columns
    has_header: bool = True


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    missing: Collection[str] = (),
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    expected: Collection[str] = (),
) -> Table:
    """Read delimited text, a workbook or Parquet, by its content and not its name.

    Cells equal to one of `missing` are gaps. `decimal`, `header` and `encoding` are found from the file unless they
    are given. `expected` names columns that the caller looks for, which helps to find the sheet and the header.
    """
    try:
        content = read_bytes(Path(path))
        if content.startswith(workbook.SIGNATURES):
            grid, notices = workbook.read_workbook(content, sheet, expected)
        elif sheet:
            raise RaceError("it is not a workbook, so it has no sheets.")
        elif content.startswith(b"PAR1"):
            return _read_parquet(content, missing)
        else:
            content, notices = as_utf8(content, encoding)
            grid = read_delimited(content)
        del content
        text, broken, skipped, has_header = lay_out(grid, expected, header)
    except RaceError as error:
        raise RaceError(f"Cannot read {path}: {error}") from error
    notices += skipped
    usual = decimal or _usual_decimal(text, grid.delimiter, notices)
    columns = {name: _typed(name, _blanked(cells, missing), decimal, usual, notices) for name, cells in text.items()}
    return Table(pd.DataFrame(columns, index=text.index, copy=False), text, notices, broken, has_header)


def _blanked(cells: pd.Series, missing: Collection[str]) -> pd.Series:
    return cells.mask(cells.str.strip().isin(list(missing)), "") if missing else cells


def _usual_decimal(text: pd.DataFrame, delimiter: str, notices: list[str]) -> str:
    """The mark for columns such as `1,234` that could be read both ways: the one that the other columns use."""
    sample = text.iloc[:: max(1, len(text) // 50), :100].to_numpy().ravel().tolist()
    votes = decimal_votes(cell.strip() for cell in sample)
    if votes or delimiter != ";":
        return "," if votes > 0 else "."
    if pointed := next((cell for cell in sample if "." in cell and is_number(cell.strip())), None):
        notices.append(f"The point in numbers such as {quoted(pointed)} is read as a decimal mark.")
    return "." if pointed else ","


def _typed(name: str, cells: pd.Series, decimal: str | None, usual: str, notices: list[str]) -> np.ndarray | pd.Series:
    doubtful = not decimal and usual == "," and _commas_may_be_thousands(cells)
    if not doubtful and (values := _plain_numbers(cells, decimal or usual)) is not None:
        return values
    if (numbers := number_column(Cells.of(name, cells), usual, decimal)) is None:
        return cells
    notices += numbers.notices()
    return numbers.values()


def _commas_may_be_thousands(cells: pd.Series) -> bool:
    sample = cells.iloc[:: max(1, len(cells) // 200)].tolist()
    return any("," in cell for cell in sample) and decimal_votes(sample) == 0


def _plain_numbers(cells: pd.Series, decimal: str) -> np.ndarray | None:
    """The column at Arrow's speed, if it holds nothing but plain numbers and the commonest gaps."""
    texts = pa.array(cells)
    if decimal == ",":
        if pc.any(pc.match_substring(texts, ".")).as_py():
            return None
        texts = pc.replace_substring(texts, ",", ".")
    try:
        numbers = pc.cast(texts, pa.float64())
    except pa.ArrowInvalid:
        texts = pc.utf8_trim_whitespace(texts)
        try:
            numbers = pc.cast(pc.if_else(pc.is_in(texts, _COMMON_GAPS), None, texts), pa.float64())
        except pa.ArrowInvalid:
            return None
    values = numbers.to_numpy(zero_copy_only=False)
    return None if np.isinf(values).any() else values


def _read_parquet(content: bytes, missing: Collection[str]) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_expansion(len(content), sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        # As dictionaries, a long text that is repeated in every row is held once.
        texts = [item.name for item in file.schema_arrow if item.type in (pa.string(), pa.large_string(), pa.binary())]
        stored = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
    except (pa.ArrowException, OSError) as error:
        raise RaceError(f"the Parquet file is damaged ({error}).") from error
    if not stored.num_rows:
        raise RaceError("it has no rows of data.")
    notices: list[str] = []
    columns = {}
    for name, column in zip(column_names(stored.column_names, notices), stored.columns, strict=True):
        if pa.types.is_nested(column.type):
            notices.append(f"{quoted(name)} is left out: it holds lists or records.")
        elif not name.startswith("__index_level_"):
            cells = column.to_pandas()
            columns[name] = cells.astype(object).mask(cells.isin(list(missing))) if name in texts else cells
    frame = pd.DataFrame(columns, copy=False).set_axis(pd.RangeIndex(1, stored.num_rows + 1, name="row"))
    return Table(frame, frame, notices)
