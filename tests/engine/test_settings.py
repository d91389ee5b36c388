import math
from dataclasses import asdict

import pytest

from racegp.errors import RaceError
from racegp.search.methods import resolve, settings_class


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("apg", {}, "Unknown method 'apg'. Did you mean 'apgp'"),
        (None, {}, "Unknown method None"),
        ("std", {"populaton": 5}, "'populaton'. Did you mean 'population'"),
        ("std", {"population": 1}, "population = 1 .* greater than or equal to 2"),
        ("std", {"population": 2.5}, "population = 2.5"),
        ("std", {"crossover": 1.5}, "crossover = 1.5"),
        ("std", {"max_time": math.nan}, "max_time = nan"),
        ("std", {"max_depth": 61}, "max_depth = 61"),
        ("std", {"max_nodes": 5000}, "max_nodes = 5000"),
        ("tc", {"clock": "wall"}, "clock = 'wall' .* 'cost' or 'measured'"),
        ("std", {"operators": []}, "operators"),
        ("std", {"operators": ["add", "sine"]}, "operator 'sine'. Did you mean 'sin'"),
        ("std", {"operators": ["tag"]}, "Unknown operator 'tag'"),
        ("apgp", {"concurrency": 2, "workers": 3}, "3 workers need a concurrency of at least 3"),
    ],
)
def test_a_bad_setting_is_refused_by_name(method, options, message):
    with pytest.raises(RaceError, match=message):
        resolve(method, options)


@pytest.mark.parametrize("method", ["std", "bc", "tc", "ar2", "apgp"])
def test_checked_settings_can_be_rebuilt_without_checking(method):
    settings = resolve(method, {"operators": ["add", "sin"], "concurrency": 7})
    assert (settings.operators, settings.concurrency) == (("add", "sin"), 7)
    assert settings_class(method)(**asdict(settings)) == settings
