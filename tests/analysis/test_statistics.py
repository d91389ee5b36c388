import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from racegp.study.analysis.comparisons import compare, holm, paired_test, seeds_needed, summarise
from racegp.study.analysis.latex import latex_table
from racegp.study.analysis.ranks import Ranking, cliques, rank
from racegp.study.analysis.reaching import evaluations_to_reach
from racegp.study.measures import GENERATION, MEASURES, MEMBER
from racegp.study.results import Cell


def cell(values, best=None, population=True):
    """Every measure of a member has the same value."""
    members = np.array([(value,) * len(MEASURES) for value in values], MEMBER)
    best = dict.fromkeys((*MEASURES, "test_r2"), values[0] if best is None else best)
    info = {"has_population": population, "best": best, "counts": {"evaluations": 10}}
    return Cell("p", "m", 0, Path(), info, members, np.zeros(0, GENERATION))


def shifted_runs(seeds, problems=1):
    """Method `high` is a little above `low` on every seed, and seeds differ by far more."""
    low = {seed: cell([100 * seed, 100 * seed + 1]) for seed in range(seeds)}
    high = {seed: cell([101 * seed + 1, 101 * seed + 2]) for seed in range(seeds)}
    return {f"p{index}": {"low": low, "high": high} for index in range(problems)}


def by_measure(table):
    return table.set_index(["method", "measure", "unit"]).sort_index()


def test_pairing_finds_what_pooling_misses_and_smaller_is_better():
    table = by_measure(compare(shifted_runs(8), [("high", "low"), ("low", "high")]))
    row = table.loc["high", "test_fitness", "runs"]
    assert (row["p_value"], row["effect_size"], row["verdict"]) == (2 / 2**8, 1, "better")
    assert row["p_mann_whitney"] > 0.5
    assert table.loc["high", "test_fitness", "pooled"]["verdict"] == "not significant"
    assert table.loc["high", "size", "runs"]["verdict"] == table.loc["low", "test_r2", "runs"]["verdict"] == "worse"
    assert table.loc["low", "size", "runs"]["mean"] == row["against_mean"] == 350.5


@pytest.mark.parametrize(("seeds", "problems", "wins"), [(1, 1, 0), (5, 1, 0), (6, 1, 1), (8, 10, 0), (9, 10, 10)])
def test_too_few_seeds_is_said_and_not_tested(seeds, problems, wins):
    table = compare(shifted_runs(seeds, problems), [("high", "low")])
    runs = table.query("measure == 'test_fitness' and unit == 'runs'")
    assert (seeds >= seeds_needed(problems)) == bool(wins)
    assert set(runs["verdict"]) == {"better" if wins else "too few seeds"}
    assert runs["p_holm"].isna().all() == (not wins)
    assert table["p_value"].isna().all() == (seeds < 6)
    assert summarise(table).loc[0, ["wins", "problems", "tested"]].tolist() == [wins, problems, wins]


def test_a_method_with_no_population_meets_the_other_s_best_model():
    evolved = {seed: cell([0, 0], best=10 + seed) for seed in range(7)}
    single = {seed: cell([5], population=False) for seed in range(1, 9)}
    for run in single.values():
        run.info["best"]["size"] = math.nan
    table = compare({"p": {"evolved": evolved, "single": single}}, [("evolved", "single")]).set_index("measure")
    assert set(table["unit"]) == {"runs"}
    assert table.loc["test_fitness", ["seeds", "mean", "verdict"]].tolist() == [6, 13.5, "better"]
    assert table.loc["size", "verdict"] == "missing"


def test_failed_runs_rank_last_and_equal_runs_tie():
    failed = np.array([-math.inf] * 8)
    assert paired_test(failed, failed).p_value == 1
    result = paired_test(np.array([-math.inf, *range(1, 8)], float), failed)
    assert result.effect_size == 1
    assert result.p_value == pytest.approx(2 / 2**7)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12), st.floats(0.001, 0.5))
def test_holm_rejects_what_the_step_down_procedure_does(p_values, level):
    rejected = set()
    for step, index in enumerate(np.argsort(p_values)):
        if p_values[index] * (len(p_values) - step) >= level:
            break
        rejected.add(index)
    assert set(np.flatnonzero(holm(np.array(p_values)) < level)) == rejected


def test_the_files_agree_with_scipy_on_real_cells(results, folder):
    table = pd.read_csv(folder / "comparisons.csv").set_index(["problem", "method", "against", "measure", "unit"])
    assert len(table) == 2 * 6 * 6 * 2
    runs, members = (frame.query("problem == 'diabetes'") for frame in (results.runs(), results.members()))
    for measure in ("test_fitness", "size"):
        for unit, frame, test in (("runs", runs, stats.wilcoxon), ("pooled", members, stats.mannwhitneyu)):
            ours, theirs = (frame[frame["method"] == name][measure].to_numpy(float) for name in ("tc", "std"))
            row = table.loc["diabetes", "tc", "std", measure, unit]
            assert [row["p_value"], row["mean"]] == pytest.approx([test(ours, theirs).pvalue, ours.mean()])
    wins = (table["verdict"] == "better").groupby(["method", "against", "measure", "unit"], sort=False).sum()
    assert pd.read_csv(folder / "summary.csv")["wins"].tolist() == wins.tolist()


def test_ranks_and_the_critical_difference():
    scores = pd.DataFrame({"a": [1.0] * 14, "b": 4.0, "c": 3.0, "d": 2.0})
    ranking = rank(scores)
    assert ranking.means.to_dict() == {"b": 1, "c": 2, "d": 3, "a": 4}
    assert ranking.p_value == pytest.approx(stats.chi2.sf(14 * 3, 3))
    assert ranking.critical_difference == pytest.approx(2.569 * math.sqrt(4 * 5 / (6 * 14)), rel=1e-3)
    assert cliques(ranking) == [(1, 2), (2, 3), (3, 4)]
    assert cliques(Ranking(ranking.means, 14, 0.2, 0.1)) == [(1, 4)]
    assert rank(scores[["a", "b"]]).p_value == 2 / 2**14
    assert rank(scores * 0).p_value == 1
    assert math.isnan(rank(scores[:2]).p_value)


def test_evaluations_to_reach_a_fitness():
    history = np.zeros(3, GENERATION)
    history["generation"], history["train_fitness"] = range(3), [0.1, 0.3, 0.4]
    run = cell([0] * 4)
    run = Cell("p", "m", 0, run.path, run.info, run.members, history)
    reached = [evaluations_to_reach(run, goal) for goal in (0.1, 0.2, 0.4, 0.5)]
    assert reached == pytest.approx([4, 8, 10, math.nan], nan_ok=True)


def test_latex_is_escaped_and_long_tables_break():
    frame = pd.DataFrame({"Problem": ["a_b & 5%"], "Test R²": [-0.5], "p": [2e-10]})
    text = latex_table(frame, "Wins – losses", "wins")
    assert r"a\_b \& 5\% & $-$0.5 & $2 \times 10^{-10}$ \\" in text
    assert text.isascii()
    assert r"\begin{longtable}{lrr}" in latex_table(pd.concat([frame] * 60), "", "long")
