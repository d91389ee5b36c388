"""What every page shares: one layout, one figure style, and formulas typeset with no script or network."""
