"""What racing saves and what it costs: Teller and Andre's Figures 3 and 4, and the checks that they lack."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from racegp.pages.figures import series_style
from racegp.search.rat.utility import SHIPPED_MODEL, read_coefficients
from racegp.simd import Floats
from racegp.study.analysis.comparisons import paired_test, seeds_needed
from racegp.study.analysis.panels import problem_panels
from racegp.study.analysis.study import Finding, Plot, Study, Table
from racegp.study.operator_model import brier_scores, fit_models, halves, parents_by_seed
from racegp.study.results import Cell

_MOST_DISTRIBUTIONS = 2


def _rat_methods(study: Study, **wanted: bool) -> list[str]:
    """Those in which each named setting is on or off, as wanted."""
    methods = {name: study.plan.methods[name] for name in study.methods if study.plan.methods[name].method == "rat"}
    return [name for name, rat in methods.items() if all(bool(rat.settings[key]) == wanted[key] for key in wanted)]


def _rows(study: Study, problem: str) -> int:
    return next(cell.info["rows"]["train"] for runs in study.cells[problem].values() for cell in runs.values())


def _measure(cells: list[Cell], part: str, name: str) -> Floats:
    return np.array([(cell.info[part] if part else cell.info)[name] for cell in cells], np.float64)


def _margin(values: Floats) -> float:
    """Half of the 95% t interval of the mean."""
    return stats.sem(values) * stats.t.ppf(0.975, len(values) - 1) if len(values) >= seeds_needed() else np.nan


def _against_full(cells: list[Cell], full: list[Cell]) -> dict[str, float]:
    ours, theirs = (_measure(runs, "best", "test_fitness") for runs in (cells, full))
    cases, seconds = (
        _measure(full, *what).sum() / _measure(cells, *what).sum()
        for what in (("counts", "cases"), ("", "cpu_seconds"))
    )
    gain, margin = float(np.mean(ours - theirs)), _margin(ours - theirs)
    saved = {"Saving in cases": cases, "Saving in time": np.nan if cells[0].info["settings"]["audit"] else seconds}
    return saved | {
        "Difference": gain,
        "From": gain - margin,
        "To": gain + margin,
        "p": paired_test(ours, theirs).p_value,
    }


def _summary(runs: dict[int, Cell], full: dict[int, Cell]) -> dict[str, Any]:
    cells, shared = list(runs.values()), [seed for seed in runs if seed in full]
    cases, evaluations = (_measure(cells, "counts", name).sum() for name in ("cases", "evaluations"))
    fitness = _measure(cells, "best", "test_fitness").mean()
    row: dict[str, float] = {"Cases per individual": cases / evaluations, "Test fitness": fitness}
    if "audited" in cells[0].info["counts"]:
        mistakes, audited = (_measure(cells, "counts", name).sum() for name in ("mistakes", "audited"))
        row |= {"Mistakes (%)": 100 * mistakes / audited, "Delta (%)": 100 * cells[0].info["settings"]["delta"]}
    if shared and runs is not full:
        row |= _against_full([runs[seed] for seed in shared], [full[seed] for seed in shared])
    return row


def racing_table(study: Study) -> Iterator[Finding | Table | Plot]:
    methods, full = _rat_methods(study), next(iter(_rat_methods(study, racing=False)), "")
    rows = [
        {"Problem": problem, "Method": method} | _summary(runs[method], runs.get(full, {}))
        for problem, runs in study.cells.items()
        for method in methods
        if method in runs
    ]
    if not rows:
        return
    table = pd.DataFrame(rows).round(4)
    largest = max(table["Problem"], key=partial(_rows, study))
    caption = "Test fitness is the returned model's. A mistake is an audited tournament whose winner is, on all the "
    caption += "cases, worse than a rival by more than gamma."
    if full:
        caption += f" Savings are ratios of totals to those of {full}, which does not race. The difference in test "
        caption += "fitness from it has a 95% t interval over seeds, and Wilcoxon's uncorrected p."
    chosen = table[table["Problem"] == largest].drop(columns="Problem")
    yield Table("racing", f"Racing on {largest}", caption, chosen)
    yield Table("racing_by_problem", "Racing, by problem", caption, table, folded=True)
    if "Difference" in table:
        yield from _quality_plot(table, full)
        for _, row in chosen.dropna(subset=["Saving in time"]).iterrows():
            yield Finding(_verdict(row, largest, full))


def _verdict(row: pd.Series, problem: str, full: str) -> str:
    interval = f"95% interval {row['From']:.3f} to {row['To']:.3f}" if row["From"] == row["From"] else "too few seeds"
    return (
        f"On {problem}, {full} takes {row['Saving in time']:.3g} times the CPU time of {row['Method']} and "
        f"{row['Saving in cases']:.3g} times its cases. Racing changes test fitness by {row['Difference']:+.3f} "
        f"({interval})."
    )


def _quality_plot(table: pd.DataFrame, full: str) -> Iterator[Plot]:
    places = {method: place for place, method in enumerate(table["Method"].unique())}

    def draw(axes: Axes, problem: str) -> None:
        axes.axhline(0, color="black", lw=0.8)
        for _, row in table[table["Problem"] == problem].dropna(subset=["Difference"]).iterrows():
            style = series_style(places[row["Method"]], label=row["Method"], linestyle="")
            axes.errorbar(places[row["Method"]], row["Difference"], row["To"] - row["Difference"], **style)
        axes.set_xticks([])

    caption = f"The returned model's test fitness less that of {full}: the mean over seeds, with its 95% interval."
    about = "racing_quality", "Final quality on fresh points", caption
    yield from problem_panels(about, ("Method", "Difference in test fitness"), list(table["Problem"].unique()), draw)


def cost_against_rows(study: Study) -> Iterator[Plot]:
    """For a study of one generated problem at several sizes."""
    sources = {study.plan.problems[problem].source.get("problem", problem) for problem in study.problems}
    problems, methods = sorted(study.problems, key=partial(_rows, study)), _rat_methods(study, audit=False)
    if len(sources) > 1 or len(problems) < 2 or not methods:
        return
    for number, name, label, what in (
        (3, "racing_time", "CPU seconds", ("", "cpu_seconds")),
        (4, "racing_cases", "Cases evaluated", ("counts", "cases")),
    ):
        figure = Figure()
        axes = figure.add_subplot(xscale="log", yscale="log", xlabel="Training rows", ylabel=f"{label} per run")
        for method in methods:
            done = [problem for problem in problems if method in study.cells[problem]]
            means = [_measure(list(study.cells[problem][method].values()), *what).mean() for problem in done]
            style = series_style(study.methods.index(method), label=method)
            axes.plot([_rows(study, problem) for problem in done], means, **style)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(lambda value, _: f"{value:,.12g}")
            axis.set_minor_formatter("")
        axes.legend()
        yield Plot(
            name, f"{label} against training rows", f"Means over runs: Teller and Andre's Figure {number}.", figure
        )


def cases_by_generation(study: Study) -> Iterator[Plot]:
    def draw(method: str, axes: Axes, problem: str) -> None:
        runs = [cell.records()["cases"] for cell in study.cells[problem][method].values()]
        cases = np.hstack([run[: min(map(len, runs))] for run in runs]).clip(min=1)
        generations, colour = np.arange(len(cases)), series_style(0)["color"]
        for share, alpha in ((98, 0.12), (80, 0.2), (50, 0.3)):
            band = np.percentile(cases, [50 - share / 2, 50 + share / 2], axis=1)
            axes.fill_between(generations, *band, color=colour, alpha=alpha, lw=0, label=f"middle {share}%")
        axes.plot(np.median(cases, axis=1), **series_style(0, label="median", marker=""))
        axes.plot(cases.mean(axis=1), **series_style(1, label="mean", marker=""))
        axes.set_yscale("log")
        axes.set_ylim(10, max(100, 1.2 * _rows(study, problem)))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_minor_formatter("")

    shown = _rat_methods(study, racing=True, audit=False) or _rat_methods(study, racing=True)
    for place, method in enumerate(shown[:_MOST_DISTRIBUTIONS], 1):
        caption = "Over the members of all runs. Identical trees share their cases, and each is shown with them."
        about = f"racing_allocation{place}", f"Cases per individual by generation, for {method}", caption
        problems = [problem for problem in study.problems if method in study.cells[problem]]
        yield from problem_panels(about, ("Generation", "Cases"), problems, partial(draw, method))


def operator_models(study: Study) -> Iterator[Table]:
    parents = parents_by_seed(study.results.cells)
    if not parents:
        return
    earlier, later = halves(parents)
    trials = {"racegp's own, on all seeds": brier_scores(read_coefficients(SHIPPED_MODEL), parents)}
    if later:
        trials["fitted to earlier seeds, on later ones"] = brier_scores(fit_models(earlier), later)
    rows = []
    for trial, scores in trials.items():
        constant = np.array(scores.pop("constant"))
        for model, own in scores.items():
            gains = constant - own
            gain, margin = gains.mean(), _margin(gains)
            better = f"{(gains > 0).sum()} of {len(gains)}"
            rows.append((f"{model}: {trial}", np.mean(own), constant.mean(), gain - margin, gain + margin, better))
    caption = (
        "The mean squared error (Brier score) of the predicted chance that a parent's child wins a tournament, on runs "
        "that the model was not fitted to, beside that of the best constant. The gain has a 95% interval over seeds."
    )
    columns = ["Method", "Brier score", "Constant's", "Gain from", "Gain to", "Seeds on which it is better"]
    yield Table("operator_models", "Do operator models predict utility?", caption, pd.DataFrame(rows, columns=columns))
