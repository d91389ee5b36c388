"""What the comparisons come to, in sentences and tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from racegp.pages.page import number
from racegp.study.analysis.comparisons import BETTER, LABELS, MISSING, TOO_FEW, UNITS, WORSE, seeds_needed
from racegp.study.analysis.study import Finding, Study, Table, counted

UNIT_CAPTIONS = {
    "runs": "One value per run; Wilcoxon's signed-rank test at 0.05, Holm-corrected across problems.",
    "pooled": "Every member of every final population; Mann-Whitney's test at 0.05, uncorrected. Members of a "
    "population are relatives, so this overstates the evidence.",
}


def heading(measure: str) -> str:
    return LABELS[measure][0].upper() + LABELS[measure][1:]


def verdicts(study: Study) -> Iterator[Finding]:
    """Each method against the baselines, and time control against size control, which is the paper's question."""
    pairs = [(method, baseline) for baseline in study.baselines for method in study.methods]
    pairs += [(study.with_preset(preset) or "", study.with_preset("bc") or "") for preset in ("tc", "apgp")]
    tested = study.summary.query("unit == 'runs' and tested > 0").set_index(["method", "against", "measure"])
    for method, against in dict.fromkeys(pairs):
        if (method, against, "test_fitness") not in tested.index:
            continue
        fitness = tested.loc[method, against, "test_fitness"]
        text = f"Against {against}, {method} has better test fitness on {fitness['wins'] or 'none'} of "
        text += f"{counted(fitness['tested'], 'problem')} and worse on {fitness['losses'] or 'none'}"
        if (method, against, "size") in tested.index:
            size = tested.loc[method, against, "size"]
            text += f"; its models are smaller on {size['wins'] or 'none'} and larger on {size['losses'] or 'none'}"
        yield Finding(f"{text}.")


def strength_of_evidence(study: Study) -> Iterator[Finding]:
    table = study.comparisons
    if (table["verdict"] == TOO_FEW).any():
        seeds, problems = table.loc[table["verdict"] == TOO_FEW, "seeds"].min(), len(study.problems)
        yield Finding(
            f"With {counted(seeds, 'seed')} there are too few seeds for a test: on {counted(problems, 'problem')} it "
            f"takes {seeds_needed(problems)} for any difference to be significant. Such differences are only described."
        )
        return
    both = table[table["measure"] == "test_fitness"].pivot(
        index=["problem", "method", "against"], columns="unit", values="verdict"
    )
    if "pooled" in both:
        shares = both.dropna().isin([BETTER, WORSE]).mean()
        yield Finding(
            f"Pooling the populations, as the paper does, makes {shares['pooled']:.0%} of the differences in test "
            f"fitness significant. With one value per run, as above, {shares['runs']:.0%} are."
        )


def failures(study: Study) -> Iterator[Finding]:
    shares = (study.runs["test_r2"] < 0).groupby(study.runs["method"]).mean()[study.methods]
    if shares.any():
        listed = ", ".join(f"{share:.0%} for {method}" for method, share in shares.items())
        yield Finding(f"The share of runs whose best model has a test R² below zero is {listed}.")


def summary_tables(study: Study) -> Iterator[Table]:
    lacking = study.comparisons.groupby(["method", "against", "measure"])["verdict"].agg(lambda v: (v == MISSING).all())

    def score(row: Any) -> str:
        if row.tested:
            return f"{row.wins}–{row.losses}"
        return MISSING if lacking[row.method, row.against, row.measure] else TOO_FEW

    for unit in UNITS:
        rows: dict[tuple[str, str], dict[str, Any]] = {}
        for row in study.summary[study.summary["unit"] == unit].itertuples():
            start = {"Method": row.method, "Against": row.against, "Problems": row.problems}
            rows.setdefault((row.method, row.against), start)[heading(row.measure)] = score(row)
        if rows:
            caption = f"Problems on which the method is significantly better, then worse. {UNIT_CAPTIONS[unit]}"
            frame = pd.DataFrame(list(rows.values()))
            yield Table(f"summary_{unit}", f"Wins and losses, unit: {unit}", caption, frame, folded=unit != "runs")


def medians(study: Study) -> Iterator[Table]:
    for measure in ("test_r2", *(name for name in LABELS if name != "test_r2")):
        table = study.medians(measure) * (1e6 if measure == "eval_time" else 1)
        title = f"Median {LABELS[measure]}{' (µs)' * (measure == 'eval_time')}"
        caption = f"Over runs, each measured by {'its best model' if measure == 'test_r2' else study.scored}."
        frame = table.rename_axis("Problem").reset_index(allow_duplicates=True)
        yield Table(f"median_{measure}", title, caption, frame, folded=measure != "test_r2")


def headline(study: Study) -> Iterator[Finding]:
    scores = study.medians("test_r2").median()
    listed = ", ".join(f"{number(score)} for {method}" for method, score in scores.sort_values(ascending=False).items())
    yield Finding(f"At the median problem, the best model of the median run has a test R² of {listed}.")
