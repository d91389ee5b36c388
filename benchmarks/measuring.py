"""Stopwatches and Markdown tables for the benchmarks."""

import time

import numpy as np


def timed(work, *arguments, **options):
    """The result and the CPU seconds of one call."""
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def least_seconds(*works, rounds=5, calls=1):
    """The least CPU time of one call of each. They take turns, so that all share a busy spell."""

    def repeat(work):
        for _ in range(calls):
            work()

    return np.min([[timed(repeat, work)[1] for work in works] for _ in range(rounds)], axis=0) / calls


def print_table(columns, rows, names=1):
    """The first `names` columns are aligned left."""
    rule = ["---"] * names + ["---:"] * (len(columns) - names)
    print("\n".join(f"| {' | '.join(map(str, row))} |" for row in [columns, rule, *rows]), end="\n\n", flush=True)
