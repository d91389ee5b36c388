"""Fits RAT's operator models to a study's cells: `python -m racegp.study.operator_model FOLDER`."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from racegp.files import replacing
from racegp.search.rat.utility import PARENT, TERMS, VERSION, fit_utility, predict_utility
from racegp.study.commands import exit_status
from racegp.study.results import Cell, load_results

_MOST_PARENTS = 200_000  # far more than nine coefficients need; beyond it each cell gives a sample

Parents = dict[int, NDArray[Any]]


def parents_by_seed(cells: Sequence[Cell]) -> Parents:
    """What the raced cells recorded of their tournaments' winners. Cells of one seed share founders, so go together."""
    raced = [cell for cell in cells if cell.info["method"] == "rat"]
    rng, parts = np.random.default_rng(0), {cell.seed: [np.zeros(0, PARENT)] for cell in raced}
    for cell in raced:
        parents = cell.records().get("parents", np.zeros(0, PARENT))
        parts[cell.seed].append(rng.permutation(parents)[: _MOST_PARENTS // len(raced) + 1].copy())
    return {seed: parents for seed, part in parts.items() if len(parents := np.concatenate(part))}


def fit_models(parents: Parents) -> dict[str, list[float]]:
    pooled = np.concatenate([np.zeros(0, PARENT), *parents.values()])
    return {model: fit_utility(pooled, model).tolist() for model in TERMS}


def halves(parents: Parents) -> tuple[Parents, Parents]:
    """Earlier seeds to fit to, and later ones to test on."""
    seeds, middle = list(parents.items()), (len(parents) + 1) // 2
    return dict(seeds[:middle]), dict(seeds[middle:])


def brier_scores(models: Mapping[str, Sequence[float]], parents: Parents) -> dict[str, list[float]]:
    """For each seed, the mean squared error of each model's chances, and of the best constant for all these seeds."""
    rate = np.concatenate(list(parents.values()))["child_won"].mean()
    scores: dict[str, list[float]] = {name: [] for name in ("constant", *models)}
    for part in parents.values():
        for name, own in scores.items():
            chances = predict_utility(models[name], part) if name in models else rate
            own.append(float(np.mean((chances - part["child_won"]) ** 2)))
    return scores


def main(folder: str) -> None:
    results = load_results(folder)
    parents = parents_by_seed(results.cells)
    earlier, later = halves(parents)
    scores = brier_scores(fit_models(earlier), later) if later else {}
    content = {
        "version": VERSION,
        "study": results.plan.name,
        "parents": sum(map(len, parents.values())),
        "models": {
            model: dict(zip(TERMS[model], np.round(coefficients, 4).tolist(), strict=True))
            for model, coefficients in fit_models(parents).items()
        },
        "brier_score_on_later_seeds": {name: round(float(np.mean(own)), 4) for name, own in scores.items()},
    }
    with replacing(results.plan.folder / "operator_model.json") as scratch:
        scratch.write_text(json.dumps(content, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    sys.exit(exit_status(main))
