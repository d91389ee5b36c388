import numpy as np
import pytest

from racegp.evaluation.products import TILE_ROWS, tile_kernel
from racegp.simd import ROW_BLOCK

COLUMNS = np.random.default_rng(0).normal(size=(6, TILE_ROWS + 3 * ROW_BLOCK))
SLOTS = (5, 2, 3, 3)


@pytest.mark.parametrize("start", [0, TILE_ROWS])
def test_a_tile_has_numpys_products_and_the_same_bits_in_registers_of_any_width(start):
    narrow, wide = (tile_kernel(lanes)(COLUMNS[0], COLUMNS[1], COLUMNS, SLOTS, start) for lanes in (4, 8))
    part = COLUMNS[:, start : start + TILE_ROWS]
    assert narrow == wide
    np.testing.assert_allclose(wide, (part[:2] @ part[list(SLOTS)].T).ravel(), rtol=1e-11)
