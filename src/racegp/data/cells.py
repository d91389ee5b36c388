"""What the text in a cell means: a number however it is spelled, a gap, a date or a word."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from racegp.data.wording import count, folded, names_listed, places, quoted

GAPS = frozenset(["", "?", "na", "n/a", "n.a.", "nan", "<na>", "null", "#n/a", "-", "--", "–", "—", ".", "\\n"])
NUMBER_GAPS = GAPS | {"none", "nil", "missing", "unknown", "n.d.", "nd", "*", "..", "..."}  # could be levels elsewhere
TRUTHS = {"true": 1.0, "false": 0.0}

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF)"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?\s*(?:{_CURRENCY}\s*)?(?P<inner>[-−(])?"
    r"(?P<digits>\d(?:[\d.,]|[\s'’](?=\d{3}))*|[.,]\d+)(?:[eEdD](?P<power>[-+−]?\d+))?"
    rf"(?P<after>-)?\s*(?P<unit>%|{_CURRENCY}|(?<=\s)[^\W\d][^\s()]{{0,7}}|°[CF]?)?(?P<close>\))?"
)
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}\s'’]\d{{2,3}})*[{other}\s'’]\d{{3}})(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:[a-z]{3,9},?\s)?(?:\d{1,4}([-/.])\s?\d{1,2}\1\s?\d{1,4}|\d{4}[-/](?:0\d|1[0-2])|\d{1,2}/\d{4}|\d{4}[- ]?q[1-4]"
    rf"|\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}(?:[-/, ]*\d{{1,4}})?"
    rf"|{_MONTH}[-/ ]\d{{1,4}}(?:st|nd|rd|th)?(?:,? \d{{4}})?"
    r"|\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?)(?:[t, ].*)?",
    re.IGNORECASE,
)


def as_text(cell: Any) -> str:
    """A cell as a person would type it, so that 2, 2.0 and " 2" are the same level."""
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return unicodedata.normalize("NFC", str(cell).strip().strip("\0\ufeff\u200b"))


def level_key(text: str) -> str:
    """What the spellings of one level share: `Yes`, `yes` and `yes.` are the same answer."""
    return folded(text).removesuffix(".") or text


def is_date(text: str) -> bool:
    return len(text) < 60 and _DATE.fullmatch(text) is not None


def parse_number(text: str, decimal: str) -> tuple[float, str]:
    """The number that `text` spells with this decimal mark (NaN if none), and the unit written after it."""
    text = text if text.isascii() else text.translate(_FULL_WIDTH)
    match = _NUMBER.fullmatch(text.removeprefix("'")) if len(text) < 400 else None
    if not match or not _DIGITS[decimal].fullmatch(match["digits"]):
        return TRUTHS.get(text.lower(), math.nan), ""
    if bool(match["open"] or match["inner"] == "(") != bool(match["close"]):
        return math.nan, ""
    digits = re.sub(rf"[^\d{decimal}]", "", match["digits"]).replace(",", ".")
    power = int((match["power"] or "0").replace("−", "-")) - (2 if match["unit"] == "%" else 0)
    negative = match["sign"] not in (None, "+") or match["inner"] or match["after"] or match["close"]
    value = float(f"{'-' if negative else ''}{digits}e{power}")
    return (value if math.isfinite(value) else math.nan), match["unit"] or ""


def is_number(text: str) -> bool:
    if text.replace(".", "", 1).isdecimal():
        return True
    return any(not math.isnan(parse_number(text, decimal)[0]) for decimal in ".,")


def decimal_votes(texts: Iterable[str]) -> int:
    """How many more of the texts are numbers only with a decimal comma than only with a decimal point."""
    marked = (text for text in texts if "," in text or "." in text)
    return sum(math.isnan(parse_number(text, ".")[0]) - math.isnan(parse_number(text, ",")[0]) for text in marked)


@dataclass(frozen=True)
class Cells:
    """A column of text, held as its distinct texts so that each is interpreted once."""

    name: str
    index: pd.Index
    codes: np.ndarray
    texts: list[str]

    @classmethod
    def of(cls, name: str, column: pd.Series) -> Cells:
        try:
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
        except TypeError as error:
            raise TypeError(f"Column {quoted(name)}: each argument must be a string or a number ({error}).") from None
        return cls(name, column.index, codes, [as_text(cell) for cell in distinct.tolist()])

    def sample(self) -> list[str]:
        return self.texts[:: max(1, len(self.texts) // 500)]

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    def where(self, chosen: np.ndarray) -> str:
        """The lines or rows that hold the chosen texts."""
        return places(self.index[chosen[self.codes]].tolist(), self.index.name)


class Numbers:
    """A column of text read as numbers, with the `given` decimal mark, or else its own, or else the `usual` one."""

    def __init__(self, cells: Cells, usual: str = ".", given: str | None = None) -> None:
        self.cells = cells
        sample = cells.sample()
        votes = decimal_votes(sample)
        self.decimal = given or (usual if votes == 0 else "," if votes > 0 else ".")
        doubtful = () if votes or given else (text for text in sample if "," in text or (usual == "," and "." in text))
        self.ambiguous = next(filter(is_number, doubtful), None)
        self._units: dict[int, str] = {}
        self.distinct = np.array([self._parse(*item) for item in enumerate(cells.texts)], dtype=np.float64)
        self.distinct[np.isinf(self.distinct)] = np.nan
        self.unit = self._settle_unit()
        self.words = np.isnan(self.distinct)
        self.words[self.words] = [cells.texts[i].lower() not in NUMBER_GAPS for i in np.flatnonzero(self.words)]

    def _parse(self, place: int, text: str) -> float:
        if "_" not in text and (self.decimal == "." or "." not in text):
            try:
                return float(text.replace(self.decimal, "."))
            except ValueError:
                pass
        value, unit = parse_number(text, self.decimal)
        if math.isnan(value):  # a cell typed with the other mark, where that can mean only one thing
            value, unit = parse_number(text, "," if self.decimal == "." else ".")
        if unit:
            self._units[place] = unit.removesuffix("s") if len(unit) > 3 else unit  # 1 year, 2 years
        return value

    def _settle_unit(self) -> str:
        """The commonest unit, which may be none. A number with another unit cannot be compared, and is a stray."""
        counts = self.cells.counts()
        rows: Counter[str] = Counter()
        for place, unit in self._units.items():
            rows[unit] += counts[place]
        bare = counts[~np.isnan(self.distinct)].sum() - rows.total()
        usual = max(rows, key=rows.__getitem__) if rows and max(rows.values()) > bare else ""
        self.distinct[[place for place, unit in self._units.items() if unit != usual]] = np.nan
        return usual

    def fit_the_column(self) -> bool:
        """Whether this is a number column with strays, rather than a category such as 1, 2, 3, `4 or more`."""
        counts = self.cells.counts()
        numeric = ~np.isnan(self.distinct)
        numbers, words = counts[numeric].sum(), counts[self.words].sum()
        if numbers < words and numeric.sum() <= max(10, 2 * self.words.sum()):
            return False
        if numbers == 0:
            return all(text.lower() in GAPS for text in self.cells.texts)
        measured = numeric.sum() > 10 or (self.distinct[numeric] % 1).any()
        errors = all(self.cells.texts[i].startswith("#") for i in np.flatnonzero(self.words))  # as in #DIV/0!
        return bool(measured or errors or words <= max(2, 0.03 * numbers) or counts[self.words].max() == 1)

    def values(self) -> np.ndarray:
        return self.distinct[self.cells.codes]

    def notices(self) -> list[str]:
        name, notices = quoted(self.cells.name), []
        if self.words.any():
            words = names_listed([self.cells.texts[i] for i in np.flatnonzero(self.words)], 3)
            cells = count(int(self.cells.counts()[self.words].sum()), "cell")
            notices.append(
                f"{name}: {cells} with no number, read as missing ({words}; {self.cells.where(self.words)})."
            )
        if self.unit == "%":
            notices.append(f"{name}: percentages are read as fractions, so 50% is 0.5.")
        if self.ambiguous:
            value = parse_number(self.ambiguous, self.decimal)[0]
            notices.append(f"{name}: {quoted(self.ambiguous)} is read as {value:.15g} (decimal mark {self.decimal!r}).")
        return notices


def number_column(cells: Cells, usual: str = ".", given: str | None = None) -> Numbers | None:
    """The column as numbers, unless it is a column of text."""
    if len(cells.texts) > 1000 and sum(map(is_number, cells.sample())) < 50:
        return None
    numbers = Numbers(cells, usual, given)
    return numbers if numbers.fit_the_column() else None
