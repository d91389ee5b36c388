"""What a study file may say."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, ValidationError

from racegp.errors import RaceError
from racegp.search.methods import unknown

MOST_CELLS = 1_000_000
NAME = r"\w[\w.+=-]*"


def check_name(name: str) -> str:
    if not re.fullmatch(NAME, name) or len(name.encode()) > 150:
        raise RaceError(
            f"The name {name!r} cannot be a folder's. Use up to 150 letters, digits and _ . + = -, "
            "and start with a letter or digit"
        )
    return name


Name = Annotated[str, AfterValidator(check_name)]
Texts = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Seed = Annotated[StrictInt, Field(ge=0, lt=2**32)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)


class ProblemEntry(Section):
    name: Name
    split: Literal["distinct", "rows", "srbench"] | None = None
    test_share: float | None = Field(None, gt=0, lt=1)
    ordered: bool = False


class BuiltIn(ProblemEntry):
    problem: str


class Generated(BuiltIn):
    rows: int = Field(400, ge=4, le=10**8)
    test_rows: int = Field(1000, ge=1, le=10**8)
    noise: float | None = Field(None, ge=0)


class UserTable(ProblemEntry):
    path: str
    target: str
    group: str | None = None
    columns: Texts = []
    drop: Texts = []
    categories: Texts = []
    missing: Texts = []
    markers: Literal["auto"] | list[float] = "auto"
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None
    encoding: str | None = None


class MethodEntry(Section):
    name: Name
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}


class Estimator(MethodEntry):
    estimator: str
    params: dict[str, Any] = {}
    cores: int | None = Field(None, ge=1, le=1024)


class Cluster(Section):
    batches: int = Field(40, ge=1)
    cell_seconds: float = Field(30, gt=0)
    cell_memory_mb: int = Field(1500, ge=1)


class Study(Section):
    name: Name
    seeds: Any = 30
    split: Literal["distinct", "rows", "srbench"] | None = None
    problems: list[Any] = Field(min_length=1)
    methods: list[Any] = Field(min_length=1)
    baselines: Texts = []
    cluster: dict[str, Any] = {}


class _SeedCount(Section):
    seeds: StrictInt = Field(ge=1, le=MOST_CELLS)


class _SeedList(Section):
    seeds: list[Seed] = Field(min_length=1)


def check[Checked: Section](section: type[Checked], given: Mapping[str, Any]) -> Checked:
    for key in given:
        if key not in section.model_fields:
            raise unknown("key", key, section.model_fields)
    try:
        return section.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "missing":
            raise RaceError(f"The key {first['loc'][0]!r} is missing.") from None
        reason = first["msg"].removeprefix("Value error, ")
        raise RaceError(f"Invalid {first['loc'][0]} = {first['input']!r}: {reason}.") from None


def check_seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, list):
        return list(range(check(_SeedCount, {"seeds": seeds}).seeds))
    if len(set(check(_SeedList, {"seeds": seeds}).seeds)) < len(seeds):
        raise RaceError("A seed is listed twice in seeds.")
    return list(seeds)


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML readers silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = yaml.load(path.read_text("utf-8-sig"), _Loader)
    except OSError as error:
        raise RaceError(f"Cannot read {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise RaceError(f"{path}{line}: {error.problem}.") from error
    except (yaml.YAMLError, UnicodeDecodeError, RecursionError) as error:
        raise RaceError(f"{path} is not YAML in UTF-8.") from error
    if not isinstance(config, dict):
        raise RaceError(f"{path} is not a study file: it needs the keys name, problems and methods.")
    return config
