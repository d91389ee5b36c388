"""Steady-state MLRGP: `std`, `bc`, `tc`, `ar2` and `apgp` are one loop with different settings."""
