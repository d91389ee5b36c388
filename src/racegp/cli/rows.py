"""From the file and the options to the rows that `fit` searches, with an account of what was read."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from racegp.cli.console import tell, tell_notices
from racegp.data.cells import is_number, parse_number
from racegp.data.learning import learn_inputs
from racegp.data.selection import find_names, select
from racegp.data.table import Table, read_table
from racegp.data.wording import count, names_listed, quoted
from racegp.errors import RaceError
from racegp.model.inputs import Inputs


class Reading(NamedTuple):
    sheet: str | None
    missing: list[str]
    decimal: str | None
    header: bool | None
    encoding: str | None

    def read(self, path: Path, expected: Collection[str]) -> Table:
        return read_table(path, expected=expected, **self._asdict())

    def markers(self) -> list[float]:
        """The declared markers that are numbers, which the model remembers in any spelling."""
        values = [parse_number(text, self.decimal or ".")[0] for text in self.missing if is_number(text)]
        return [value for value in values if np.isfinite(value)]


class Choice(NamedTuple):
    target: str
    columns: list[str]
    drop: list[str]
    categories: list[str]
    group: str | None
    keep_markers: bool


class Data(NamedTuple):
    name: str
    layout: tuple[str, ...]
    frame: pd.DataFrame
    inputs: Inputs
    matrix: np.ndarray
    y: np.ndarray
    target: str
    groups: np.ndarray | None
    notices: list[str]


def prepare(path: Path, reading: Reading, choice: Choice) -> Data:
    table = reading.read(path, [choice.target])
    layout = tuple(table.frame.columns)
    markers: list[float | Literal["auto"]] = [*reading.markers()]
    if not choice.keep_markers:
        markers.append("auto")
    try:
        frame, y, target, groups, notices = select(
            table,
            choice.target,
            columns=choice.columns,
            drop=choice.drop,
            categories=choice.categories,
            group=choice.group,
            markers=markers,
        )
    except RaceError:
        tell_notices(table.notices)  # they often explain it
        raise
    keep = find_names(choice.columns + choice.categories, layout)
    inputs, matrix, learned = learn_inputs(frame, markers=markers, keep=keep)
    notices += learned
    if any("lies far from all other values" in notice for notice in notices):
        notices.append("--keep-markers keeps such numbers as they are.")
    used = [column.name for column in inputs.columns]
    shape = f"{count(len(y), 'row')} of {quoted(target)}, and {count(len(used), 'input')}"
    tell(f"{path.name}: {shape} ({names_listed(used, 12)})")
    tell_notices(notices)
    return Data(path.name, layout, frame, inputs, matrix, y, target, groups, notices)
