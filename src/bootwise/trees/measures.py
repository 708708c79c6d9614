"""What a tree is built from, as a function of one weight for each unit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats, Ints, joined_ranges

BATCH_BYTES = 2**27  # of a batch's sums
_MOST_LANES = 256


class Measure(ABC):
    """Usually distances. Their order is SciPy's condensed one: (0, 1), (0, 2), ..., (1, 2), ..."""

    name: str
    n_units: int
    width = 1  # the best number of resamples to take at once
    cost = 0  # as in `Work`: 0 for Python code, which threads cannot share
    needs_whole = False  # fractions of a unit make no sense to it
    why_undefined = "it is not a finite number"

    @abstractmethod
    def of(self, weights: Array) -> Iterator[Array]:
        """From weights[unit, resample], values[resample] for a few resamples at a time."""


def lanes_within(bytes_each: int) -> int:
    """How many resamples fit a batch: a power of two, which fills vector registers."""
    return min(_MOST_LANES, 1 << max(0, (BATCH_BYTES // bytes_each).bit_length() - 1))


class Resampled(Measure):
    """The resampled data[taxon, column] themselves."""

    needs_whole = True
    name = "sequences"

    def __init__(self, data: Array, unit_of_column: Ints) -> None:
        self._data, self._unit = data, unit_of_column
        self.n_units = int(unit_of_column.max()) + 1
        self.width = lanes_within(8 * self.n_units)

    def of(self, weights: Array) -> Iterator[Array]:
        # Whole units are repeated, so that a codon or a gene stays in one piece.
        columns, sizes = np.argsort(self._unit, kind="stable"), np.bincount(self._unit)
        starts = sizes.cumsum() - sizes
        for counts in weights.T:
            drawn = np.repeat(np.arange(self.n_units), counts.astype(np.int64))
            yield self._data[:, columns[joined_ranges(starts[drawn], sizes[drawn])]][None]


class UserDistance(Resampled):
    """The user's function of the resampled data."""

    def __init__(self, function: Callable[[Array], Any], data: Array, unit_of_column: Ints) -> None:
        super().__init__(data, unit_of_column)
        self._function, self.name = function, "custom"
        self._upper = np.triu_indices(len(data), 1)

    def of(self, weights: Array) -> Iterator[Array]:
        return (self._condensed(self._function(data[0]))[None] for data in super().of(weights))

    def _condensed(self, value: Any) -> Floats:
        distances, m = np.array(value, dtype=np.float64), len(self._data)
        if distances.shape == (m, m):
            distances, mirrored = distances[self._upper], distances.T[self._upper]
            if not np.allclose(distances, mirrored, rtol=1e-6, atol=1e-12, equal_nan=True):
                raise ValueError("Your distance function must return a symmetric matrix.")
        if distances.shape != self._upper[0].shape:
            raise ValueError(
                f"Your distance function must return a {m} by {m} matrix, or its upper triangle as "
                f"scipy.spatial.distance.pdist does, not shape {distances.shape}."
            )
        if (distances < -1e-9).any():
            raise ValueError(f"Your distance function returned {np.nanmin(distances):g}, below 0.")
        return distances.clip(0)
