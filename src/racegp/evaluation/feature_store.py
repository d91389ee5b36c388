"""Standardised feature columns and their products, kept from one model to the next.

A child shares nearly all of its features with its parents, so most of its Gram matrix is already known.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.products import TILE_ROWS, dot_tile, four_slots
from racegp.jit import inline, kernel
from racegp.native import float_bits
from racegp.simd import Floats, Integers, aligned_zeros
from racegp.trees.nodes import MAX_NODES, Tree
from racegp.trees.randomness import scramble

TARGET_SLOT = 0
_SLOT = np.dtype(
    [("key", "u8"), ("born", "i8"), ("used", "i8"), ("mean", "f8"), ("spread", "f8"), ("peak", "f8"), ("cost", "f8")]
)
_STATE = np.dtype([("models", "i8"), ("births", "i8"), ("cursor", "i8"), ("ring", "i8")])
_INDEX_SIZE = 2**14
_KEPT_BYTES, _MOST_BYTES = 2**26, 2**32


class FeatureStore(NamedTuple):
    columns: Floats
    slots: NDArray[Any]
    # A product lies in the row of the younger column, so that clearing one row forgets all about a reused slot.
    products: Floats
    places: NDArray[np.int16]  # the slot where a key was last put
    state: NDArray[Any]


def make_store(padded_rows: int) -> FeatureStore:
    count = 1 + int(np.clip(_MOST_BYTES // (8 * padded_rows), 64, MAX_NODES // 2))
    state = np.zeros(1, _STATE)
    state["ring"] = np.clip(_KEPT_BYTES // (8 * padded_rows), 32, 768)
    slots, places = np.zeros(count, _SLOT), np.zeros(_INDEX_SIZE, np.int16)
    return FeatureStore(aligned_zeros(count, padded_rows), slots, aligned_zeros(count, count), places, state)


@inline
def feature_key(feature: Tree) -> np.uint64:
    key = np.uint64(len(feature))
    for at in range(len(feature)):
        node = feature[at]
        word = scramble(float_bits(node["shift"]) + np.uint64(node["op"] + (node["column"] << 8)))
        key = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + (word ^ float_bits(node["scale"]))
    return scramble(key)


@inline
def start_model(store: FeatureStore, features: int) -> None:
    state = store.state[0]
    state["models"] += 1
    state["ring"] = max(state["ring"], min(2 * features, len(store.slots) - 1))


@inline
def find_slot(store: FeatureStore, key: np.uint64) -> tuple[int, bool]:
    """The slot for a feature, and whether it already holds that feature."""
    state, place = store.state[0], np.int64(key) & (_INDEX_SIZE - 1)
    slot = int(np.int64(store.places[place]))
    if slot != TARGET_SLOT and store.slots[slot]["key"] == key:
        return slot, True
    # The first of the next few slots that has lain idle, or failing that any which this model is not using.
    idle = state["ring"] // 4
    while True:
        slot = state["cursor"] = state["cursor"] % state["ring"] + 1
        if store.slots[slot]["born"] == 0 or store.slots[slot]["used"] < state["models"] - idle:
            break
        idle -= (idle + 7) // 8
    state["births"] += 1
    store.slots[slot]["key"], store.slots[slot]["born"], store.places[place] = key, state["births"], slot
    for other in range(state["ring"] + 1):
        store.products[slot, other] = math.nan
    return slot, False


@inline
def _place(store: FeatureStore, one: int, other: int) -> tuple[int, int]:
    return (one, other) if store.slots[one]["born"] > store.slots[other]["born"] else (other, one)


@inline
def _add_tile(store: FeatureStore, slots: Integers, top: int, left: int, start: int, gram: Floats) -> None:
    one, other = store.columns[slots[top]], store.columns[slots[min(top + 1, len(slots) - 1)]]
    tile = dot_tile(one, other, store.columns, four_slots(slots, left), start)
    for cell in range(8):
        row, column = top + cell // 4, left + cell % 4
        gram[row, column] = gram[row, column] + tile[cell] if start else tile[cell]


@kernel
def compute_gram(store: FeatureStore, slots: Integers, gram: Floats) -> None:
    """Write the products of these slots' columns on and above the diagonal of `gram`."""
    for start in range(0, store.columns.shape[1], TILE_ROWS):
        for left in range(0, len(slots), 4):
            for top in range(0, min(left + 4, len(slots)), 2):
                _add_tile(store, slots, top, left, start, gram)


@kernel
def recall_gram(store: FeatureStore, slots: Integers, gram: Floats) -> None:
    """The same, computing and keeping only the products that are not yet known."""
    for left in range(0, len(slots), 4):
        for top in range(0, min(left + 4, len(slots)), 2):
            rows, columns, known = range(top, min(top + 2, len(slots))), range(left, min(left + 4, len(slots))), 0.0
            for row in rows:
                for column in columns:
                    gram[row, column] = store.products[_place(store, slots[row], slots[column])]
                    known += gram[row, column]
            if math.isnan(known):
                for start in range(0, store.columns.shape[1], TILE_ROWS):
                    _add_tile(store, slots, top, left, start, gram)
                for row in rows:
                    for column in columns:
                        store.products[_place(store, slots[row], slots[column])] = gram[row, column]
