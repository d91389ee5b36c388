"""Resolves a study file into a plan, and refuses by name whatever is wrong in it."""

import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from racegp.data.downloads import PMLB_SUFFIX, manifest
from racegp.data.problems import FILES, GENERATED
from racegp.errors import RaceError
from racegp.search.methods import resolve, unknown
from racegp.search.user_code import PLUG_INS, load_function, split_reference
from racegp.study import config as schema
from racegp.study.config import check, check_name, check_seeds, read_config
from racegp.study.keys import cell_key, code_key, data_key
from racegp.study.plan import Method, Plan, Problem

_MOST_GRID_POINTS = 10_000


def plan_file(path: Path) -> Plan:
    return make_plan(read_config(path), path.parent)


def make_plan(config: Mapping[str, Any], beside: Path) -> Plan:
    """`beside` is the study file's folder. Results go under the working folder."""
    study = check(schema.Study, config)
    with _about("cluster"):
        check(schema.Cluster, study.cluster)
    seeds = check_seeds(study.seeds)
    problems = _by_name("problem", (_problem(entry, study.split, beside) for entry in study.problems))
    methods = _by_name("method", (named for entry in study.methods for named in _methods(entry, beside)))
    if (cells := len(seeds) * len(problems) * len(methods)) > schema.MOST_CELLS:
        raise RaceError(f"The study has {cells:,} cells, and the limit is {schema.MOST_CELLS:,}.")
    for baseline in study.baselines:
        if baseline not in methods:
            raise unknown("baseline", baseline, methods)
    keys = {name: {m: cell_key(problem, method) for m, method in methods.items()} for name, problem in problems.items()}
    return Plan(study.name, Path("results", study.name), seeds, problems, methods, keys, study.baselines)


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except RaceError as error:
        raise RaceError(f"In {subject}: {error}") from error


def _by_name[Item](kind: str, items: Iterable[tuple[str, Item]]) -> dict[str, Item]:
    named: dict[str, tuple[str, Item]] = {}
    for name, item in items:
        if name.casefold() in named:  # some file systems ignore case
            raise RaceError(f"Two {kind}s are named {name!r}. Give each its own name.")
        named[name.casefold()] = name, item
    return dict(named.values())


def _locate(path: str | Path, beside: Path) -> Path:
    """A relative path starts from the study file's folder, or else from the working folder."""
    near, here = (Path(start, Path(path).expanduser()).resolve() for start in (beside, Path()))
    if near != here and near.exists() and here.exists():
        raise RaceError(f"{path} could be {near} or {here}. Give the whole path.")
    return here if here.exists() else near


def _problem(entry: Any, rule: str | None, beside: Path) -> tuple[str, Problem]:
    given = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
    given.setdefault("name", given.get("problem") or Path(str(given.get("path", ""))).stem)
    with _about(f"problem {given['name']!r}"):
        checked: schema.ProblemEntry
        if "path" in given or "target" in given:
            checked = check(schema.UserTable, given)
            checked.path = str(_locate(checked.path, beside))
        else:
            checked = _built_in({"problem": given["name"], **given})
        source = checked.model_dump(exclude=set(schema.ProblemEntry.model_fields))
        rule = checked.split or rule or ("distinct" if "path" in source else "rows")
        if rule == "srbench" and (checked.ordered or source.get("group")):
            raise RaceError("The split srbench draws rows at random, so it cannot follow group or ordered.")
        share = checked.test_share or (0.25 if rule == "srbench" else 0.2)
        if isinstance(checked, schema.Generated):
            if checked.test_share:
                raise RaceError("A generated problem takes rows and test_rows, and no test_share.")
            share = checked.test_rows / (checked.rows + checked.test_rows)
        split = {"rule": rule, "test_share": share, "ordered": checked.ordered}
        return checked.name, Problem(source, split, data_key(source))


def _built_in(given: Mapping[str, Any]) -> schema.BuiltIn:
    pmlb = [file.removesuffix(PMLB_SUFFIX) for file in manifest() if file.endswith(PMLB_SUFFIX)]
    known = ["diabetes", *GENERATED, *FILES, *pmlb]
    if given["problem"] not in known:
        hint = "A table of your own needs the keys path and target."
        raise RaceError(f"{unknown('problem', given['problem'], known)} {hint}")
    if given["problem"] not in GENERATED:
        return check(schema.BuiltIn, given)
    return check(schema.Generated, {"noise": GENERATED[given["problem"]].noise, **given})


def _methods(entry: Any, beside: Path) -> list[tuple[str, Method]]:
    given = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
    given.setdefault("name", given.get("method") or str(given.get("estimator", "")).rpartition(".")[2])
    with _about(f"method {given['name']!r}"):
        if "estimator" in given:
            outside = check(schema.Estimator, given)
            return [(name, _estimator(outside, params, beside)) for name, params in _grid(outside, outside.params)]
        ours = check(schema.MethodEntry, {key: given.pop(key) for key in ("name", "grid") if key in given})
        preset = given.pop("method", ours.name)
        return [(name, _preset(preset, options, beside)) for name, options in _grid(ours, given)]


def _grid(entry: schema.MethodEntry, fixed: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each combination of the grid's values over the fixed settings, and its name."""
    if both := entry.grid.keys() & fixed.keys():
        raise RaceError(f"{min(both)} is set both in the grid and outside it.")
    if math.prod(map(len, entry.grid.values())) > _MOST_GRID_POINTS:
        raise RaceError(f"The grid has more than {_MOST_GRID_POINTS:,} points.")
    for values in itertools.product(*entry.grid.values()):
        point = dict(zip(entry.grid, values, strict=True))
        labels = [f"{key}={'+'.join(re.findall(r'[-0-9A-Za-z_.]+', str(value)))}" for key, value in point.items()]
        yield check_name("-".join([entry.name, *labels])), {**fixed, **point}


def _preset(preset: str, options: dict[str, Any], beside: Path) -> Method:
    for key in PLUG_INS:
        if isinstance(options.get(key), str):
            path, function = split_reference(options[key])
            options[key] = f"{_locate(path, beside)}:{function}"
            load_function(key, options[key])
    settings = resolve(preset, options)
    method = Method(preset, None, json.loads(json.dumps(asdict(settings))), settings.workers)
    return replace(method, code=code_key(method))


def _estimator(entry: schema.Estimator, params: dict[str, Any], beside: Path) -> Method:
    from sklearn.base import BaseEstimator, is_classifier

    from racegp.study.outside import find_factory, make_estimator

    # YAML reads 1e-3 as text.
    numbers = {key: float(v) for key, v in params.items() if re.fullmatch(r"[-+]?\d+\.?\d*[eE][-+]?\d+", str(v))}
    jobs = params.get("n_jobs")
    cores = entry.cores or (jobs if isinstance(jobs, int) and jobs > 0 else 1)
    folder = str(beside.resolve())
    factory = find_factory(entry.estimator, folder)
    try:
        params = json.loads(json.dumps(params | numbers))
        estimator = make_estimator(factory, params, 0, cores)
        if isinstance(estimator, BaseEstimator) and is_classifier(estimator):
            raise RaceError("it is a classifier, and a study needs a regressor")
        if type(estimator).__module__.startswith("sklearn.") and hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        raise RaceError(f"Cannot use {entry.estimator}: {error}") from error
    method = Method(None, entry.estimator, params, cores, folder)
    return replace(method, code=code_key(method))
