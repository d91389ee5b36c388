"""A study as its tables and figures see it, and the three kinds of thing that they add to the report."""

from functools import cached_property
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from racegp.search.methods import METHODS
from racegp.study.analysis.comparisons import compare, summarise
from racegp.study.archive import open_archive
from racegp.study.measures import MEASURES
from racegp.study.results import Cell, Results
from racegp.study.splits import Sample, draw_sample


class Finding(NamedTuple):
    """A sentence at the top of the report."""

    text: str


class Table(NamedTuple):
    """Shown in the report, and written to tables/<name>.tex and .csv. The frame's index is dropped."""

    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    folded: bool = False


class Plot(NamedTuple):
    """Shown in the report, and written to figures/<name>.png and .pdf."""

    name: str
    title: str
    caption: str
    figure: Figure


class Study:
    """`problems` and `methods` name those with a finished cell, and `cells[problem][method][seed]` is that cell."""

    def __init__(self, results: Results) -> None:
        self.results, self.plan = results, results.plan
        self.cells: dict[str, dict[str, dict[int, Cell]]] = {}
        for cell in results.cells:
            self.cells.setdefault(cell.problem, {}).setdefault(cell.method, {})[cell.seed] = cell
        self.examples = {cell.method: cell for cell in results.cells}
        self.problems = list(self.cells)
        self.methods = [name for name in self.plan.methods if name in self.examples]
        self.evolving = [name for name in self.methods if self.examples[name].has_population]
        self.runs = results.runs()

    @cached_property
    def tagged(self) -> str | None:
        """The method that stands for MLRGP in the paper's Figures 1 to 5: `std`, or any that evolves tag trees."""
        tagged = [name for name in self.evolving if self.plan.methods[name].settings.get("regression")]
        return std if (std := self.with_preset("std")) in tagged else next(iter(tagged), None)

    def with_preset(self, preset: str) -> str | None:
        """The study's method of that preset: the one of that name, or else the first that has changed it least."""

        def distance(name: str) -> tuple[bool, int]:
            settings = self.plan.methods[name].settings
            changed = sum(settings.get(key) != value for key, value in METHODS[preset].preset.items())
            return name != preset, changed + (not settings.get("regression", True))

        return min(
            (name for name in self.methods if self.plan.methods[name].method == preset), key=distance, default=None
        )

    @cached_property
    def baselines(self) -> list[str]:
        """Those that the study names; without any, `std`, or else its first method."""
        named = [name for name in self.plan.baselines if name in self.methods]
        return named or [self.with_preset("std") or self.methods[0]]

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Each method against each named baseline, or against every other method if the study names none."""
        others = self.plan.baselines or self.methods
        return compare(self.cells, [(one, other) for one in self.methods for other in others if one != other])

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.comparisons)

    @cached_property
    def history(self) -> pd.DataFrame:
        return self.results.history()

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The runs, measured alike for all methods: by population means if all have one, or else by returned models."""
        if self.evolving == self.methods:
            return self.runs
        return self.runs.assign(**{measure: self.runs[f"best_{measure}"] for measure in MEASURES})

    @property
    def scored(self) -> str:
        """What `scores` describes, for a caption."""
        return "the final population's mean" if self.evolving == self.methods else "the model that it returned"

    def medians(self, measure: str) -> pd.DataFrame:
        """Of `scores` over runs, with a row per problem and a column per method."""
        medians = self.scores.groupby(["problem", "method"])[measure].median().unstack()
        return medians.loc[self.problems, self.methods]

    def sample(self, problem: str, seed: int) -> Sample:
        with open_archive(self.plan.data_path(problem)) as (_, arrays):
            return draw_sample(dict(arrays), self.plan.problems[problem].split, seed)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
