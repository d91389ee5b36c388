"""One figure style, safe for colour-blind readers: the Okabe-Ito palette, with a marker and a dash for each colour."""

import base64
import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from cycler import cycler
from markupsafe import Markup
from matplotlib.figure import Figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C8C8C")
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK, GREY = COLOURS
_MARKERS = "osD^vPX*h"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_DOTS_PER_INCH, _SCREEN_DOTS_PER_INCH = 150, 110
_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#E8E8E8",
    "font.size": 9,
    "figure.figsize": (6.4, 3.8),
    "figure.constrained_layout.use": True,
    "figure.labelsize": "medium",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a $ in a user's column name stays a $
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Make and render figures inside this. Use `matplotlib.figure.Figure`: pyplot is slower and keeps them alive."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def series_style(index: int, **changes: Any) -> dict[str, Any]:
    """The colour, marker and dash of a figure's `index`-th series, with any other properties of a line."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index % len(_DASHES)],
    } | changes


def render(figure: Figure, kind: str = "png") -> bytes:
    """The figure as a `png` or `pdf` file, the same for the same data."""
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=_DOTS_PER_INCH, metadata={"CreationDate": None} if kind == "pdf" else None)
    return file.getvalue()


def image(png: bytes, description: str) -> Markup:
    """An <img> that holds a picture from `render`."""
    width = struct.unpack_from(">I", png, 16)[0] * _SCREEN_DOTS_PER_INCH // _DOTS_PER_INCH
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return Markup('<img src="{}" alt="{}" width="{}">').format(source, description, width)
