"""Tests between two methods on one problem, in both units. docs/statistics.md explains the choices."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from racegp.simd import Floats
from racegp.study.results import Cell

ALPHA = 0.05
LABELS = {
    "test_fitness": "test fitness",
    "train_fitness": "training fitness",
    "size": "size",
    "eval_time": "evaluation time",
    "features": "features",
    "test_r2": "test R²",
}
MORE_IS_BETTER = ("test_fitness", "train_fitness", "test_r2")
UNITS = ("runs", "pooled")
BETTER, WORSE, TIED, TOO_FEW, MISSING = "better", "worse", "not significant", "too few seeds", "missing"
_SUBJECT = ["method", "against", "measure", "unit"]
_DESCRIPTION = ["seeds", "mean", "against_mean", "median", "against_median"]
_RESULT = ["p_value", "p_holm", "p_mann_whitney", "effect_size", "verdict"]

Runs = Mapping[int, Cell]  # of one method on one problem, by seed


class Test(NamedTuple):
    seeds: int
    mean: float
    against_mean: float
    median: float
    against_median: float
    p_value: float = math.nan
    p_mann_whitney: float = math.nan
    effect_size: float = math.nan  # a rank-biserial correlation: positive if the first method's values are larger

    def reversed(self) -> Test:
        described = self.seeds, self.against_mean, self.mean, self.against_median, self.median
        return Test(*described, self.p_value, self.p_mann_whitney, -self.effect_size)


def _describe(ours: Floats, theirs: Floats, seeds: int) -> Test:
    return Test(seeds, ours.mean(dtype=np.float64), theirs.mean(dtype=np.float64), np.median(ours), np.median(theirs))


def seeds_needed(problems: int = 1) -> int:
    """The fewest with which a method that wins on every seed is significant, once corrected for so many problems."""
    return math.floor(math.log2(2 * problems / ALPHA)) + 1


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def _mann_whitney(ours: Floats, theirs: Floats) -> tuple[float, float]:
    result = stats.mannwhitneyu(ours, theirs)
    p_value = float(np.nan_to_num(result.pvalue, nan=1.0))  # there is none when every value is the same
    return p_value, 2 * float(result.statistic) / (len(ours) * len(theirs)) - 1


def paired_test(ours: Floats, theirs: Floats) -> Test:
    """Wilcoxon's signed-rank test on one value per seed."""
    described = _describe(ours, theirs, len(ours))
    if len(ours) < seeds_needed():
        return described
    differences = np.subtract(ours, theirs, out=np.zeros(len(ours)), where=ours != theirs)  # two failures are a tie
    unequal = differences[differences != 0]
    if not len(unequal):
        return described._replace(p_value=1.0, p_mann_whitney=1.0, effect_size=0.0)
    ranks = stats.rankdata(np.abs(unequal))
    return described._replace(
        p_value=float(stats.wilcoxon(differences).pvalue),
        p_mann_whitney=_mann_whitney(ours, theirs)[0],
        effect_size=float(ranks @ np.sign(unequal) / ranks.sum()),
    )


def pooled_test(ours: Floats, theirs: Floats, seeds: int) -> Test:
    """Mann-Whitney's test on every member of every run. Relatives are no substitute for seeds, so it needs as many."""
    described = _describe(ours, theirs, seeds)
    if seeds < seeds_needed():
        return described
    p_value, effect_size = _mann_whitney(ours, theirs)
    return described._replace(p_value=p_value, p_mann_whitney=p_value, effect_size=effect_size)


def _compare_problem(runs: Mapping[str, Runs], pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[Any, ...]]:
    @cache
    def values(method: str, seeds: tuple[int, ...], measure: str, kind: str) -> Floats:
        cells = [runs[method][seed] for seed in seeds]
        if kind == "best" or measure == "test_r2":
            return np.array([cell.info["best"][measure] for cell in cells], np.float64)
        if kind == "runs":
            return np.array([cell.members[measure].mean(dtype=np.float64) for cell in cells])
        # Sorted once here, because ranking two sorted samples is several times faster.
        return np.sort(np.concatenate([cell.members[measure] for cell in cells]).astype(np.float64))

    @cache
    def test(method: str, against: str, seeds: tuple[int, ...], measure: str, kind: str) -> Test:
        if method > against:
            return test(against, method, seeds, measure, kind).reversed()
        ours, theirs = values(method, seeds, measure, kind), values(against, seeds, measure, kind)
        if np.isnan(ours).any() or np.isnan(theirs).any():
            return _describe(ours, theirs, len(seeds))
        return pooled_test(ours, theirs, len(seeds)) if kind == "pooled" else paired_test(ours, theirs)

    for method, against in pairs:
        if seeds := tuple(seed for seed in runs.get(method, ()) if seed in runs.get(against, ())):
            populations = runs[method][seeds[0]].has_population and runs[against][seeds[0]].has_population
            for measure in LABELS:
                for unit in UNITS if populations else UNITS[:1]:
                    result = test(method, against, seeds, measure, unit if populations else "best")
                    yield method, against, measure, unit, *result
    values.cache_clear()


def deciding_p(table: pd.DataFrame) -> pd.Series:
    return table["p_holm"].where(table["unit"] == "runs", table["p_value"])


def compare(runs: Mapping[str, Mapping[str, Runs]], pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """comparisons.csv, from the runs of each problem and method. A positive effect size favours `method`."""
    rows = [(problem, *row) for problem in runs for row in _compare_problem(runs[problem], pairs)]
    table = pd.DataFrame(rows, columns=["problem", *_SUBJECT, *Test._fields])
    table = table.astype(dict.fromkeys(Test._fields, float) | {"seeds": int})
    table["effect_size"] = table["effect_size"] * np.where(table["measure"].isin(MORE_IS_BETTER), 1, -1) + 0.0
    paired = table[(table["unit"] == "runs") & table["p_value"].notna()]
    families = paired.groupby(_SUBJECT)["p_value"]
    can_reject = paired["seeds"] >= families.transform("size").map(seeds_needed)
    table["p_holm"] = families.transform(lambda p_values: holm(p_values.to_numpy())).where(can_reject)
    deciding = deciding_p(table)
    lacking = table[["mean", "against_mean"]].isna().any(axis="columns")
    cases = [lacking, deciding.isna(), deciding >= ALPHA, table["effect_size"] > 0]
    table["verdict"] = np.select(cases, [MISSING, TOO_FEW, TIED, BETTER], WORSE)
    return table[["problem", *_SUBJECT, *_DESCRIPTION, *_RESULT]]


def abridge(comparisons: pd.DataFrame) -> pd.DataFrame:
    """As many columns as a printed page has room for."""
    table = comparisons.assign(p=deciding_p(comparisons), effect=comparisons["effect_size"].round(2))
    return table[["problem", *_SUBJECT, "mean", "against_mean", "p", "effect", "verdict"]]


def summarise(comparisons: pd.DataFrame) -> pd.DataFrame:
    """summary.csv: on how many problems each method is significantly better, of those on which the two were run."""
    verdicts = comparisons["verdict"]
    counts = comparisons[_SUBJECT].assign(
        wins=verdicts == BETTER, problems=1, losses=verdicts == WORSE, tested=verdicts.isin([BETTER, WORSE, TIED])
    )
    return counts.groupby(_SUBJECT, sort=False, as_index=False).sum()
