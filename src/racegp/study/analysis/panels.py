"""Figures with a panel for each problem."""

import math
from collections.abc import Callable, Iterator, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from racegp.study.analysis.study import Plot

_PER_SHEET, _PER_LINE = 20, 4


def sheets(name: str, problems: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """As many problems at a time as one figure has room for, and that figure's name."""
    for first in range(0, len(problems), _PER_SHEET):
        yield f"{name}_{first // _PER_SHEET + 1}" if first else name, problems[first : first + _PER_SHEET]


def problem_panels(
    about: tuple[str, str, str], labels: tuple[str, str], problems: Sequence[str], draw: Callable[[Axes, str], None]
) -> Iterator[Plot]:
    """`about` is a Plot's name, title and caption, `labels` are the axes', and `draw` fills one problem's panel."""
    for name, shown in sheets(about[0], problems):
        across = 5 if len(shown) in (5, 9, 10) else min(len(shown), _PER_LINE)
        down = math.ceil(len(shown) / across)
        figure = Figure(figsize=(min(11, 3 + 2.3 * across), 1 + 2.3 * down))
        series: dict[str, Artist] = {}
        for place, problem in enumerate(shown):
            axes = figure.add_subplot(down, across, place + 1, title=problem)
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            draw(axes, problem)
            series |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        figure.supxlabel(labels[0])
        figure.supylabel(labels[1])
        if series:
            fitting = max(1, int(figure.get_figwidth() / (0.7 + 0.075 * max(map(len, series)))))
            figure.legend(handles=list(series.values()), loc="outside upper center", ncols=fitting, handlelength=3)
        yield Plot(name, about[1], about[2], figure)
