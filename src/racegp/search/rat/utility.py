"""Operator models: logistic regressions for utility, the chance that a parent's child wins a tournament."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from racegp.simd import Floats

OPERATIONS = ("crossover", "mutation", "copy")
CROSSOVER, MUTATION, COPY = range(3)
# A tournament's winner, what was known of it after the first cases, and what became of its child.
PARENT = np.dtype(
    [
        ("rank", "f4"),
        ("diversity", "f4"),
        ("generation", "i4"),
        ("size", "i2"),
        ("operation", "i1"),
        ("child_won", "?"),
    ],
    align=True,
)
_BASIC = (*OPERATIONS, *(f"{name} * rank" for name in OPERATIONS), "log(1 + generation)")
TERMS = {"operator_model": _BASIC, "multi_factor": (*_BASIC, "log(size)", "diversity")}
VERSION = 1
SHIPPED_MODEL = Path(__file__).with_name("operator_model.json")
_RIDGE = 0.1  # keeps a coefficient finite when an operation's children all won, all lost, or never occurred


def _design(parents: NDArray[Any], terms: int) -> Floats:
    chosen = parents["operation"][:, None] == np.arange(len(OPERATIONS))
    shared = np.log1p(parents["generation"]), np.log(parents["size"]), parents["diversity"]
    return np.column_stack([chosen, chosen * parents["rank"][:, None], *shared])[:, :terms].astype(np.float64)


def _logistic(scores: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * scores)


def predict_utility(coefficients: Sequence[float] | Floats, parents: NDArray[Any]) -> Floats:
    return _logistic(_design(parents, len(coefficients)) @ np.asarray(coefficients))


def fit_utility(parents: NDArray[Any], model: str) -> Floats:
    """The coefficients of `TERMS[model]`, by Newton's method. With no parents they are zero."""
    design = _design(parents, len(TERMS[model]))
    coefficients, ridge = np.zeros(design.shape[1]), _RIDGE * np.eye(design.shape[1])
    for _ in range(25):
        chances = _logistic(design @ coefficients)
        slope = design.T @ (parents["child_won"] - chances) - ridge @ coefficients
        step = np.linalg.solve((design.T * (chances * (1 - chances))) @ design + ridge, slope)
        coefficients += step
        if np.abs(step).max() < 1e-4:
            break
    return coefficients


def read_coefficients(source: Path | Mapping[str, Sequence[float]]) -> dict[str, tuple[float, ...]]:
    """Each model's coefficients, from an operator_model.json or from an earlier reading of one."""
    try:
        if isinstance(source, Path):
            stored = json.loads(source.read_bytes())
            if stored["version"] > VERSION:
                raise ValueError("a newer racegp wrote it")
            found = {model: [stored["models"][model][term] for term in terms] for model, terms in TERMS.items()}
        else:
            found = {model: list(source[model]) for model in TERMS}
        if any(len(found[model]) != len(TERMS[model]) or not np.all(np.abs(found[model]) < 100) for model in TERMS):
            raise ValueError("it needs one number below 100 in size for each term")
    except (OSError, ValueError, KeyError, TypeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else getattr(error, "strerror", None) or error
        raise ValueError(f"cannot read the operator_model {source}: {reason}") from None
    return {model: tuple(map(float, numbers)) for model, numbers in found.items()}
