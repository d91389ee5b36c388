"""Runs the benchmarks that docs/performance.md names, and rewrites its tables: `python -m benchmarks [NAME ...]`."""

import re
import subprocess
import sys
from pathlib import Path

from racegp.files import replacing

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


def refresh(benchmark):
    print(f"python -m benchmarks.{benchmark}\n", flush=True)
    tables = subprocess.check_output([sys.executable, "-m", *f"benchmarks.{benchmark}".split()], text=True).strip()
    print(tables, end="\n\n", flush=True)
    before, opening, rest = PAGE.read_text().partition(f"<!-- benchmarks.{benchmark} -->\n")
    with replacing(PAGE) as scratch:
        scratch.write_text(f"{before}{opening}\n{tables}\n\n{rest[rest.index('<!-- end -->') :]}")


if __name__ == "__main__":
    listed = re.findall(r"<!-- benchmarks\.(.+) -->", PAGE.read_text())
    for name in sys.argv[1:] or [""]:
        if not (chosen := [benchmark for benchmark in listed if benchmark.startswith(name)]):
            sys.exit(f"No benchmark is called {name!r}. Choose from {', '.join(listed)}.")
        for benchmark in chosen:
            refresh(benchmark)
