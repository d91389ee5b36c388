"""How soon each method trains as well as `std` does by its end."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from racegp.study.analysis.study import Finding, Study, Table
from racegp.study.results import Cell


def evaluations_to_reach(cell: Cell, fitness: float) -> float:
    """Up to the end of the first generation with this mean training fitness, founders included; NaN if none has it."""
    reached = cell.history["generation"][cell.history["train_fitness"] >= fitness]
    return min((reached[0] + 1) * len(cell.members), cell.info["counts"]["evaluations"]) if len(reached) else np.nan


def reaching_runs(study: Study, reference: str) -> pd.DataFrame:
    """A row per run. Its goal is the reference's last fitness on the same split."""
    rows = []
    for cell in study.results.cells:
        goal = study.cells[cell.problem].get(reference, {}).get(cell.seed)
        if goal and len(goal.history) and len(cell.history):
            rows.append((cell.problem, cell.method, evaluations_to_reach(cell, goal.history["train_fitness"][-1])))
    return pd.DataFrame(rows, columns=["Problem", "Method", "evaluations"])


def _describe(runs: pd.DataFrame) -> pd.DataFrame:
    grouped = runs.assign(never=runs["evaluations"].isna() * 100.0).groupby(["Problem", "Method"], sort=False)
    columns = {"Runs": ("never", "size"), "Never (%)": ("never", "mean"), "Evaluations": ("evaluations", "median")}
    return grouped.agg(**columns).round(1).reset_index()


def training_speed(study: Study) -> Iterator[Finding | Table]:
    reference = study.with_preset("std") or study.baselines[0]
    runs = reaching_runs(study, reference)
    if runs.empty:
        return
    goal = f"{reference}'s final training fitness"
    caption = (
        "The share of runs that never reach it on the same split, and the median evaluations of those that do, to the "
        "end of a generation. Fitness is the population's mean."
    )
    overall = _describe(runs.assign(Problem="")).drop(columns="Problem")
    yield Table("reaching", f"Evaluations to reach {goal}", caption, overall)
    yield Table(
        "reaching_by_problem", f"Evaluations to reach {goal}, by problem", caption, _describe(runs), folded=True
    )
    never = overall[overall["Method"] != reference].set_index("Method")["Never (%)"]
    if len(never):
        listed = ", ".join(f"{share:.0f}% for {method}" for method, share in never.items())
        yield Finding(f"The share of runs that never reach {goal} is {listed}.")
