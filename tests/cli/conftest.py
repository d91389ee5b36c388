import json
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from racegp.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def racegp(tmp_path, monkeypatch, capsysbinary):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["racegp", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *(stream.decode() for stream in capsysbinary.readouterr()))

    return run


@pytest.fixture
def fit(racegp):
    """Fit `y` in table.csv, save model.json, and return the JSON result."""

    def run(frame, *options):
        pd.DataFrame(frame).to_csv("table.csv", index=False)
        done = racegp("fit", "table.csv", "--target", "y", "--out", "model.json", "--json", *options)
        assert done.status == 0, done.err
        return json.loads(done.out)

    return run


@pytest.fixture
def plant():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 5, (2, 120)).round(3)
    site = rng.choice(["dock", "dock", "yard"], 120)
    return pd.DataFrame({"a": a, "b": b, "site": site, "y": 3 * a + 2 * b + 5 * (site == "yard")})
