# mypy: ignore-errors
# ruff: noqa
# fmt: off
"""Where a formula will be asked for values: the box in which it must be finite, and probes of how tame it is there.

The training rows say nothing of the gaps between them or the space beyond them, and a search that fits them closely
will do anything it likes there. A feature's wildness is how much more it moves at the probes than a straight line.
"""

import math
from typing import NamedTuple

import numpy as np

from racegp.evaluation.interpreter import as_columns, evaluate
from racegp.jit import inline, kernel
from racegp.search.anneal.features import ABS, FEATURE_NODES, bounds
from racegp.search.anneal.knobs import K
from racegp.simd import ROW_BLOCK, Floats, aligned_zeros
from racegp.trees.nodes import Tree, subtree
from racegp.trees.operators import CONSTANT

# Blocks of probes: real rows, the same rows nudged, rows that mix the columns' values, and rows pushed out of range.
PROBE_BLOCK = 2 * ROW_BLOCK
_NUDGED, _MIXED, PROBES = range(PROBE_BLOCK, 4 * PROBE_BLOCK, PROBE_BLOCK)
_DROWNED, _FEWEST_ON_A_SIDE = 100.0, 4
_NUDGE = 0.15  # in spreads


class Terrain(NamedTuple):
    box: Floats  # (columns, 2)
    far_box: Floats
    probes: Floats
    far_spread: float  # of a typical column at the far probes, in its own spreads
    ranges: Floats  # scratch
    values: Floats  # scratch


def _widen(sample: Floats, low: Floats, high: Floats) -> Floats:
    """The training ranges, and as far beyond as new rows are likely to fall, without a change of sign."""
    inner, margin = np.quantile(sample, [0.2, 0.8], axis=0), 0.03 * (high - low)
    lower, upper = low - np.maximum(inner[0] - low, margin), high + np.maximum(high - inner[1], margin)
    lower, upper = np.where(low >= 0, np.maximum(lower, low / 2), lower), np.where(high <= 0, np.minimum(upper, high / 2), upper)
    return np.stack([lower, upper], axis=1)


def make_terrain(sample: Floats, low: Floats, high: Floats, rng: np.random.Generator) -> Terrain:
    """`sample` holds rows in random order; `low` and `high` are the columns' extremes over all rows."""
    box, shape = _widen(sample, low, high), (PROBE_BLOCK, sample.shape[1])
    spread = sample.std(axis=0)
    two_valued = ((sample == low) | (sample == high)).all(axis=0)
    real = sample[np.arange(PROBE_BLOCK) % len(sample)]
    nudge = _NUDGE * spread * rng.choice([-1.0, 1.0], shape)
    nudged = np.where((real + nudge < low) | (real + nudge > high), real - nudge, real + nudge)
    drawn = np.take_along_axis(sample, rng.integers(len(sample), size=(2 * PROBE_BLOCK, shape[1])), axis=0).reshape(2, *shape)
    mixed = np.where(two_valued, drawn[0], drawn[0] + (drawn[1] - drawn[0]) * 0.5 * rng.random(shape) ** 2)
    far_box = _extend(low, high, np.where(two_valued, 0.0, K.reach * spread), K.get("shrink", 3))
    varying = spread > 0
    distances = np.abs(far_box - sample.mean(axis=0)[:, None]).max(axis=1)[varying] / spread[varying]
    far_spread = float(np.median(distances)) if varying.any() else 1.0
    probes = as_columns(np.concatenate([real, np.clip(nudged, low, high), mixed]))
    return Terrain(box, far_box, probes, max(far_spread, K.reach), np.zeros((FEATURE_NODES, 2)), aligned_zeros(PROBES))


def _extend(low, high, reach, shrink):
    lower = np.where(low >= 0, np.maximum(low - reach, low / shrink), low - reach)
    upper = np.where(high <= 0, np.minimum(high + reach, high / shrink), high + reach)
    return np.stack([lower, upper], axis=1)


def own_copy(terrain: Terrain) -> Terrain:
    """The same terrain with scratch memory of its own, for another thread."""
    return terrain._replace(ranges=terrain.ranges.copy(), values=aligned_zeros(PROBES))


@inline
def _is_degenerate(tree: Tree, terrain: Terrain, stack: Floats) -> bool:
    """Whether a shift has grown until it drowns its node, or an `abs` bends only at the edge of the data or not at all."""
    for at in range(len(tree) - 1):
        low, high = terrain.ranges[at, 0], terrain.ranges[at, 1]
        if tree[at]["op"] != CONSTANT and tree[at]["shift"] != 0 and abs(low) > _DROWNED * (high - low):
            return True
        if tree[at + 1]["op"] == ABS:
            evaluate(subtree(tree, at), terrain.probes, 0, PROBE_BLOCK, stack, terrain.values)
            negative = 0
            for row in range(PROBE_BLOCK):
                negative += terrain.values[row] < 0
            if min(negative, PROBE_BLOCK - negative) < _FEWEST_ON_A_SIDE:
                return True
    return False


@kernel
def wildness(tree: Tree, mean: float, spread: float, terrain: Terrain, stack: Floats, k) -> float:
    """About 1 for an input itself, and infinite for a feature that may not be finite somewhere in the box."""
    if math.isnan(bounds(tree, terrain.box, terrain.ranges)[0]):
        return math.inf
    if _is_degenerate(tree, terrain, stack):
        return math.inf
    values = terrain.values
    evaluate(tree, terrain.probes, 0, PROBES, stack, values)
    steep, loose = 0.0, 0.0
    for row in range(PROBE_BLOCK):
        steep += ((values[_NUDGED + row] - values[row]) / (_NUDGE * spread)) ** 2
        loose += ((values[_MIXED + row] - mean) / spread) ** 2
    low, high = bounds(tree, terrain.far_box, terrain.ranges)
    swing = max(high - mean, mean - low) / (terrain.far_spread * spread)
    swing = max(swing, 1.0) if swing < k.undefined else k.undefined
    return 1 + k.steep * max(steep / PROBE_BLOCK - 1, 0.0) + k.loose * max(loose / PROBE_BLOCK - 1, 0.0) + k.far * (swing ** k.x3 - 1)
