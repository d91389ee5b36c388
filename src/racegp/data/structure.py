"""Signs that rows are not independent, so that a random split would test on near-copies of its training rows."""

import numpy as np

from racegp.data.split import distinct_rows

PROBES = 128
MAX_BATCH_CELLS = 2_000_000  # in larger tables, only batches on neighbouring rows show, as order
MIN_BATCHES = 8


def first_copies(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The index of the first of each set of equal rows."""
    rows = distinct_rows(X, y)
    return np.flatnonzero(np.diff(np.maximum.accumulate(rows), prepend=-1))


def is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def follows_order(values: np.ndarray, least: float = 0.4) -> bool:
    """Whether neighbours correlate by over `least`. Sorted values say nothing of how rows were gathered."""
    if len(values) < 30 or not np.isfinite(values).all() or is_sorted(values):
        return False
    scaled = values / np.abs(values).max()
    correlation = 1 - np.mean(np.diff(scaled) ** 2) / (2 * scaled.var())
    return bool(correlation > max(least, 3 / np.sqrt(len(values))))


def find_batches(X: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """A batch number for each row, if rows lie in many tight clusters, in any order. Exact copies are not batches."""
    if X.size > MAX_BATCH_CELLS or len(firsts := first_copies(X, y)) < 3 * MIN_BATCHES:
        return None
    centred = X - X.mean(axis=0)
    points = centred / np.where((spread := centred.std(axis=0)) > 0, spread, 1)
    radius = _batch_radius(points[firsts])
    if radius is None:
        return None
    from scipy.spatial import KDTree

    tree, batches, total = KDTree(points), np.full(len(points), -1), 0
    for row in range(len(points)):
        if batches[row] < 0:
            near = np.array(tree.query_ball_point(points[row], radius))
            batches[near[batches[near] < 0]] = total
            total += 1
    return batches if MIN_BATCHES <= total <= 0.6 * len(firsts) else None


def _batch_radius(points: np.ndarray) -> float | None:
    """A distance that takes in a row's own batch and no other, if most rows have such a gap around them."""
    norms = (points**2).sum(axis=1)
    nearest = min(500, len(points) // (MIN_BATCHES - 1))
    # How many times further away the next row must lie. After few neighbours, a wide gap is often chance.
    ratios = np.maximum(1.6, 1 + 2 / np.sqrt(np.arange(1, nearest)))
    inner, outer = [], []
    for row in np.random.default_rng(0).permutation(len(points))[:PROBES]:
        squares = np.maximum(norms + norms[row] - 2 * (points @ points[row]), 0)
        distances = np.sqrt(np.sort(np.partition(squares, nearest)[: nearest + 1])[1:])
        gaps = np.flatnonzero(distances[1:] > ratios * distances[:-1] + 1e-5)
        if len(gaps):
            inner.append(distances[gaps[-1]])
            outer.append(distances[gaps[-1] + 1])
    if len(inner) < 0.7 * min(PROBES, len(points)):
        return None
    return float(np.sqrt(max(np.median(inner), np.median(outer) / 25) * np.median(outer)))
