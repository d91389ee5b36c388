"""How near the interpreter and least squares come to what one core can do, beside loops that do nothing else."""

import numpy as np
from scipy.linalg.blas import dsyrk
from threadpoolctl import threadpool_limits

from benchmarks.measuring import keep_to_one_core, least_seconds, print_table
from racegp.evaluation.feature_store import compute_gram, make_store
from racegp.evaluation.interpreter import BATCH, as_columns, evaluate, make_stack
from racegp.evaluation.prediction import Model, Predictor
from racegp.jit import kernel
from racegp.simd import LANES, REGISTER_LANES, aligned_zeros, fma, lane_sum, load, of_width, store
from racegp.trees.nodes import combine, join_features, variable

REPEATS, DEPTH, FEATURES = 2000, 30, 32
CHAINS = 8 * REGISTER_LANES  # independent sums, enough to keep the multipliers busy
_load_chains = of_width(CHAINS)[0]


@kernel
def bare_multiply_adds(values):
    sums = _load_chains(values, 0)
    for _ in range(REPEATS * BATCH):
        sums = fma(sums, 0.5, 0.25)
    return lane_sum(sums)


@kernel
def bare_additions(values, others):
    for _ in range(REPEATS * DEPTH):
        for row in range(0, len(values), LANES):
            store(values, row, load(values, row) + load(others, row))


@kernel
def bare_divisions(values, others):
    for _ in range(REPEATS * DEPTH):
        for row in range(0, len(values), LANES):
            store(values, row, load(others, row) / load(values, row))


@kernel
def interpret(tree, inputs, stack, out):
    for _ in range(REPEATS):
        evaluate(tree, inputs, 0, BATCH, stack, out)


@kernel
def multiply_columns(kept, slots, gram, repeats):
    for _ in range(repeats):
        compute_gram(kept, slots, gram)


def operator_rates(name, bare):
    """Billions of rows a second, for a chain of one operator in the first-level cache."""
    tree = variable(0)
    for _ in range(DEPTH):
        tree = combine(name, variable(1), tree)
    inputs, stack = as_columns(np.random.default_rng(0).uniform(1, 2, (BATCH, 3))), make_stack()
    out = aligned_zeros(BATCH)
    seconds = least_seconds(lambda: interpret(tree, inputs, stack, out), lambda: bare(inputs[2], inputs[1]))
    return REPEATS * DEPTH * BATCH / seconds / 1e9


def streaming_rates(rows=4_000_000, columns=10):
    """Gigabytes read a second, from a table far larger than the caches."""
    table = np.asfortranarray(np.random.default_rng(0).random((rows, columns)))
    predict = Predictor(Model(join_features([*map(variable, range(columns))]), np.ones(columns + 1)))
    return table.nbytes / least_seconds(lambda: predict(table), table.max) / 1e9


def gram_rates(rows):
    """Useful GFLOP/s: ours, bare multiply-adds', and BLAS's."""
    kept, slots, repeats = make_store(rows), np.arange(FEATURES), 2_000_000 // rows
    kept.columns[:FEATURES] = np.random.default_rng(0).normal(size=(FEATURES, rows))
    gram, columns = aligned_zeros(2 * FEATURES, 2 * FEATURES), np.asfortranarray(kept.columns[:FEATURES].T)
    ours, bare, blas = least_seconds(
        lambda: multiply_columns(kept, slots, gram, repeats),
        lambda: bare_multiply_adds(kept.columns[0]),
        lambda: [dsyrk(1.0, columns, trans=1) for _ in range(repeats)],
    )
    useful = repeats * rows * FEATURES * (FEATURES + 1) / 1e9
    return useful / ours, 2 * CHAINS * REPEATS * BATCH / 1e9 / bare, useful / blas


def main():
    keep_to_one_core()
    with threadpool_limits(1):
        rates = {
            "Interpreter, `add`: billion rows/s": operator_rates("add", bare_additions),
            "Interpreter, `div`: billion rows/s": operator_rates("div", bare_divisions),
            "`predict` from main memory: GB/s": streaming_rates(),
            **{f"Products of {FEATURES} features, {rows:,} rows: GFLOP/s": gram_rates(rows) for rows in (512, 102_400)},
        }
    lines = [
        [name, f"{ours:.1f}", f"{limit:.1f}", f"{ours / limit:.0%}", f"{blas[0]:.1f}" if blas else ""]
        for name, (ours, limit, *blas) in rates.items()
    ]
    print_table(["Work", "racegp", "A bare loop", "Share", "OpenBLAS"], lines)


if __name__ == "__main__":
    main()
