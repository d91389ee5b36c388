"""Settings that every search has. Each search extends them, and `methods.resolve` checks them against these types."""

from dataclasses import dataclass, field
from typing import Any

PAPER_OPERATORS = ("add", "sub", "mul", "div", "sin", "cos", "neg")


def setting(default: Any, description: str, **limits: float) -> Any:
    """Declare a setting. `limits` are pydantic's: ge, gt, le, lt, min_length."""
    return field(default=default, metadata={"description": description, **limits})


@dataclass(frozen=True)
class Settings:
    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False}  # noqa: RUF012

    operators: tuple[str, ...] = setting(PAPER_OPERATORS, "What formulas are made of", min_length=1)
    max_time: float | None = setting(None, "Seconds after which the search returns its best so far", gt=0)
    workers: int = setting(1, "Cores to use", ge=1, le=1024)
