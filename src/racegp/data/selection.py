"""Choosing a table's target, input columns and usable rows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from racegp.data.cells import Cells
from racegp.data.learning import learn_target
from racegp.data.markers import Markers
from racegp.data.table import Table
from racegp.data.wording import count, find_name, folded, match_name, places, quoted
from racegp.errors import RaceError


class Selection(NamedTuple):
    X: pd.DataFrame  # indexed by line
    y: np.ndarray
    target: str
    groups: np.ndarray | None  # a number for each row
    notices: list[str]  # the table's own, too


def find_names(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns that the user means. `a,b` names two, unless one column is called that."""
    parts = (part for item in wanted for part in ([item] if match_name(item, names) else item.split(",")))
    return [find_name(part, names) for part in parts]


def select(
    table: Table,
    target: str,
    *,
    columns: Sequence[str] = (),
    drop: Sequence[str] = (),
    categories: Sequence[str] = (),
    group: str | None = None,
    markers: Markers = "auto",
) -> Selection:
    """The rows that have a target, with `columns` (or all but `drop`) as inputs and `categories` read as levels."""
    frame, names = table.frame, table.frame.columns.tolist()
    target = find_name(target, names)
    group = None if group is None else find_name(group, names)
    chosen = set(find_names(columns, names))
    if target in chosen or target == group:
        raise RaceError(f"{quoted(target)} is the target, so it cannot also be an input or the group.")
    chosen = (chosen or set(names) - {target, group}) - set(find_names(drop, names))
    if not chosen:
        raise RaceError(f"There is no column besides the target {quoted(target)} to use as an input.")
    y, notices = learn_target(frame[target], target, markers=markers)
    X = frame[[name for name in names if name in chosen]]
    for name in chosen.intersection(find_names(categories, names)):
        X[name] = table.text[name].astype("category")
    groups = None if group is None else _group_numbers(group, table.text[group], notices)
    if (absent := np.isnan(y)).all():
        raise RaceError(f"The target {quoted(target)} has no values.")
    if absent.any():
        lines = places(frame.index[absent].tolist(), frame.index.name)
        notices.append(f"Dropped {count(absent.sum(), 'row')} with no {quoted(target)}: {lines}.")
        X, y, groups = X[~absent], y[~absent], None if groups is None else groups[~absent]
    return Selection(X, y, target, groups, table.notices + notices)


def _group_numbers(name: str, column: pd.Series, notices: list[str]) -> np.ndarray:
    cells = Cells.of(name, column)
    labels = np.array([folded(text) for text in cells.texts], dtype=object)
    numbers = pd.factorize(labels)[0][cells.codes]
    if not (blank := (labels == "")[cells.codes]).any():
        return numbers
    # Merged cells, and tables typed by hand, name each group once, on its first row.
    if not blank[0] and len(np.unique(numbers[~blank])) == (~blank).sum() < blank.sum():
        notices.append(f"{quoted(name)}: each empty cell belongs to the group named above it.")
        return np.cumsum(~blank)
    notices.append(f"{quoted(name)}: the {count(blank.sum(), 'row')} with no group form one group.")
    return numbers
