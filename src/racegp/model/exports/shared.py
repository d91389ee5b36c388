"""What the exports have in common."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from racegp.model.algebra import Terms, fold
from racegp.model.formula import Formula
from racegp.model.inputs import Column
from racegp.model.printing import Notation, number_text, show
from racegp.model.writing import signed_terms

_LONGEST_IDENTIFIER = 40


def exact_terms(formula: Formula) -> Terms:
    """The sum for a program to run: undefined exactly where the model is."""
    return fold(formula.model, formula.origins, faithful=True)


def sum_statements(formula: Formula, notation: Notation, spell: Callable[[int], str]) -> list[str]:
    """`y += ...` for each term. One long expression would be unreadable, and can overflow a compiler's stack."""
    terms = signed_terms(exact_terms(formula))
    return [f"y {'-' if negative else '+'}= {show(steps, notation, spell)}" for negative, steps in terms]


def training_note(column: Column, quote: Callable[[str], str]) -> str:
    if column.levels:
        return f"levels {', '.join(map(quote, column.levels))}; any other counts as the first"
    return f"trained on {number_text(column.low)} to {number_text(column.high)}"


def identifiers(names: Iterable[str], allowed: Callable[[str], bool] = lambda word: True) -> dict[str, str]:
    """A distinct ASCII identifier for each name: the name itself, wherever that is one."""

    def usable(word: str) -> bool:
        return re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", word) is not None and allowed(word)

    names = list(names)
    chosen = {name: name for name in names if usable(name)}
    taken = set(chosen)
    for name in names:
        if name not in chosen:
            letters = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
            stem = "_".join(re.findall(r"[A-Za-z0-9]+", letters))[:_LONGEST_IDENTIFIER]
            stem = stem if stem[:1].isalpha() else f"x_{stem}".rstrip("_")
            word, copy = stem, 1
            while word in taken or not usable(word):
                word = f"{stem}_{(copy := copy + 1)}"
            chosen[name] = word
            taken.add(word)
    return chosen
