"""What a model expects of a table's columns, and the numeric inputs that they become."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple


@dataclass(frozen=True)
class Column:
    """One column of the user's table, as it was in the training rows."""

    name: str
    kind: Literal["number", "category"] = "number"
    fill: float = 0.0  # stands in for a missing number
    markers: tuple[float, ...] = ()  # numbers that mean "missing", such as -9999
    low: float = 0.0
    high: float = 1.0
    levels: tuple[str, ...] = ()  # the first is the baseline, which also stands in for gaps and unknown levels

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise ValueError(f"the range of column {self.name!r} is empty")
        if (self.kind == "category") != bool(self.levels) or len(set(self.levels)) < len(self.levels):
            raise ValueError(f"the levels of column {self.name!r} do not suit a {self.kind}")


class Input(NamedTuple):
    """One numeric input of the search: a number column, or 1 where a category equals `level` and 0 elsewhere."""

    column: Column
    level: str | None = None

    @property
    def name(self) -> str:
        return self.column.name if self.level is None else f"[{self.column.name} = {self.level}]"


@dataclass(frozen=True)
class Inputs:
    """The columns that a model reads. Trees refer to `flat` by index."""

    columns: tuple[Column, ...]
    header: tuple[str, ...]  # every training column in order, those left out too: it names an array's columns

    def __post_init__(self) -> None:
        names, header = {column.name for column in self.columns}, set(self.header)
        if len(names) < len(self.columns) or len(header) < len(self.header) or not names <= header:
            raise ValueError("each column must appear once, and be in the header")

    @cached_property
    def flat(self) -> tuple[Input, ...]:
        """A number column gives one input, and a category one for each level but its baseline."""
        return tuple(
            Input(column, level)
            for column in self.columns
            for level in (column.levels[1:] if column.kind == "category" else (None,))
        )

    @cached_property
    def plain(self) -> bool:
        """Whether an array of finite numbers is already the matrix of inputs."""
        names = tuple(column.name for column in self.columns if column.kind == "number" and not column.markers)
        return names == self.header
