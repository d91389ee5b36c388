"""The commands for studies."""

import os
import re
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from racegp.cli.console import printable, tell
from racegp.errors import RaceError
from racegp.files import replacing

_PACKAGE = Path(__file__).parents[1]
# A wheel has the workflow inside the package, and a checkout has it at the top.
_WORKFLOW = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1] / "workflow"
_STATES = ("done", "running", "missing", "failed")

StudyOrFolder = Annotated[Path, typer.Argument(help="A study file, or its folder under results/.")]


def study(
    context: typer.Context,
    config: Annotated[Path, typer.Argument(help="The study file. `racegp init` writes one.")],
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit to SLURM. The four options below imply it.")] = False,
    partition: Annotated[str | None, typer.Option(help="The SLURM partition.")] = None,
    account: Annotated[str | None, typer.Option(help="The SLURM account.")] = None,
    qos: Annotated[str | None, typer.Option(help="The SLURM quality of service.")] = None,
    constraint: Annotated[str | None, typer.Option(help="The features that SLURM nodes must have.")] = None,
) -> None:
    """Run whatever a study still lacks, into results/NAME/.

    Any other option goes to Snakemake: --cores N (all by default), --jobs N (the most cluster jobs at once), --dry-run.
    """
    from racegp.study.config import read_config

    if sys.platform == "win32":
        raise RaceError("Studies run on Linux and macOS. On Windows, use WSL.")
    read_config(config)
    given = {"slurm_partition": partition, "slurm_account": account, "qos": qos, "constraint": constraint}
    resources = [f"{name}={value!r}" for name, value in given.items() if value]
    options = []
    if slurm or resources:
        if not find_spec("snakemake_executor_plugin_slurm"):
            raise RaceError("SLURM needs one more package: pip install snakemake-executor-plugin-slurm")
        options = ["--profile", str(_WORKFLOW / "profiles" / "slurm"), "--default-resources", *resources]
    elif not any(re.match("-c|-j|--cores|--jobs|--profile", argument) for argument in context.args):
        options = ["--cores", "all"]
    options += ["--configfile", str(config.resolve()), "--snakefile", str(_WORKFLOW / "Snakefile")]
    if not _has_cache_folder():  # Snakemake cannot start without one
        os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake", "cache").resolve())
    # Snakemake takes this process's place, so that signals and the exit status are its own.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *options, *context.args])


def _has_cache_folder() -> bool:
    import platformdirs

    try:
        return os.access(platformdirs.user_cache_dir(ensure_exists=True), os.W_OK)
    except OSError:
        return False


def init(folder: Annotated[Path, typer.Argument(help="Where to write study.yaml.")] = Path()) -> None:
    """Write a commented study to start from."""
    path = folder / "study.yaml"
    if path.exists():
        raise RaceError(f"{path} exists already, and was left as it is.")
    with replacing(path) as scratch:
        folder.mkdir(parents=True, exist_ok=True)
        scratch.write_bytes((_PACKAGE / "study" / "starter.yaml").read_bytes())
    print(f"Wrote {path}. Edit it, then run `racegp study study.yaml` in its folder.")


def status(config: StudyOrFolder) -> None:
    """Show which of a study's cells are done, missing and failed."""
    from racegp.study.attempts import listed
    from racegp.study.plan import FINISHED, read_plan
    from racegp.study.state import absences, find_plan

    plan = find_plan(config)
    absent, each = absences(plan), len(plan.problems) * len(plan.seeds)
    counts = Counter((item.cell.method, str(item.state)) for item in absent)
    for method in plan.methods:
        counts[method, "done"] = each - sum(counts[method, state] for state in _STATES)
    width = max(len("method"), *map(len, plan.methods))
    print("method".ljust(width), *(state.rjust(8) for state in _STATES))
    for method in plan.methods:
        print(method.ljust(width), *(f"{counts[method, state]:8}" for state in _STATES))
    totals = (f"{sum(counts[method, state] for method in plan.methods)} {state}" for state in _STATES)
    print(f"{each * len(plan.methods)} cells in {plan.folder}: {', '.join(totals)}.")
    if failed := [item for item in absent if item.state == "failed"]:
        print(printable(listed(failed)))
    if absent and (plan.folder / FINISHED).exists() and read_plan(plan.folder, FINISHED).keys != plan.keys:
        print(f"An earlier form of this study finished. `racegp report {plan.folder}` reports on it as it was.")


def report(
    config: StudyOrFolder,
    partial: Annotated[bool, typer.Option("--partial", help="Leave out cells with no result, and list them.")] = False,
) -> None:
    """Write a study's tables, figures and report again from its cells, and run none of them."""
    from racegp.study.analysis import write_analysis
    from racegp.study.attempts import listed
    from racegp.study.prepare import prepare
    from racegp.study.results import load_results
    from racegp.study.runs import write_runs
    from racegp.study.state import clear_stamps, exclusive

    results = load_results(config, partial=partial)
    if not results.cells:
        raise RaceError(f"No cell in {results.plan.folder} has finished.")
    with exclusive(results.plan):
        for problem in {cell.problem for cell in results.cells}:
            if not results.plan.data_path(problem).exists():  # some figures show the rows
                prepare(results.plan, problem)
        clear_stamps(results.plan)
        write_runs(results)
        write_analysis(results)
    if results.absent:
        tell(f"Left out of every table and figure ({len(results.absent)}):\n{listed(results.absent)}")
    print(f"Wrote {results.plan.folder / 'report.html'}.")
