"""Tables as LaTeX that needs only the booktabs and longtable packages."""

import pandas as pd

from racegp.pages.page import number

_LONGEST_FLOAT = 45  # rows; a longer table runs over pages
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
    | {"–": "--", "−": "$-$", "²": "$^2$", "µ": r"$\mu$", "±": r"$\pm$", "χ": r"$\chi$", "∞": r"$\infty$"}
)


def cells(frame: pd.DataFrame) -> list[list[str]]:
    """The frame's rows as people read them."""
    return [[value if isinstance(value, str) else number(value, 4) for value in row] for row in frame.to_numpy(object)]


def figure_columns(frame: pd.DataFrame) -> list[bool]:
    """Which columns hold figures, and so are aligned on the right: all but the leading names."""
    names = ("problem", "method", "against", "measure", "unit", "verdict")
    return [str(column).lower() not in names for column in frame.columns]


def latex_table(frame: pd.DataFrame, caption: str, label: str) -> str:
    def line(row: list[str]) -> str:
        return " & ".join(str(value).translate(_ESCAPES) for value in row) + r" \\"

    columns = "".join("r" if is_figure else "l" for is_figure in figure_columns(frame))
    heading = rf"\caption{{{caption.translate(_ESCAPES)}}}\label{{tab:{label}}}"
    head, body = [r"\toprule", line(list(frame.columns)), r"\midrule"], [*map(line, cells(frame)), r"\bottomrule"]
    if len(frame) > _LONGEST_FLOAT:
        lines = [rf"\begin{{longtable}}{{{columns}}}", heading + r" \\", *head, r"\endfirsthead", *head, r"\endhead"]
        lines += [*body, r"\end{longtable}"]
    else:
        lines = [r"\begin{table}", r"\centering\small", heading, rf"\begin{{tabular}}{{{columns}}}", *head, *body]
        lines += [r"\end{tabular}", r"\end{table}"]
    return "\n".join([r"% \usepackage{booktabs, longtable}", *lines, ""])
