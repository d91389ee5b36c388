"""Setting rows aside for testing. It needs numpy alone."""

import numpy as np

from racegp.errors import RaceError


def _numbered(keys: np.ndarray) -> np.ndarray:
    """0, 1, ... for equal keys, in order of first appearance, so that a split does not depend on units or labels."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def distinct_rows(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A number for each row, shared by the rows that are equal in every input and in the target."""
    if (np.diff(np.sort(y)) != 0).all():
        return np.arange(len(y))
    hashes = np.zeros(len(y), dtype=np.uint64)
    for column in (*X.T, y):
        hashes ^= np.add(column, 0.0, dtype=np.float64).view(np.uint64)  # adding zero makes -0.0 equal to 0.0
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return _numbered(hashes)


def split_rows(
    X: np.ndarray,
    y: np.ndarray,
    seed: int,
    *,
    test_share: float = 0.2,
    groups: np.ndarray | None = None,
    ordered: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Indices of the training rows and of the test rows, each in the table's order.

    Whole groups are tested if there are any, and the last rows or groups if the rows are ordered. Equal rows never
    straddle the split: where groups or order would part them, the copies among the test rows are not used.
    """
    rows = distinct_rows(X, y)
    units = rows if groups is None else _numbered(np.asarray(groups))
    total = int(units.max(initial=-1)) + 1
    if total < 2:
        raise RaceError(f"Testing needs at least two different {'rows' if groups is None else 'groups'}.")
    tested = min(max(1, round(test_share * total)), total - 1)
    if ordered and groups is None:
        in_test = np.arange(len(y)) >= np.argmax(units == total - tested)
    else:
        order = np.arange(total) if ordered else np.random.default_rng(seed).permutation(total)
        in_test = (order >= total - tested)[units]
    trained = np.zeros(len(y), dtype=bool)
    trained[rows[~in_test]] = True
    test = np.flatnonzero(~trained[rows])
    if not len(test):
        raise RaceError("Every row of the test groups repeats a training row, so nothing is left to test on.")
    return np.flatnonzero(~in_test), test
