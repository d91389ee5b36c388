"""Reading a study's results."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from racegp.errors import RaceError
from racegp.study.archive import open_archive
from racegp.study.attempts import Absent, explain, listed
from racegp.study.measures import GENERATION, MEASURES, MEMBER
from racegp.study.plan import CellId, Plan
from racegp.study.state import find_plan

if TYPE_CHECKING:
    from racegp.evaluation.prediction import Model

_ID = list(CellId._fields)
_RUN = ("evaluations", "cpu_seconds", "wall_seconds", "host", "cpu_model", "pinned", "priority_raised")
_COLUMNS = [*_ID, *MEASURES, "test_r2", "train_r2", *(f"best_{name}" for name in MEASURES), *_RUN]


@dataclass(frozen=True)
class Cell:
    """One finished run. docs/studies.md lists what `info` holds."""

    problem: str
    method: str
    seed: int
    path: Path
    info: dict[str, Any]
    members: NDArray[Any]  # measures.MEMBER: the final population, or the returned model alone
    history: NDArray[Any]  # measures.GENERATION; empty without a population

    @property
    def has_population(self) -> bool:
        return self.info["has_population"]

    def model(self) -> Model | None:
        """The model that the method returned, on the raw columns `info["inputs"]`. An outside estimator has none."""
        return next(iter(self._models("model")), None)

    def front(self) -> list[Model]:
        """From the cheapest to the most accurate, for methods with no population. `info["front"]` has their scores."""
        return self._models("front")

    def population(self) -> list[Model]:
        """The final population, in the order of `members`."""
        return self._models("population")

    def records(self) -> dict[str, NDArray[Any]]:
        """Further arrays that the method chose to keep."""
        with open_archive(self.path) as (_, arrays):
            return {name.removeprefix("records/"): arrays[name] for name in arrays if name.startswith("records/")}

    def _models(self, prefix: str) -> list[Model]:
        from racegp.study.packing import unpack_models  # imports numba

        with open_archive(self.path) as (_, arrays):
            return unpack_models(prefix, arrays) if f"{prefix}/nodes" in arrays else []

    def _row(self) -> list[Any]:
        info, best, machine = self.info, self.info["best"], self.info["machine"]
        return [
            *(self.problem, self.method, self.seed),
            *(self.members[name].mean(dtype=np.float64) for name in MEASURES),
            *(best[name] for name in ("test_r2", "train_r2", *MEASURES)),
            *(info["counts"].get("evaluations", np.nan), info["cpu_seconds"], info["wall_seconds"]),
            *(machine[name] for name in ("host", "cpu_model", "pinned", "priority_raised")),
        ]


@dataclass(frozen=True)
class Results:
    plan: Plan
    cells: list[Cell]  # by problem, method and seed, each in the study's order
    absent: list[Absent]

    def runs(self) -> pd.DataFrame:
        """A row for each finished cell: runs.csv without the formulas."""
        return pd.DataFrame([cell._row() for cell in self.cells], columns=_COLUMNS)

    def history(self) -> pd.DataFrame:
        """A row for each generation of each cell."""
        return self._stacked([cell.history for cell in self.cells], GENERATION)

    def members(self) -> pd.DataFrame:
        """A row for each member of each final population."""
        return self._stacked([cell.members for cell in self.cells], MEMBER)

    def _stacked(self, parts: list[NDArray[Any]], dtype: np.dtype) -> pd.DataFrame:
        ids = pd.DataFrame([(cell.problem, cell.method, cell.seed) for cell in self.cells], columns=_ID)
        ids = ids.astype({"problem": "category", "method": "category"})
        ids = ids.take(np.repeat(np.arange(len(parts)), [len(part) for part in parts])).reset_index(drop=True)
        return ids.join(pd.DataFrame(np.concatenate([np.zeros(0, dtype), *parts])))


def read_cell(plan: Plan, cell: CellId) -> Cell:
    path = plan.cell_path(cell)
    with open_archive(path) as (info, arrays):
        if (info["key"], info["seed"]) != (plan.keys[cell.problem][cell.method], cell.seed):
            raise RaceError(f"{path} holds another cell's result. Delete it and run the study again.")
        return Cell(*cell, path, info, arrays["members"], arrays["history"])


def load_results(study: str | os.PathLike[str] | Plan, *, partial: bool = False) -> Results:
    """The cells of a results folder, or the current cells of a study file. Trees are read only when asked for.

    A cell with no result is an error, unless `partial` is set: it is then listed in `absent`.
    """
    plan = find_plan(study)
    present = {cell: plan.cell_path(cell).exists() for cell in plan.cells()}
    absent = [explain(plan, cell) for cell, exists in present.items() if not exists]
    if absent and not partial:
        raise RaceError(f"{len(absent)} of the {len(present)} cells in {plan.folder} have no result:\n{listed(absent)}")
    return Results(plan, [read_cell(plan, cell) for cell, exists in present.items() if exists], absent)


def load_runs(study: str | os.PathLike[str], *, partial: bool = False) -> pd.DataFrame:
    """A row for each cell, as in runs.csv."""
    from racegp.study.runs import runs_table

    return runs_table(load_results(study, partial=partial))
