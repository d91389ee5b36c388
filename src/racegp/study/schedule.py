"""What the Snakefile asks about a study, so that its rules can stay thin."""

import math
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from racegp.errors import RaceError
from racegp.study import state
from racegp.study.attempts import explain, listed
from racegp.study.batches import batch_size, divide, save_batches
from racegp.study.config import Cluster, check, read_config
from racegp.study.plan import STARTED, CellId
from racegp.study.planning import make_plan
from racegp.study.progress import follow

_JOB_START_MINUTES = 5  # Snakemake's own start, and compiling the kernels


@contextmanager
def plain_errors() -> Iterator[None]:
    """End Snakemake with our message alone, where it would print a traceback."""
    try:
        yield
    except RaceError as error:
        print(f"racegp: {error}", file=sys.stderr, flush=True)
        raise SystemExit(1) from None


class Schedule:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        """`config` and `workflow` are the Snakefile's."""
        self._workflow, self._held, self._stop = workflow, ExitStack(), threading.Event()
        with plain_errors():
            files = [Path(file) for file in workflow.configfiles]
            for file in files:
                read_config(file)  # Snakemake's reader lets a repeated key pass
            self.plan = make_plan(config, files[-1].parent if files else Path())
            self._cluster = check(Cluster, config.get("cluster", {}))
            # A cluster job reads the Snakefile too, and needs only its own rule.
            self._now = state.survey(self.plan) if workflow.is_main_process else state.Survey([], [], "")
        self.edition = state.edition(self.plan, self._now)

    def stamp(self, step: str) -> str:
        return str(state.stamp(self.plan, step, self.edition))

    @cached_property
    def _due(self) -> list[CellId]:
        """Finished cells stay out of Snakemake's sight, and so out of its reach, unless the user forces them."""
        asked = self._workflow.dag_settings
        forced = asked.forceall or "cell" in asked.forcerun
        return list(self.plan.cells()) if forced and self._workflow.is_main_process else self._now.missing

    @cached_property
    def _batches(self) -> dict[str, list[CellId]]:
        batched = [] if self._workflow.local_exec else self._due
        return divide(self.plan, batched, self._cluster.batches, os.urandom(4).hex())

    def work(self, _: Any) -> list[str]:
        """The files that stand for the work to be done: cells on this machine, and batches' receipts on a cluster."""
        receipts = [f"{self.plan.folder}/.state/receipts/{name}" for name in self._batches]
        return receipts or [str(self.plan.cell_path(cell)) for cell in self._due]

    def data(self, _: Any) -> list[str]:
        """The arrays that the batches need."""
        return [str(self.plan.data_path(problem)) for problem in {cell.problem: None for cell in self._due}]

    def all_data(self, _: Any) -> list[str]:
        return [str(self.plan.data_path(problem)) for problem in self.plan.problems]

    @property
    def batch_cores(self) -> int:
        """All jobs are of one width. In a queue of mixed widths, cores idle while a wide job waits its turn."""
        return max(method.cores for method in self.plan.methods.values())

    def _at_once(self, batch: str) -> int:
        return self.batch_cores // batch_size(batch)[1]

    def batch_minutes(self, wildcards: Any, attempt: int) -> int:
        limits = [method.settings.get("max_time") or 0 for method in self.plan.methods.values() if method.method]
        rounds = math.ceil(batch_size(wildcards.batch)[0] / self._at_once(wildcards.batch))
        seconds = rounds * (self._cluster.cell_seconds + max(limits, default=0))
        return attempt * (_JOB_START_MINUTES + math.ceil(seconds / 60))

    def batch_memory(self, wildcards: Any, attempt: int) -> int:
        return self._cluster.cell_memory_mb * self._at_once(wildcards.batch) * 2 ** (attempt - 1)

    def start(self) -> None:
        """Lock the folder, and leave there what jobs need to know."""
        with plain_errors():
            self._held.enter_context(state.exclusive(self.plan))
            self.plan.save(STARTED)
            if self._batches:
                save_batches(self.plan, self._batches)
                for forced in set(self._due) - set(self._now.missing):  # a batch would skip it
                    self.plan.cell_path(forced).unlink(missing_ok=True)
        threading.Thread(target=follow, args=(self.plan, self._now.missing, self._stop), daemon=True).start()

    def end(self, well: bool) -> None:
        self._stop.set()
        absent = [explain(self.plan, cell) for cell in self._due if not self.plan.cell_path(cell).exists()]
        if well and not absent:
            print(f"racegp: The results are in {self.plan.folder}.", file=sys.stderr)
        elif absent and not well:
            print(
                f"racegp: Cells with no result ({len(absent)}):\n{listed(absent)}\n"
                "The tables and the report were not updated. Run the same command to try these cells again, "
                "or `racegp report --partial` on the study file to go on without them.",
                file=sys.stderr,
            )
        self._held.close()
