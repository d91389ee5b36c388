"""Renders a page as one file that needs nothing else. Every value is escaped unless it is already `Markup`."""

import math
import os
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from racegp.files import replacing
from racegp.pages.typesetting import typeset


def number(value: float | None, digits: int = 3) -> str:
    """A number as a table shows it: this many significant digits, but whole numbers in full."""
    if value is None or math.isnan(value):
        return "–"
    if 10**digits <= abs(value) < 1e9:
        return f"{value:,.0f}".replace("-", "−")
    return f"{value:.{digits}g}".replace("-", "−").replace("inf", "∞")


def render_page(package: str, template: str, /, **context: Any) -> str:
    """Render a template from a package's `templates` folder. It can extend base.html, and has our two filters."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("racegp.pages")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(number=number, typeset=typeset)
    return environment.get_template(template).render(context)


def write_page(path: str | os.PathLike[str], package: str, template: str, /, **context: Any) -> None:
    page = render_page(package, template, **context)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
