"""Settles a find's numbers: rounds the constants inside its features, and refits its coefficients on all rows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from racegp.evaluation.fitting import Rows
from racegp.evaluation.interpreter import as_columns, evaluate_forest, make_stack
from racegp.evaluation.prediction import Model
from racegp.search.anneal.arena import Arena
from racegp.search.anneal.features import FEATURE_NODES, bounds, find_constants, get_constant, set_constant
from racegp.search.anneal.ledger import Find
from racegp.search.anneal.snapping import LAWLIKE, snap
from racegp.search.anneal.tuning import NUDGE
from racegp.search.task import Task
from racegp.simd import Floats, Integers, padded
from racegp.trees.nodes import Tree, join_features, plant

_CHUNK = 4096
_EXACT = 1e-12  # the error, as a share of the variance, that rounding a constant may always add


class Block(NamedTuple):
    """Some rows: padded columns, and the rest without padding."""

    inputs: Floats
    target: Floats
    weights: Floats


def as_block(rows: Rows, limit: int | None = None) -> Block:
    count = min(rows.real, limit or rows.real)
    return Block(rows.inputs, rows.target[:count], rows.weights.shares[:count])


def _values(features: Sequence[Tree], block: Block) -> Floats:
    """A row of values for each feature."""
    out = np.empty((len(features), padded(len(block.target))))
    evaluate_forest(plant(features), block.inputs, make_stack(), out)
    return out[:, : len(block.target)]


def _sampling_variance(find: Find, arena: Arena) -> tuple[float, bool]:
    """What one fitted constant adds to the error, as a share of the variance; and whether the fit is lawlike."""
    error = find.error + arena.prices.noise
    return max(error / arena.prices.evidence, _EXACT), error < LAWLIKE


def snap_inner_constants(find: Find, arena: Arena) -> Find:
    """Round the constants inside the features, unless that turns out to spoil the fit or a domain."""
    places, spots, nudged = np.zeros(2 * FEATURE_NODES, np.int64), [], []
    for term, feature in enumerate(find.features):
        for place in places[: find_constants(feature, places)].tolist():
            spots.append((term, place, get_constant(feature, place)))
            nudged.append(feature.copy())
            set_constant(nudged[-1], place, spots[-1][2] * (1 + NUDGE))
    if not spots:
        return find
    block, slopes = as_block(arena.ladder[-1], _CHUNK), find.terms["slope"]
    terms, constants = [spot[0] for spot in spots], np.array([spot[2] for spot in spots])
    values, shares = _values([*nudged, *find.features], block), block.weights / block.weights.sum()
    old = values[len(spots) :]
    values[: len(spots)] = (values[: len(spots)] - old[terms]) * (slopes[terms] / (NUDGE * constants))[:, None]
    values -= (values @ shares)[:, None]
    with np.errstate(over="ignore"):
        products, (variance, lawlike) = (values * shares) @ values.T, _sampling_variance(find, arena)
    if not np.isfinite(products).all():
        return find
    # The derivatives hold only nearby. If the real change is larger than they say, round less and keep others still.
    for caution in (1e-9, 1e-4, 1.0, 1e3):
        steadied = products + np.diag(np.diag(products) * caution)
        snapped = snap(np.append(constants, slopes), steadied, variance, lawlike, len(spots))
        features = [feature.copy() for feature in find.features]
        for (term, place, _), value in zip(spots, snapped.tolist(), strict=False):
            set_constant(features[term], place, value)
        with np.errstate(all="ignore"):
            change = snapped[len(spots) :] @ _values(features, block) - slopes @ old
            harmless = shares @ (change - shares @ change) ** 2 <= variance * len(spots) * (9 if lawlike else 0.1)
        ranges = arena.terrain.ranges
        if harmless and not any(math.isnan(bounds(feature, arena.terrain.box, ranges)[0]) for feature in features):
            return find._replace(features=features)
    return find


def table_blocks(task: Task, log_target: bool, left_out: Integers) -> Iterator[Block]:
    for start in range(0, len(task.target), _CHUNK):
        part = slice(start, start + _CHUNK)
        target = np.log(task.target[part]) if log_target else task.target[part]
        weights = np.ones(len(target)) if task.weights is None else task.weights[part].copy()
        weights[left_out[(left_out >= start) & (left_out < start + _CHUNK)] - start] = 0.0
        yield Block(as_columns(task.inputs[part]), target, weights)


def refit(finds: Sequence[Find], blocks: Iterable[Block], arena: Arena, origin: float) -> list[Model]:
    """Each find's ridge regression, in one pass over the rows. `origin` is what the arena's target had taken off."""
    features = [feature for find in finds for feature in find.features]
    mean, spread = arena.moments
    centres = np.concatenate([*(find.terms["mean"] for find in finds), [origin + mean, 0.0]])
    products = np.zeros((len(centres), len(centres)))
    for block in blocks:
        values = np.vstack([_values(features, block), block.target, np.ones(len(block.target))])
        values -= centres[:, None]
        values *= np.sqrt(block.weights)
        products += values @ values.T
    products /= products[-1, -1]
    means, covariance = centres + products[-1], products - np.outer(products[-1], products[-1])
    models, start = [], 0
    for find in finds:
        own = slice(start, start := start + len(find.features))
        inner, scales = covariance[own, own], np.sqrt(np.maximum(np.diag(covariance)[own], 0.0))
        scales[scales == 0] = 1.0
        ridged = inner / np.outer(scales, scales) + np.diag(find.terms["ridge"])
        slopes = np.linalg.solve(ridged, covariance[own, -2] / scales) / scales
        raw = np.append(means[own], 1.0)
        moments = np.outer(raw, raw)
        moments[:-1, :-1] += inner
        variance, lawlike = _sampling_variance(find, arena)
        unrounded = np.append(slopes, means[-2] - slopes @ means[own])
        snapped = snap(unrounded, moments, variance * spread**2, lawlike, len(unrounded))
        models.append(Model(join_features(find.features), np.roll(snapped, 1)))
    return models
