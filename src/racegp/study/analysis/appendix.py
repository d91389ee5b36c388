"""What the report says of the formulas, the settings and the machines."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from typing import Any, NamedTuple

from racegp.model.printing import formula_latex
from racegp.study.analysis.study import Study, counted
from racegp.study.runs import placement_notices

_ANALYSED_WITH = ("racegp", "scipy", "pandas", "matplotlib")


class Formula(NamedTuple):
    method: str
    seed: int
    latex: str
    test_r2: float
    median_r2: float
    size: int


def best_formulas(study: Study, problem: str) -> list[Formula]:
    """Each method's model of highest test R2, the best of them first."""
    medians, formulas = study.runs[study.runs["problem"] == problem].groupby("method")["test_r2"].median(), []
    for method, cells in study.cells[problem].items():
        cell = max(cells.values(), key=lambda cell: cell.info["best"]["test_r2"])
        if (model := cell.model()) is not None:
            latex, score = formula_latex(model, cell.info["inputs"]), cell.info["best"]["test_r2"]
            formulas.append(Formula(method, cell.seed, latex, score, medians[method], len(model.tree)))
    return sorted(formulas, key=lambda formula: -formula.test_r2)


def _shown(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else "none" if value is None else str(value)


def method_settings(study: Study) -> list[list[str]]:
    """A row for each setting, with each method's value."""
    described = []
    for name in study.methods:
        method, runs = study.plan.methods[name], study.runs[study.runs["method"] == name]
        start = {"method": method.method or method.estimator, "budget": study.examples[name].info["budget"]}
        described.append(start | {"median CPU seconds": f"{runs['cpu_seconds'].median():.3g}"} | method.settings)
    keys = dict.fromkeys(key for settings in described for key in settings)
    return [[key, *(_shown(settings.get(key, "–")) for settings in described)] for key in keys]


def problem_settings(study: Study) -> Iterator[list[str]]:
    for name in study.problems:
        info = next(cell for cells in study.cells[name].values() for cell in cells.values()).info
        split = ", ".join(f"{key} {value}" for key, value in study.plan.problems[name].split.items() if value)
        yield [name, info["target"], *(f"{count:,}" for count in (len(info["inputs"]), *info["rows"].values())), split]


def machines(study: Study) -> dict[str, str]:
    found = [cell.info["machine"] for cell in study.results.cells]

    def tally(texts: Iterator[str]) -> str:
        return "; ".join(f"{text} ({counted(count, 'cell')})" for text, count in Counter(texts).most_common())

    return {
        "Processor": tally(machine["cpu_model"] for machine in found),
        "Hosts": str(len({machine["host"] for machine in found})),
        "Pinned": f"{sum(machine['pinned'] for machine in found):,} of {counted(len(found), 'cell')}",
        "Priority raised": f"{sum(machine['priority_raised'] for machine in found):,} of {counted(len(found), 'cell')}",
        "Peak memory of a cell": f"{max(machine['peak_mb'] for machine in found):,} MB",
        "Run with": tally(", ".join(map(" ".join, machine["versions"].items())) for machine in found),
        "Analysed with": ", ".join(f"{package} {_version(package)}" for package in _ANALYSED_WITH),
    }


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "(not installed)"


def cautions(study: Study) -> list[str]:
    processors = sorted(set(study.runs.loc[study.runs["eval_time"].notna(), "cpu_model"]))
    mixed = (
        f"Evaluation times were measured on different CPU models ({'; '.join(processors)}), so a difference in "
        "evaluation time may be the hardware's."
    )
    return [mixed] * (len(processors) > 1) + placement_notices(study.results)
