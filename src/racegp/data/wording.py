"""Phrases that notices and errors about tables share."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

from racegp.errors import RaceError


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], most: int = 5) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def quoted(text: object) -> str:
    """Text in quotes, cut short, with control characters escaped so that a terminal cannot act on them."""
    text = str(text)
    return repr(text if len(text) <= 80 else text[:77] + "...")


def names_listed(names: Iterable[object], most: int = 5) -> str:
    return listed([quoted(name) for name in names], most)


def places(labels: Sequence[object], noun: object = "line") -> str:
    """`line 4` or `lines 4, 9`. A table that was not read from a file has rows instead."""
    return f"{'line' if noun == 'line' else 'row'}{'' if len(labels) == 1 else 's'} {listed(labels)}"


def folded(name: str) -> str:
    """A name without its case, padding or Unicode spelling."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def match_name(wanted: str, names: Sequence[str]) -> list[str]:
    """The exact name or, failing that, every name that differs only in case and padding."""
    return [wanted] if wanted in names else [name for name in names if folded(name) == folded(wanted)]


def find_name(wanted: str, names: Sequence[str], noun: str = "column") -> str:
    """The one name that the user means, or an error that offers the nearest."""
    matches = match_name(wanted, names)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise RaceError(f"The {noun} {quoted(wanted)} could be any of {names_listed(matches)}. Give its exact name.")
    by_fold = {folded(name): name for name in names}
    near = [name for fold, name in by_fold.items() if folded(wanted) in fold]
    near += [by_fold[fold] for fold in difflib.get_close_matches(folded(wanted), by_fold)]
    hint = f"Nearest: {names_listed(dict.fromkeys(near))}" if near else f"The {noun}s are {names_listed(names, 20)}"
    raise RaceError(f"There is no {noun} {quoted(wanted)}. {hint}.")
