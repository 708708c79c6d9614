"""Array types, and small operations on arrays that several layers need."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Array = NDArray[Any]


def binary_scale(size: float) -> float:
    """A power of two near `size`: dividing by it is exact, and keeps squares in range."""
    return math.ldexp(0.5, max(math.frexp(size)[1], -1000))


def length(vectors: Floats, axis: int = 0) -> Floats:
    """The Euclidean norm along an axis, where the squares would overflow or vanish too."""
    peak = np.abs(vectors).max(axis=axis, keepdims=True)
    scale = np.where((peak > 0) & (peak < np.inf), peak, 1.0)
    norm: Floats = np.sqrt(np.square(vectors / scale).sum(axis=axis)) * scale.squeeze(axis)
    return norm


def between(low: Floats, high: Floats, fraction: Any) -> Floats:
    """Linear interpolation that is exact at ties and keeps infinite ends."""
    with np.errstate(invalid="ignore"):
        inner = low + fraction * (high - low)
    return np.where((low == high) | (fraction == 0) | (low == -np.inf), low, inner)


def run_bounds(values: Array) -> Ints:
    """Where each run of equal values starts, and last where the final one ends."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))


def joined_ranges(starts: Ints, sizes: Ints) -> Ints:
    """sizes[k] consecutive numbers from starts[k], for each k in turn."""
    offsets = np.repeat(starts - (sizes.cumsum() - sizes), sizes)
    return offsets + np.arange(len(offsets))


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array
