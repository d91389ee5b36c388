"""Studies: many runs of several methods on several problems. Nothing is imported here, so that a cell starts fast."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from racegp.study.results import load_results, load_runs

__all__ = ["load_results", "load_runs"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        from racegp.study import results

        return getattr(results, name)
    raise AttributeError(f"module 'racegp.study' has no attribute {name!r}")
