"""Numbers such as -9999 that stand for a missing value."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from racegp.data.wording import count, quoted

Markers = Literal["auto"] | Sequence[float | Literal["auto"]]

_NINES = [99, 999, 9999, 99999, 999999, 9999999, 99999999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
CUSTOMARY = frozenset([*_NINES, *(-nines for nines in _NINES), -200, -999.25, -32767, -32768])


def _stands_apart(marker: float, others: np.ndarray) -> bool:
    distinct = np.unique(others)
    if len(distinct) < 2:
        return False
    gap = np.abs(distinct[[0, -1]] - marker).min()
    spread = distinct[-1] - distinct[0]
    if gap < abs(marker) / 2 or gap < 8 * np.median(np.diff(distinct)):
        return False
    # A large positive value may well be real, such as a price of 999. One negative value among positive ones is not.
    return bool(gap >= 5 * spread if marker > 0 else distinct[0] >= 0 or gap >= spread)


def find_markers(values: np.ndarray) -> tuple[float, ...]:
    """The customary markers that are repeated and lie far from all of a column's other values."""
    found: list[float] = []
    gaps = np.isnan(values)
    rest = values[~gaps] if gaps.any() else values
    while len(rest):
        for extreme in (float(rest.min()), float(rest.max())):
            if extreme in CUSTOMARY:
                others = rest[rest != extreme]
                if len(rest) - len(others) >= 2 and _stands_apart(extreme, others):
                    found.append(extreme)
                    rest = others
                    break
        else:
            break
    return tuple(found)


def blank_markers(name: str, values: np.ndarray, markers: Markers) -> tuple[np.ndarray, tuple[float, ...], list[str]]:
    """The values with NaN for each marker, the markers that apply to them, and a notice for each that occurs."""
    wanted = [markers] if isinstance(markers, str) else list(markers)
    declared = tuple(float(marker) for marker in wanted if marker != "auto")
    found = find_markers(values[~np.isin(values, declared)] if declared else values) if "auto" in wanted else ()
    notices = []
    for marker in declared + found:
        if (marked := values == marker).any():
            values = np.where(marked, np.nan, values)
            why = ", as it lies far from all other values" if marker in found else ""
            notices.append(f"{quoted(name)}: {marker:.10g} is read as missing in {count(marked.sum(), 'row')}{why}.")
    return values, declared + found, notices
