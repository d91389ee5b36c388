"""First guesses at a law: products of powers, and sums inside a root or a reciprocal."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from racegp.search.anneal.arena import Arena
from racegp.search.anneal.features import FEATURE_NODES
from racegp.search.anneal.ledger import Find
from racegp.search.anneal.sample import Sample
from racegp.trees.nodes import Tree, combine, constant, variable
from racegp.trees.operators import CODES


def _factor(column: int, exponent: float, exact: bool) -> Tree:
    if not exact:
        return combine("pow", variable(column), constant(exponent))
    whole, half = divmod(round(2 * exponent), 2)
    parts = [variable(column)] * (whole % 2) + [combine("square", variable(column))] * (whole // 2)
    return _product(parts + [combine("sqrt", variable(column))] * half)


def _product(factors: Sequence[Tree]) -> Tree:
    if len(factors) < 2:
        return factors[0] if factors else constant(1.0)
    return combine("mul", _product(factors[:-1]), factors[-1])


def power_laws(sample: Sample, operators: Sequence[str]) -> list[Tree]:
    """Products of powers of the inputs, from a regression on logarithms of sizes: rounded to halves, and as fitted."""
    inputs, target = sample.inputs[:1000], sample.target[:1000]
    if target.min() * target.max() <= 0:  # near zero, a logarithm is all noise
        large = abs(target) > np.median(abs(target))
        inputs, target = inputs[large], target[large]
    columns = np.flatnonzero(inputs.all(axis=0))
    if not 0 < len(columns) < min(len(target), 100):
        return []
    logs = np.log(abs(inputs[:, columns]))
    exponents = np.linalg.lstsq(logs - logs.mean(axis=0), np.log(abs(target)))[0]
    guesses = []
    for exact, least in ((True, 0.25), (False, 0.03)):
        powers = [
            (int(column), power) for column, power in zip(columns, exponents, strict=True) if least < abs(power) < 8
        ]
        above = _product([_factor(column, power, exact) for column, power in powers if power > 0])
        below = [_factor(column, -power, exact) for column, power in powers if power < 0]
        guesses.append(combine("div", above, _product(below)) if below else above)
    return [guess for guess in guesses if is_usable(guess, operators)]


def is_usable(feature: Tree, operators: Sequence[str]) -> bool:
    allowed = [CODES[name] for name in ("constant", "variable", *operators)]
    return len(feature) <= FEATURE_NODES and bool(np.isin(feature["op"], allowed).all())


def _reciprocal(tree: Tree) -> Tree:
    return combine("div", constant(1.0), tree)


# A law is often a sum inside a root or a reciprocal. No part of that sum fits the target, but each fits its power.
PEELS: dict[int, Callable[[Tree], Tree]] = {
    2: lambda inside: combine("sqrt", inside),
    -1: _reciprocal,
    -2: lambda inside: _reciprocal(combine("sqrt", inside)),
}


def simple_terms(arena: Arena) -> list[Tree]:
    """The likeliest inputs, their squares and their reciprocals."""
    inputs = [variable(column) for column in np.argsort(-arena.relevance)[:8]]
    terms = [*inputs, *(combine("square", term) for term in inputs), *map(_reciprocal, inputs)]
    return [term for term in terms if is_usable(term, arena.operators)]


def unpeel(find: Find, arena: Arena, power: int) -> Tree:
    """One feature for the target itself, from a model of its power."""
    intercept, *slopes = arena.model(find).coefficients
    terms = [feature.copy() for feature in find.features]
    for term, slope in zip(terms, slopes, strict=True):
        term[-1]["scale"] = slope
    inside = reduce(lambda total, term: combine("add", total, term), terms)
    inside[-1]["shift"] = intercept
    return PEELS[power](inside)
