"""Stopwatches, and the Markdown tables that the benchmarks print."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import numpy as np

# A process's peak memory starts from its parent's, so a small one in between starts the command and reads its usage.
_WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{time.perf_counter() - started} {used.ru_utime + used.ru_stime} {used.ru_maxrss}", end="")
"""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float  # of the largest process
    output: str  # both streams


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


def run_python(*arguments, cwd=None, cold=False, **variables):
    """What a new Python process takes, with these environment variables. A `cold` one finds no compiled kernels."""
    with tempfile.TemporaryDirectory() as cache:
        done = subprocess.run(
            [sys.executable, "-c", _WATCHER, sys.executable, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | variables | ({"RACEGP_CACHE": cache} if cold else {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    if done.returncode:
        sys.exit(done.stdout)
    output, _, usage = done.stdout.rpartition("\n")
    seconds, cpu_seconds, peak = map(float, usage.split())
    return Usage(seconds, cpu_seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), output)


def keep_to_one_core():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-1:])


def run_parts(*parts):
    """Run those that the command line names, or all."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()


def print_table(columns, rows, names=1):
    """The first `names` columns are aligned left."""
    rule = ["---"] * names + ["---:"] * (len(columns) - names)
    print("\n".join(f"| {' | '.join(map(str, row))} |" for row in [columns, rule, *rows]), end="\n\n", flush=True)
