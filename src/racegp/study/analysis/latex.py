"""Tables as LaTeX that needs only the booktabs, graphicx and longtable packages."""

import re

import numpy as np
import pandas as pd

from racegp.pages.page import number

_LONGEST_FLOAT = 45  # rows; a longer table runs over pages
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
    | {"–": "--", "−": "$-$", "²": "$^2$", "µ": r"$\mu$", "±": r"$\pm$", "χ": r"$\chi$", "∞": r"$\infty$"}
)


def _column_texts(column: pd.Series) -> list[str]:
    """Rounded numbers keep their trailing zeros, so that they line up. Others have four significant digits."""
    if pd.api.types.is_float_dtype(column):
        for places in range(4):
            if column.eq(column.round(places)).all() and np.abs(column).max() < 1e9:
                return [f"{value:,.{places}f}".replace("-", "−") for value in column]
    return [value if isinstance(value, str) else number(value, 4) for value in column]


def cells(frame: pd.DataFrame) -> list[list[str]]:
    """The frame's rows as people read them."""
    return [list(row) for row in zip(*(_column_texts(column) for _, column in frame.items()), strict=True)]


def figure_columns(frame: pd.DataFrame) -> list[bool]:
    """Which columns hold figures, and so are aligned on the right: all but the leading names."""
    names = ("problem", "method", "against", "measure", "unit", "verdict")
    return [str(column).lower() not in names for column in frame.columns]


def _escaped(text: str) -> str:
    if scientific := re.fullmatch(r"(−?[\d.]+)e([+−]\d+)", text):
        mantissa, exponent = (part.replace("−", "-") for part in scientific.groups())
        return rf"${mantissa} \times 10^{{{int(exponent)}}}$"
    return text.translate(_ESCAPES)


def latex_table(frame: pd.DataFrame, caption: str, label: str) -> str:
    def line(row: list[str]) -> str:
        return " & ".join(map(_escaped, row)) + r" \\"

    columns = "".join("r" if is_figure else "l" for is_figure in figure_columns(frame))
    heading = rf"\caption{{{caption.translate(_ESCAPES)}}}\label{{tab:{label}}}"
    head, body = [r"\toprule", line(list(frame.columns)), r"\midrule"], [*map(line, cells(frame)), r"\bottomrule"]
    if len(frame) > _LONGEST_FLOAT:
        lines = [r"{\scriptsize\setlength{\tabcolsep}{3pt}", rf"\begin{{longtable}}{{{columns}}}", heading + r" \\"]
        lines += [*head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}}"]
    else:
        lines = [r"\begin{table}", r"\centering\small", heading, _SHRINK_TO_FIT, rf"\begin{{tabular}}{{{columns}}}"]
        lines += [*head, *body, r"\end{tabular}}", r"\end{table}"]
    return "\n".join([r"% \usepackage{booktabs, graphicx, longtable}", *lines, ""])
