"""The page of `racegp fit --report`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from racegp.cli.report_figures import effects
from racegp.data.encoding import encode
from racegp.model.storage import load_formula


def test_effects_follow_the_formula(fit, plant):
    fit(plant)
    formula = load_formula("model.json")
    a, b, site = effects(formula, encode(formula.inputs, plant)[0])
    assert np.diff(a.band[1]) / np.diff(a.grid) == pytest.approx(3)
    assert b.observed.tolist() == sorted(set(plant["b"]))
    assert np.diff(site.band[1]) == pytest.approx(5)


def test_the_page_is_offline_fits_a_phone_and_keeps_names_as_text(fit, plant):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    fit(plant.rename(columns={"a": "<b>x</b>", "b": "$\\frac{$ =1+1"}), "--report", "page.html")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(viewport={"width": 375, "height": 700})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := Path("page.html").resolve().as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert "<b>x</b>" in page.locator(".formula").text_content()
        assert "x" not in page.locator("b").all_text_contents()
