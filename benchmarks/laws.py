"""How often the default search recovers a known formula from 200 rows."""

import numpy as np
import sympy

from benchmarks.measuring import print_table
from benchmarks.tables import sympy_nodes
from racegp import RaceRegressor

LAWS = (
    "3*a/b + 7",
    "a*b/c**2",
    "a**1.5",
    "0.5*a*b**2",
    "sqrt(a**2 + b**2)",
    "a*exp(-b/2)",
    "a*b*sin(c)",
    "2*log(a) - b",
    "a*b/(a + b)",
    "6.283*sqrt(a/b)",
    "a + b*c + 0.5*d*c**2",
    "a*b*c/d",
)
# Never looked at while the search was being designed.
OTHER_LAWS = (
    "a*b**2/(c + d)",
    "9.81*a*b*c",
    "a/(b*sqrt(c))",
    "a*log(1 + b)",
    "(a - b)**2/c",
    "a*exp(-c/b)",
    "sqrt(2*a/b + c)",
    "a*cos(b)**2",
    "5.67*a*(b**4 - c**4)",
    "a/(1 + 0.3*b**2)",
    "a*sin(b*c/4)",
    "(a*b + c*d)/(a + c)",
)


def recovers(law, noise, seed, **parameters):
    """Whether the fit on inputs in [1, 5] is at most twice the law's size and holds on inputs in [5, 10]."""
    expression, rng = sympy.sympify(law), np.random.default_rng(seed)
    symbols = sorted(expression.free_symbols, key=str)
    truth = sympy.lambdify(symbols, expression)
    near, far = rng.uniform(1, 5, (200, len(symbols))), rng.uniform(5, 10, (200, len(symbols)))
    y = truth(*near.T)
    model = RaceRegressor(random_state=seed, **parameters).fit(near, y + noise * y.std() * rng.normal(size=200))
    misses = model.predict(far) - truth(*far.T)
    unexplained = np.mean(misses**2) / np.var(truth(*far.T))
    return sympy_nodes(model.sympy()) <= 2 * sympy_nodes(expression) and unexplained < (0.01 if noise else 1e-6)


def main(seeds=3):
    rows = []
    for name, laws in (("The twelve in the tests", LAWS), ("Twelve others", OTHER_LAWS)):
        found = [sum(recovers(law, noise, seed) for law in laws for seed in range(seeds)) for noise in (0, 0.01)]
        rows.append([name, *(f"{count} of {seeds * len(laws)}" for count in found)])
    print_table(["Laws", "No noise", "1% noise"], rows)


if __name__ == "__main__":
    main()
