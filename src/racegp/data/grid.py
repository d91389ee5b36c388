"""A file's cells as text, before anything is known of its header or types."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from racegp.data.source import check_shape

HEAD_ROWS = 300  # the header must lie within these

Row = tuple[int, list[str]]  # a line number and the cells on that line


@dataclass
class Grid:
    """`body` has the rows of the usual length, indexed by line. `odd` has every other row, by line."""

    body: pd.DataFrame
    odd: dict[int, list[str]] = field(default_factory=dict)
    delimiter: str = ""

    def head(self) -> list[Row]:
        """The first rows that hold anything, of either kind, without their padding."""
        top = self.body.iloc[:HEAD_ROWS]
        rows = [*zip(top.index.tolist(), top.to_numpy().tolist(), strict=True), *islice(self.odd.items(), HEAD_ROWS)]
        stripped = ((line, [cell.strip() for cell in cells]) for line, cells in sorted(rows)[:HEAD_ROWS])
        return [(line, cells) for line, cells in stripped if any(cells)]


def usual_length(rows: Iterable[Sequence[str]]) -> int:
    """The length of the rows that hold most cells, so that many short lines of notes do not outvote a small table."""
    lengths = Counter(len(cells) for cells in rows)
    return max(lengths, key=lambda length: (lengths[length] * min(length, 4), length), default=0)


def text_frame(columns: pa.Table, lines: Sequence[int] | np.ndarray) -> pd.DataFrame:
    frame = columns.to_pandas()
    return frame.set_axis(range(frame.shape[1]), axis=1).set_axis(pd.Index(lines, dtype=np.int64, name="line"))


def grid_of(rows: Iterable[Row], length: int, delimiter: str = "") -> Grid:
    """Gather rows in batches, as a Python string takes many times the memory of a cell in a column."""
    rows, names = iter(rows), [str(number) for number in range(length)]
    odd: dict[int, list[str]] = {}
    lines: list[int] = []
    batches = [pa.table([pa.array([], pa.string())] * length, names)]
    while batch := list(islice(rows, max(100, 200_000 // max(1, length)))):
        odd.update((line, cells) for line, cells in batch if len(cells) != length and any(cells))
        if usual := [row for row in batch if len(row[1]) == length]:
            lines += [line for line, _ in usual]
            check_shape(len(lines), length)
            columns = zip(*(cells for _, cells in usual), strict=True)
            batches.append(pa.table([pa.array(column, pa.string()) for column in columns], names))
    return Grid(text_frame(pa.concat_tables(batches), lines), odd, delimiter)
