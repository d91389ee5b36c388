"""What a results folder holds now, and so what is left to do. File times play no part."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from racegp.errors import RaceError
from racegp.study.attempts import Absent, explain
from racegp.study.plan import FINISHED, STARTED, CellId, Plan, read_plan

_TAIL = 128  # a zip file ends with its last member's checksum, and then a record of 22 bytes
_END_RECORD = b"PK\x05\x06"


class Survey(NamedTuple):
    missing: list[CellId]
    damaged: list[CellId]
    fingerprint: str  # of the plan, the cells' contents and the code that reports on them


def find_plan(study: str | os.PathLike[str] | Plan) -> Plan:
    """The plan of a study file as it stands, or that of the last finished run in a results folder."""
    if isinstance(study, Plan):
        return study
    path = Path(study)
    if not path.is_dir():
        from racegp.study.planning import plan_file

        return plan_file(path)
    for name in (FINISHED, STARTED):
        if (path / name).exists():
            return read_plan(path, name)
    raise RaceError(f"{path} holds no study. Name a study file, or its folder under results/.")


def _reporting_code() -> str:
    package = Path(__file__).parents[1]
    files = [path for name in ("study", "pages", "model") for path in sorted((package / name).rglob("*.*"))]
    sources = [path.read_bytes() for path in files if path.is_file() and "__pycache__" not in path.parts]
    return hashlib.sha256(b"".join(sources)).hexdigest()


def survey(plan: Plan) -> Survey:
    missing, damaged = [], []
    content = [plan.name, plan.seeds, list(plan.problems), list(plan.methods), plan.keys, plan.baselines]
    hashed = hashlib.sha256(json.dumps([content, _reporting_code()]).encode())
    for cell in plan.cells():
        try:
            with plan.cell_path(cell).open("rb", buffering=0) as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
                tail = file.read(_TAIL)
        except FileNotFoundError:
            missing.append(cell)
            tail = b""
        except OSError as error:
            raise RaceError(f"Cannot read {plan.cell_path(cell)}: {error.strerror}.") from error
        else:
            damaged += [cell] * (not tail[-22:].startswith(_END_RECORD))
        hashed.update(tail + b"|")
    return Survey(missing, damaged, hashed.hexdigest())


def absences(plan: Plan) -> list[Absent]:
    """The cells that have no file, or one that has been cut short."""
    now = survey(plan)
    damaged = [Absent(cell, "failed", f"{plan.cell_path(cell)} is truncated. Delete it.") for cell in now.damaged]
    return [explain(plan, cell) for cell in now.missing] + damaged


def edition(plan: Plan, now: Survey) -> str:
    """Names the tables and reports that are due: the last ones if nothing has changed since, or else new ones."""
    with suppress(OSError, ValueError, KeyError):
        finished = json.loads((plan.folder / FINISHED).read_bytes())
        if finished["fingerprint"] == now.fingerprint and not now.missing:
            return finished["edition"]
    return os.urandom(6).hex()


def stamp(plan: Plan, step: str, edition: str) -> Path:
    """An empty file, which says that a step's outputs belong to this edition."""
    return plan.folder / ".state" / f"{step}.{edition}.made"


def clear_stamps(plan: Plan, but: str | None = None) -> None:
    for path in (plan.folder / ".state").glob("*.made"):
        if not path.name.endswith(f".{but}.made"):
            path.unlink(missing_ok=True)


@contextmanager
def exclusive(plan: Plan) -> Iterator[None]:
    """Hold the results folder. The lock ends with its process, so it is never stale and never needs removing."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            (plan.folder / ".state").mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(plan.folder / ".state" / "lock", timeout=0))
        except Timeout:
            raise RaceError(f"The study in {plan.folder} is still running. Wait for it to end, or stop it.") from None
        except OSError as error:
            raise RaceError(f"Cannot write to {plan.folder}: {error.strerror}.") from error
        yield
