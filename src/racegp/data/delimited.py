"""Delimited text: its separator and its rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from racegp.data.cells import is_date, is_number
from racegp.data.grid import HEAD_ROWS, Grid, Row, grid_of, text_frame, usual_length
from racegp.data.source import check_shape
from racegp.errors import RaceError

DELIMITERS = "\t;|, "  # in order of preference; a space stands for any run of spaces and tabs
ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 cp1250 cp1251 cp932 gb18030 cp949"
MAX_LINE = 2**22

_ANY_DELIMITER = re.compile(r"[\t;|, ]+")


def as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    name = (
        encoding or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS.split())["encoding"]
    )
    if name is None:
        raise RaceError("it is not delimited text, a workbook or a Parquet file.")
    try:
        converted = (
            content if name == "ascii" and not encoding else content.decode(name).removeprefix("\ufeff").encode()
        )
    except (LookupError, UnicodeError) as error:
        raise RaceError(f"it is not text in the encoding {name} ({error}).") from error
    sure = encoding or name.lower().startswith(("ascii", "utf"))
    return converted, [] if sure else [f"The text is not UTF-8, and is read as {name}."]


def read_delimited(content: bytes) -> Grid:
    """The cells of UTF-8 text."""
    head = list(islice(_lines(content), HEAD_ROWS))
    if not "".join(head).strip():
        raise RaceError("it is empty." if len(head) < HEAD_ROWS else f"its first {HEAD_ROWS} lines are empty.")
    if "".join(head[:20]).lstrip().startswith(("{", "[{", "[\n", "<?xml", "<!DOCTYPE", "<html", "%PDF")):
        raise RaceError("it holds JSON, markup or a document, not a table. Save the table as CSV or as a workbook.")
    delimiter = max(DELIMITERS, key=lambda candidate: _suitability(head, candidate))
    if not _suitability(head, delimiter):
        delimiter = "\t"  # a single column
    length = usual_length(_sample(head, delimiter))
    check_shape(1, length)
    regular = _read_regular(content, head, delimiter, length)
    return regular or grid_of(_rows(_lines(content), delimiter, length), length, delimiter)


def _lines(content: bytes) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
    while line := stream.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise RaceError(f"a line is longer than the limit of {MAX_LINE:,} characters.")
        yield line


def _sample(head: list[str], delimiter: str) -> list[list[str]]:
    rows = [cells for _, cells in _rows(head, delimiter) if any(cell.strip() for cell in cells)]
    return [cells for cells in rows if not cells[0].startswith(("#", "@", "%", "```"))] or rows


def _suitability(head: list[str], delimiter: str) -> float:
    """The share of rows of equal length, times the share of their cells that are not several numbers run together."""
    rows = _sample(head[: max(30, 200_000 // max(map(len, head), default=1))], delimiter)
    length = usual_length(rows)
    if length < 2:
        return 0.0
    usual = [cells for cells in rows if len(cells) == length]
    cells = [cell.strip() for row in usual[-20:] for cell in row[:30]]
    whole = sum(
        is_number(cell) or is_date(cell) or sum(map(is_number, _ANY_DELIMITER.split(cell, 20))) < 2 for cell in cells
    )
    any_number = 1.0 if any(map(is_number, cells)) else 0.3
    return len(usual) / len(rows) * (whole + 0.1) / (len(cells) + 0.1) * any_number * (0.99 if delimiter == " " else 1)


def _rows(lines: Iterable[str], delimiter: str, length: int = 0) -> Iterator[Row]:
    """Each row with its first line's number. A quote that is never closed costs one row and not the rest."""
    source = map(_spaced, lines) if delimiter == " " else iter(lines)
    returned: list[str] = []  # lines to read again, last first
    taken: list[str] = []

    def take() -> Iterator[str]:
        while (line := returned.pop() if returned else next(source, None)) is not None:
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(take(), delimiter=delimiter, skipinitialspace=True):
                if len(taken) > 1 and _swallowed_rows(taken, cells, delimiter, length):
                    break
                yield number, cells
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error:  # a field past the csv module's limit
            pass
        yield number, [taken[0].strip()]
        number += 1
        returned += reversed(taken[1:])
        taken.clear()


def _spaced(line: str) -> str:
    """A line whose cells are parted by spaces alone. Words after its last tab are one cell, such as a name."""
    start, tab, end = line.strip().rpartition("\t")
    if tab and start.rstrip()[-1].isdigit() and end.lstrip()[0].isalpha() and '"' not in end:
        end = f'"{end}"'
    return f"{start} {end}".replace("\t", " ").strip() + "\n"


def _swallowed_rows(lines: list[str], cells: list[str], delimiter: str, length: int) -> bool:
    """Whether a row of several lines comes from a stray quote, rather than from a line break inside a cell."""
    separators = length - 1 if length else lines[0].count(delimiter)
    full_lines = sum(line.count(delimiter) >= max(1, separators) for line in lines)
    unclosed = sum(line.count('"') for line in lines) % 2 == 1
    return unclosed or (full_lines == len(lines) and (separators > 1 or len(lines) > 3)) or 0 < length != len(cells)


def _read_regular(content: bytes, head: list[str], delimiter: str, length: int) -> Grid | None:
    """The same grid, many times faster, where every line after the first few is one row of the usual length."""
    top = list(_rows(head, delimiter, length))
    padded_quote = b' "' in content and f'{delimiter} "'.encode() in content  # Arrow would keep such quotes
    if delimiter == " " or len(head) < HEAD_ROWS or len(top) < len(head) or padded_quote:
        return None
    end = len(content)
    while content[end - 1] in b"\r\n":
        end -= 1
    rows = content.count(b"\n", 0, end) + 1 - HEAD_ROWS
    check_shape(rows, length)
    names = [str(number) for number in range(length)]
    try:
        rest = pyarrow.csv.read_csv(
            pa.py_buffer(content)[:end],
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=HEAD_ROWS, block_size=2 * MAX_LINE),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=b'"' in content),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if rest.num_rows != rows:
        return None
    first = grid_of(top, length, delimiter)
    columns = pa.concat_tables([pa.table([pa.array(first.body[i], pa.string()) for i in range(length)], names), rest])
    lines = np.concatenate([first.body.index, np.arange(rows) + HEAD_ROWS + 1])
    return Grid(text_frame(columns, lines), first.odd, delimiter)
