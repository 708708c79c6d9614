"""A batch of resamples, in the forms that statistics read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.schemes.draws import tally
from bootwise.schemes.simulated import Simulated


@dataclass(frozen=True)
class Weights:
    """weights[unit, resample], on the count scale, and what each resample's add up to.

    Resamples lie on the last axis, so that a kernel visits each unit once and works on all
    resamples side by side.
    """

    weights: Array
    total: float | Floats

    def __len__(self) -> int:
        return int(self.weights.shape[1])

    def units_of(self, lane: int) -> Ints:
        return np.repeat(np.arange(len(self.weights)), self.weights[:, lane].astype(np.int64))


@dataclass(frozen=True)
class Indices:
    """indices[resample, i]: the unit that takes unit i's place, or -1 if none does."""

    indices: Ints
    total: float | Floats

    def __len__(self) -> int:
        return len(self.indices)

    def units_of(self, lane: int) -> Ints:
        units: Ints = self.indices[lane]
        return units

    @cached_property
    def weights(self) -> Array:
        counts = np.zeros(self.indices.shape[::-1], np.uint8)
        tally(self.indices, counts)
        return counts


Resamples = Weights | Indices


class Sampler(Protocol):
    @property
    def width(self) -> int:
        """The best number of resamples to draw at once. No result depends on it."""

    def draw(self, start: int, stop: int) -> Resamples | Simulated: ...


def best_width(n_units: int) -> int:
    """Fit a batch of counts in the cache, but keep vector registers busy while memory allows."""
    if n_units <= 2**13:
        return 64 * (2**13 // n_units | 1)  # odd, so that rows do not compete for cache sets
    return min(64, 1 << max(3, (160_000_000 // n_units).bit_length() - 1))


def rows_width(n_rows: int) -> int:
    """Fit a batch of indices or simulated rows, at eight bytes each, in the cache."""
    return max(1, 2**16 // n_rows)
