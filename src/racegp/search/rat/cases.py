"""The training rows in random order. Each generation draws a new order, but only as far as its races go.

With strata, the rows are divided by their target into equal parts, and the order takes a row from each in turn.
"""

from typing import NamedTuple

import numpy as np

from racegp.jit import inline, kernel
from racegp.search.rat.ledger import uncleared
from racegp.search.task import Task
from racegp.simd import LANES, Floats, Integers, padded
from racegp.trees.randomness import Random, below

# Past the first cases, rows are drawn in runs. The table was shuffled once, so a run is itself a random sample.
_DRAWN_SINGLY, _SHORTEST_RUN = 128, 32
_SHORTEST_STRATUM = 16


class Cases(NamedTuple):
    table: Floats  # a line for each input column, then the target, then the multiplier on each case's error
    moving: int  # lines that a shuffle must move: without weights the multipliers are all 1
    rows: int
    block: int  # coefficients are fitted on this many first rows, and races run on the rest
    strata: int  # place p of the order always has a row of stratum p % strata
    squared: bool  # or else a case's error is absolute
    drawn: Integers  # how much of the order is fixed
    rng: Random


def usable_strata(wanted: int, rows: int) -> int:
    """Strata differ in length by a row and are sampled as equals, which is fair only when they are long."""
    strata = min(wanted, 1 << (rows // _SHORTEST_STRATUM).bit_length() >> 1)
    return strata if strata >= LANES else 1


def make_cases(task: Task, block: int, strata: int, squared: bool, rng: Random) -> Cases:
    (rows, columns), weights = task.inputs.shape, task.weights
    order, table = shuffled_rows(task.target, strata, rng), uncleared(columns + 2, padded(rows + LANES))
    lines = [*task.inputs.T, task.target, *([] if weights is None else [weights / weights.mean()])]
    table[-1] = table[:, rows:] = 1.0
    for line, values in zip(table, lines, strict=False):
        np.take(values, order, out=line[:rows], mode="clip")  # the default mode would buffer the output
    return Cases(table, len(lines), rows, block, strata, squared, np.zeros(1, np.int64), rng)


def shuffled_rows(target: Floats, strata: int, rng: Random) -> Integers:
    """All the rows, in a random order that takes one from each stratum in turn."""
    ranked = order = np.arange(len(target))
    if strata > 1:
        # Sorting targets whose last bits are their row numbers is several times faster than argsort.
        mask = (1 << len(target).bit_length()) - 1
        ranked = np.asarray(target, np.float64).view(np.int64) & ~mask
        ranked |= order
        ranked.view(np.float64).sort()
        ranked &= mask
    _deal(ranked, strata, rng, order)
    return order


@kernel
def _deal(ranked: Integers, strata: int, rng: Random, order: Integers) -> None:
    """Cut `ranked` into equal parts, and deal each to its places by Fisher and Yates's shuffle."""
    start = 0
    for part in range(strata):
        # The first strata are a row longer. Side by side, they would leave one end of the range under-sampled.
        stratum = 5 * part % strata
        stop = start + len(range(stratum, len(order), strata))
        for at in range(start, stop):
            other = at + below(rng, stop - at)
            ranked[other], order[stratum + (at - start) * strata] = ranked[at], ranked[other]
        start = stop


def new_order(cases: Cases) -> None:
    """Forget the order, and draw the block."""
    cases.drawn[0] = 0
    if cases.block:
        draw(cases, 0)


@kernel
def draw(cases: Cases, count: int) -> None:
    """Continue the shuffle until the block and `count` cases after it are fixed."""
    at, run = cases.drawn[0], max(_SHORTEST_RUN, cases.strata)
    while at < cases.block + count:
        if at < cases.block + _DRAWN_SINGLY or at + run > cases.rows:
            _swap(cases, at, at + cases.strata * below(cases.rng, (cases.rows - at - 1) // cases.strata + 1), 1)
            at += 1
        else:
            _swap(cases, at, at + run * below(cases.rng, (cases.rows - at) // run), run)
            at += run
    cases.drawn[0] = at


@inline
def _swap(cases: Cases, one: int, other: int, rows: int) -> None:
    for line in range(cases.moving):
        here, there = cases.table[line][one:], cases.table[line][other:]
        for row in range(rows):
            here[row], there[row] = there[row], here[row]
