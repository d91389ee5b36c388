"""The interpreter, least squares and the clocks."""
