"""Products of several columns at once, so that each value loaded serves more than one of them."""

from collections.abc import Callable

from racegp.jit import inline
from racegp.simd import LANES, REGISTER_LANES, Floats, Integers, Vector, fma, lane_sum, load, of_width, splat

type Four = tuple[Vector, Vector, Vector, Vector]
TILE_ROWS = 512  # six columns of this length stay in the first-level cache


@inline
def four_slots(slots: Integers, first: int) -> tuple[int, int, int, int]:
    """Past the end of `slots` its last is used again."""
    last = len(slots) - 1
    return slots[first], slots[min(first + 1, last)], slots[min(first + 2, last)], slots[min(first + 3, last)]


@inline
def _add_multiple(sums: Four, factor: Vector, terms: Four) -> Four:
    return (
        fma(factor, terms[0], sums[0]),
        fma(factor, terms[1], sums[1]),
        fma(factor, terms[2], sums[2]),
        fma(factor, terms[3], sums[3]),
    )


@inline
def _totals(sums: Four) -> tuple[float, float, float, float]:
    return lane_sum(sums[0]), lane_sum(sums[1]), lane_sum(sums[2]), lane_sum(sums[3])


@inline
def dot_four(one: Floats, columns: Floats, slots: tuple[int, ...]) -> tuple[float, float, float, float]:
    """The products of `one` with the columns in four slots."""
    c0, c1, c2, c3 = columns[slots[0]], columns[slots[1]], columns[slots[2]], columns[slots[3]]
    sums = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
    for row in range(0, len(one), LANES):
        sums = _add_multiple(sums, load(one, row), (load(c0, row), load(c1, row), load(c2, row), load(c3, row)))
    return _totals(sums)


def tile_kernel(lanes: int) -> Callable[..., tuple[float, ...]]:
    """Eight sums need eight registers, so narrow ones take a vector's halves in turn. The bits are the same."""
    load, splat = of_width(lanes)

    @inline
    def dot_tile(one: Floats, other: Floats, columns: Floats, slots: tuple[int, ...], start: int) -> tuple[float, ...]:
        """The products of `one`, then `other`, with the columns in four slots, over TILE_ROWS rows from `start`."""
        c0, c1, c2, c3 = columns[slots[0]], columns[slots[1]], columns[slots[2]], columns[slots[3]]
        zeros = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
        all_with_one, all_with_other = zeros, zeros
        for part in range(0, LANES, lanes):
            with_one, with_other = zeros, zeros
            for row in range(start + part, min(start + TILE_ROWS, len(one)), LANES):
                four = load(c0, row), load(c1, row), load(c2, row), load(c3, row)
                with_one = _add_multiple(with_one, load(one, row), four)
                with_other = _add_multiple(with_other, load(other, row), four)
            all_with_one = _add_multiple(all_with_one, 1.0, with_one)
            all_with_other = _add_multiple(all_with_other, 1.0, with_other)
        return _totals(all_with_one) + _totals(all_with_other)

    return dot_tile


dot_tile = tile_kernel(REGISTER_LANES)
