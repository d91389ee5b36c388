"""Where a formula will be asked for values: the box in which it must be finite, and probes of how tame it is there.

The training rows say nothing of the gaps between them or the space beyond them, and a search that fits them closely
will do anything it likes there. A feature's wildness is how much more it moves there than a straight line does.
"""

import math
from typing import NamedTuple

import numpy as np

from racegp.evaluation.interpreter import as_columns, evaluate
from racegp.jit import inline, kernel
from racegp.search.anneal.features import ABS, FEATURE_NODES, bounds
from racegp.simd import ROW_BLOCK, Floats, aligned_zeros
from racegp.trees.nodes import Tree, subtree
from racegp.trees.operators import CONSTANT

# Blocks of probes: real rows, the same rows nudged, and rows that mix the columns' values.
PROBE_BLOCK = 2 * ROW_BLOCK
_NUDGED, _MIXED, PROBES = range(PROBE_BLOCK, 4 * PROBE_BLOCK, PROBE_BLOCK)
_DROWNED, _FEWEST_ON_A_SIDE = 100.0, 4
_NUDGE, _REACH = 0.15, 6.0  # in spreads
_MOST_SWING = 1000.0  # stands for a pole or a gap in the domain


class Terrain(NamedTuple):
    box: Floats  # (columns, 2)
    far_box: Floats  # well beyond the data
    probes: Floats
    far_spread: float  # how far out that takes a typical column, in its own spreads
    ranges: Floats  # scratch
    values: Floats  # scratch


def _extend(low: Floats, high: Floats, below: Floats, above: Floats, shrinkage: float) -> Floats:
    """Widen the ranges. An end that is heading for zero stops short of it, as a length or a count would."""
    lower = np.where(low >= 0, np.maximum(low - below, low / shrinkage), low - below)
    upper = np.where(high <= 0, np.minimum(high + above, high / shrinkage), high + above)
    return np.stack([lower, upper], axis=1)


def two_valued(sample: Floats, low: Floats, high: Floats) -> np.ndarray:
    """Which columns are switches, with nothing between or beyond their two values."""
    return ((sample == low) | (sample == high)).all(axis=0)


def _probes(sample: Floats, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
    shape = (PROBE_BLOCK, sample.shape[1])
    real = sample[np.arange(PROBE_BLOCK) % len(sample)]
    nudge = _NUDGE * sample.std(axis=0) * rng.choice([-1.0, 1.0], shape)
    nudged = np.clip(np.where((real + nudge < low) | (real + nudge > high), real - nudge, real + nudge), low, high)
    one, other = (np.take_along_axis(sample, rng.integers(len(sample), size=shape), axis=0) for _ in range(2))
    mixed = np.where(two_valued(sample, low, high), one, one + (other - one) * 0.5 * rng.random(shape) ** 2)
    return as_columns(np.concatenate([real, nudged, mixed]))


def make_terrain(sample: Floats, low: Floats, high: Floats, rng: np.random.Generator) -> Terrain:
    """`sample` holds rows in random order; `low` and `high` are the columns' extremes over all rows."""
    # New rows fall beyond the extremes by about as much as the extremes lie beyond the bulk.
    bulk, margin, spread = np.quantile(sample, [0.2, 0.8], axis=0), 0.03 * (high - low), sample.std(axis=0)
    box = _extend(low, high, np.maximum(bulk[0] - low, margin), np.maximum(high - bulk[1], margin), 2)
    reach = np.where(two_valued(sample, low, high), 0.0, _REACH * spread)
    far_box = _extend(low, high, reach, reach, 3)
    distances = abs(far_box - sample.mean(axis=0)[:, None]).max(axis=1)[spread > 0] / spread[spread > 0]
    far_spread = max(float(np.median(distances)), _REACH) if len(distances) else _REACH
    return own_copy(Terrain(box, far_box, _probes(sample, low, high, rng), far_spread, np.zeros(0), np.zeros(0)))


def own_copy(terrain: Terrain) -> Terrain:
    """The same terrain with scratch memory of its own, for another thread."""
    return terrain._replace(ranges=np.zeros((FEATURE_NODES, 2)), values=aligned_zeros(PROBES))


@inline
def _is_degenerate(tree: Tree, terrain: Terrain, stack: Floats) -> bool:
    """Whether a shift has grown until it drowns its node, or an `abs` does not bend well within the data."""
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
def wildness(tree: Tree, mean: float, spread: float, terrain: Terrain, stack: Floats) -> float:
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
    swing = max(swing, 1.0) if swing < _MOST_SWING else _MOST_SWING
    return max(steep / PROBE_BLOCK, 1.0) + max(loose / PROBE_BLOCK - 1, 0.0) + 0.3 * (swing**1.5 - 1)
