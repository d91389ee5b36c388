"""LaTeX formulas as MathML, which browsers typeset themselves."""

import html
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_TEXT = re.compile(r"\\(?:text|textit|mathrm|mathit)\{((?:\\.|\{\}|[^{}\\])*)\}")
_ESCAPE = re.compile(r"\\text([a-z]+)\{\}|\\([\W_])(?:\{\})?")
_SPELT_OUT = {"backslash": "\\", "asciitilde": "~", "asciicircum": "^", "less": "<", "greater": ">", "bar": "|"}
_BREAK_BEFORE = ("+", "−", "=")


def typeset(latex: str) -> Markup:
    r"""A formula that wraps between its terms. Whatever stands in `\text{...}` is shown as text, never as markup."""
    names: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        # The converter reads neither escapes nor braces in text, so it sees a number in each name's place.
        names.append(_ESCAPE.sub(lambda escape: escape[2] or _SPELT_OUT.get(escape[1], escape[0]), match[1]))
        return rf"\text{{{len(names) - 1}}}"

    root = convert_to_element(_TEXT.sub(set_aside, latex))
    for element in root.iter():
        text = html.unescape(element.text or "")
        element.text = names[int(text)].replace(" ", "\N{NO-BREAK SPACE}") if _is_name(element, text) else text
    terms = (tostring(term, encoding="unicode", short_empty_elements=False) for term in _terms(root[0]))
    return Markup(f'<span class="formula">{" ".join(terms)}</span>')


def _is_name(element: Element, text: str) -> bool:
    return element.tag == "mtext" and text.isdigit()


def _terms(row: Element) -> Iterator[Element]:
    """A browser never breaks a line inside <math>, so each term gets its own."""
    term = Element("math", displaystyle="true")
    for part in row:
        if part.tag == "mo" and part.text in _BREAK_BEFORE and len(term) and term[-1].tag != "mo":
            yield term
            term = Element("math", displaystyle="true")
            part.attrib.update(form="infix", lspace="0")
        term.append(part)
    yield term
