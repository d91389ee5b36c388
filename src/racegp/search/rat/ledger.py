"""Each individual's errors on the cases that it has seen, which are always the first of one shared order."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.jit import inline, kernel, view
from racegp.native import copy_into
from racegp.search.racing import Sample, from_sums, merged
from racegp.simd import LANES, Floats, Integers, fma, lane_sum, load, splat, where

_SAMPLE = [("cases", "i8"), ("mean", "f8"), ("scatter", "f8")]
# The queue is those who are `wanted` for more cases than they have seen. An infinite mean has lost for good.
_ACCOUNT = np.dtype([*_SAMPLE, ("wanted", "i8"), ("start", "i8"), ("room", "i8")])
_PAIR = np.dtype([*_SAMPLE, ("key", "i8")])
_FIRST_ARENA = 2**21


class Ledger(NamedTuple):
    accounts: NDArray[Any]
    twins: Integers  # identical individuals share the account of the first of them
    pairs: NDArray[Any]  # a cache of differences: the same two meet in many tournaments
    arena: Floats  # the errors, so that memory follows the cases used
    used: Integers
    total: int  # cases that there are
    strata: int  # cases this far apart are of one stratum; 1 if there are no strata


def uncleared(*shape: int) -> Floats:
    """Memory that starts on a cache line. Clearing it would be a large part of a raced run."""
    memory = np.empty(math.prod(shape) + LANES)
    return memory[-memory.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


def make_ledger(slots: int, total: int, strata: int) -> Ledger:
    pairs = np.zeros(1 << (16 * slots).bit_length(), _PAIR)
    arena = uncleared(min(_FIRST_ARENA, 2 * slots * (total + 2 * LANES)))
    return Ledger(np.zeros(slots, _ACCOUNT), np.arange(slots), pairs, arena, np.zeros(1, np.int64), total, strata)


def enlarged(ledger: Ledger) -> Ledger:
    arena = uncleared(4 * len(ledger.arena))
    arena[: ledger.used[0]] = ledger.arena[: ledger.used[0]]
    return ledger._replace(arena=arena)


@inline
def whole_rounds(ledger: Ledger, cases: int) -> int:
    """At least this many cases, equally many from each stratum; or all that there are."""
    return min((cases + ledger.strata - 1) & -ledger.strata, ledger.total)


def first_cases(ledger: Ledger, least: int) -> int:
    """What everyone sees: a stratum has no variance before its second case."""
    return whole_rounds(ledger, max(least, 2 * ledger.strata))


@kernel
def clear(ledger: Ledger, count: int, wanted: int) -> int:
    """Start anew, with the first `count` individuals in the queue. Return the cases that were on the books."""
    ledger.used[0] = spent = 0
    for place in range(len(ledger.pairs)):
        ledger.pairs[place]["key"] = 0
    for slot in range(len(ledger.accounts)):
        account = ledger.accounts[slot]
        spent += account["cases"]
        put_sample(account, Sample(0, 0.0, 0.0))
        account["start"] = account["room"] = 0
        account["wanted"] = wanted if slot < count and ledger.twins[slot] == slot else 0
    return spent


@inline
def sample_of(record: Any) -> Sample:
    return Sample(record["cases"], record["mean"], record["scatter"])


@inline
def put_sample(record: Any, sample: Sample) -> None:
    record["cases"], record["mean"], record["scatter"] = sample


@view
def errors_of(ledger: Ledger, slot: int) -> Floats:
    return ledger.arena[ledger.accounts[slot]["start"] :]


@kernel
def reserve(ledger: Ledger, slot: int) -> bool:
    """Make room for the errors that are wanted, and a vector more. False means that the ledger must be enlarged."""
    account, start = ledger.accounts[slot], ledger.used[0]
    if account["wanted"] <= account["room"]:
        return True
    room = (min(8 * account["wanted"], ledger.total) + LANES - 1) // LANES * LANES
    if start + room + LANES > len(ledger.arena):
        return False
    copy_into(ledger.arena[start:], errors_of(ledger, slot)[: account["cases"]])
    account["start"], account["room"], ledger.used[0] = start, room, start + room + LANES
    return True


@inline
def _summarise(one: Floats, other: Floats, factor: float, limit: float, start: int, stop: int) -> Sample:
    """Of `min(one + factor * other, limit)`."""
    sums, squares, end = splat(0.0), splat(0.0), stop - (stop - start) % LANES
    for case in range(start, end, LANES):
        values = fma(load(other, case), factor, load(one, case))
        values = where(values > limit, limit, values)
        sums, squares = sums + values, fma(values, values, squares)
    total, total_squares = lane_sum(sums), lane_sum(squares)
    for case in range(end, stop):
        value = one[case] + factor * other[case]
        value = limit if value > limit else value
        total, total_squares = total + value, total_squares + value * value
    return from_sums(stop - start, total, total_squares)


@inline
def _scatter_within(one: Floats, other: Floats, strata: int, start: int, stop: int) -> float:
    """Half the square of each difference's step from the last of its stratum, which estimates the variance there."""
    squares = splat(0.0)
    # A last, partial vector is reached only with the last case, when nothing is left to test.
    for case in range(start, stop - LANES + 1, LANES):
        steps = (load(one, case) - load(other, case)) - (load(one, case - strata) - load(other, case - strata))
        squares = fma(steps, steps, squares)
    return lane_sum(squares) / 2


@kernel
def credit(account: Any, errors: Floats, count: int) -> None:
    """Count `count` more errors. One that is not finite, or whose square is not, loses at once."""
    sample = merged(sample_of(account), _summarise(errors, errors, 0.0, math.inf, 0, count))
    put_sample(account, sample)
    if not sample.scatter + sample.mean * sample.mean < math.inf:
        account["mean"], account["wanted"] = math.inf, 0


@kernel
def differences(ledger: Ledger, one: int, other: int) -> Sample:
    """`error(one) - error(other)` over the cases that both have seen."""
    low, high = min(one, other), max(one, other)
    pair = ledger.pairs[(low * 40_503 + high) & (len(ledger.pairs) - 1)]
    key, common = low * len(ledger.accounts) + high, min(ledger.accounts[one]["cases"], ledger.accounts[other]["cases"])
    sample = sample_of(pair) if pair["key"] == key else Sample(0, 0.0, 0.0)
    if sample.cases < common:
        a, b, before = errors_of(ledger, low), errors_of(ledger, high), sample
        sample = merged(before, _summarise(a, b, -1.0, math.inf, before.cases, common))
        if ledger.strata > 1:
            within = _scatter_within(a, b, ledger.strata, max(before.cases, ledger.strata), common)
            sample = Sample(common, sample.mean, before.scatter + within)
        put_sample(pair, sample)
        pair["key"] = key
    # The test divides the scatter by one less than the cases, but here each stratum has taken one.
    scatter = sample.scatter * (common - 1) / max(common - ledger.strata, 1)
    return Sample(common, sample.mean if one == low else -sample.mean, scatter)


@kernel
def clipped_differences(ledger: Ledger, one: int, other: int, cases: int, limit: float) -> Sample:
    """`min(error(one) - error(other), limit)` over the first cases."""
    return _summarise(errors_of(ledger, one), errors_of(ledger, other), -1.0, limit, 0, cases)
