import math
from xml.etree.ElementTree import fromstring

import pytest
from matplotlib.figure import Figure

from racegp.pages.figures import figure_style, image, render
from racegp.pages.page import number
from racegp.pages.typesetting import typeset


def test_a_formula_breaks_between_terms_and_not_inside_them():
    formula = fromstring(typeset(r"y = -2 + \sin\left(a + b\right) - \frac{a - 1}{b}"))
    assert ["".join(term.itertext()) for term in formula] == ["y", "=−2", "+sin(a+b)", "−a−1b"]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"<b>x</b>", "<b>x</b>"),
        (r"flow\_rate\{\}\&amp;", "flow_rate{}&amp;"),
        (r"a\textbackslash{}b\textasciicircum{}\$", "a\\b^$"),
        ("7", "7"),
    ],
)
def test_names_stay_text(written, shown):
    formula = fromstring(typeset(rf"2 \cdot \text{{{written}}}"))
    assert [name.text for name in formula.iter("mtext")] == [shown]
    assert not list(formula.iter("b"))


def test_numbers():
    shown = [number(value) for value in (0.012345, -2.5, 15000, 1e30, math.nan, None)]
    assert shown == ["0.0123", "−2.5", "15,000", "1e+30", "–", "–"]


def test_a_figure_takes_any_label_and_renders_the_same_twice():
    with figure_style():
        figure = Figure()
        figure.subplots().set_xlabel(r"$\nonsense{$ 温度")
        assert render(figure, "pdf").startswith(b"%PDF")
        figure.set_layout_engine("none")
        assert render(figure, "pdf") == render(figure, "pdf")
        assert 'alt="&#34;&gt;"' in image(render(figure), '">')
