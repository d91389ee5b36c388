"""Runs the speed benchmarks one after another, each in a process of its own. They take about half an hour."""

import subprocess
import sys

BENCHMARKS = ("engine_speed", "cell_startup", "operon speed", "racing", "rat", "workers", "predict", "command_line")

for benchmark in BENCHMARKS:
    print(f"\n## python -m benchmarks.{benchmark}\n", flush=True)
    subprocess.run([sys.executable, "-m", *f"benchmarks.{benchmark}".split()], check=True)
