"""Linear algebra on many small problems at once. Lanes lie on the last axis."""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.compiled import kernel

_BLOCK = 2**15  # numbers in a temporary, so that a few of them stay in the cache
_KEPT_PRODUCTS = 2**22
_LANES = 32  # factorized side by side

# Until it has freed a large block, glibc hands the memory of each temporary back to the system, and
# faulting it in again takes up to half of a small job's time.
np.empty(2**21)


def blocks(n_rows: int, n_lanes: int) -> Iterator[slice]:
    height = max(16, _BLOCK // max(n_lanes, 1))
    return (slice(start, start + height) for start in range(0, n_rows, height))


@cache
def _triangle(size: int) -> tuple[Ints, Ints, Ints]:
    """The row and the column of each packed entry, and the packed position of each entry."""
    first, second = np.tril_indices(size)
    position = np.empty((size, size), np.int64)
    position[first, second] = position[second, first] = np.arange(len(first))
    return first, second, position


def unpacked(packed: Floats, size: int) -> Floats:
    return packed[_triangle(size)[2]]


def quadratic_forms(x: Floats, matrices: Floats) -> Floats:
    """(rows, lanes): x' M x for each row of x and each symmetric matrices[:, :, lane]."""
    size = x.shape[1]
    if matrices.shape[-1] < size:
        return np.einsum("bij,ij->ib", x @ np.moveaxis(matrices, -1, 0), x)
    return (x[:, :, None] * x[:, None, :]).reshape(len(x), -1) @ matrices.reshape(size**2, -1)


class Rows:
    """A design matrix, and its weighted cross products for many weights at once."""

    def __init__(self, x: Floats) -> None:
        self.x = np.ascontiguousarray(x)
        self.n, self.p = x.shape

    def _products(self, rows: slice) -> Floats:
        first, second, _ = _triangle(self.p)
        columns = np.ascontiguousarray(self.x[rows].T)
        return columns[first] * columns[second]

    @cached_property
    def _all_products(self) -> Floats:
        return self._products(slice(None))

    def gram(self, rows: slice, weights: Floats) -> Floats:
        """The lower triangle of X' diag(w) X over some rows, packed, for each lane of weights."""
        if 4 * weights.shape[1] < self.p:
            first, second, _ = _triangle(self.p)
            x = self.x[rows]
            return np.array([((x.T * own) @ x)[first, second] for own in weights.T]).T
        if self.n * self.p**2 <= 2 * _KEPT_PRODUCTS:
            return self._all_products[:, rows] @ weights
        return self._products(rows) @ weights

    def cross_products(self, weights: Array) -> Floats:
        """`gram` over all the rows."""
        parts = (
            self.gram(rows, weights[rows].astype(np.float64)) for rows in blocks(*weights.shape)
        )
        return sum(parts, np.zeros(()))


@kernel
def _solve(matrices: Floats, sides: Floats, tolerance: float, pivots: Floats) -> None:
    """Overwrite `sides` by way of L D L'. A pivot that is too small becomes NaN, which spreads."""
    size, n_sides, n_lanes = sides.shape
    a = np.zeros((size, size, _LANES))
    x = np.zeros((size, _LANES))
    scaled = np.zeros((size, _LANES))  # the current row of L D
    total, least = np.zeros(_LANES), np.zeros(_LANES)
    for first in range(0, n_lanes, _LANES):
        count = min(_LANES, n_lanes - first)
        least[:] = 0.0
        for i in range(size):
            for j in range(i + 1):
                source = matrices[i, j, first:]
                for b in range(count):
                    a[i, j, b] = source[b]
            for b in range(count):
                least[b] = max(least[b], tolerance * a[i, i, b])
        for i in range(size):
            for j in range(i + 1):
                for b in range(_LANES):
                    total[b] = a[i, j, b]
                for k in range(j):
                    for b in range(_LANES):
                        total[b] -= scaled[k, b] * a[j, k, b]
                if j < i:
                    for b in range(_LANES):
                        scaled[j, b], a[i, j, b] = total[b], total[b] * a[j, j, b]
            for b in range(count):
                pivot = total[b] if total[b] > least[b] else np.nan
                pivots[i, first + b], a[i, i, b] = pivot, 1 / pivot
        for side in range(n_sides):
            for i in range(size):
                for b in range(count):
                    total[b] = sides[i, side, first + b]
                for k in range(i):
                    for b in range(_LANES):
                        total[b] -= a[i, k, b] * x[k, b]
                for b in range(_LANES):
                    x[i, b] = total[b]
            for i in range(size - 1, -1, -1):
                for b in range(_LANES):
                    total[b] = x[i, b] * a[i, i, b]
                for k in range(i + 1, size):
                    for b in range(_LANES):
                        total[b] -= a[k, i, b] * x[k, b]
                for b in range(count):
                    x[i, b] = sides[i, side, first + b] = total[b]


def solve(matrices: Floats, sides: Floats, tolerance: float = 1e-14) -> tuple[Floats, Floats]:
    """Solutions (size, sides, lanes) and pivots (size, lanes); NaN unless positive definite."""
    size, _, n_lanes = matrices.shape
    solutions = np.empty((size, sides.shape[1], n_lanes))
    solutions[...] = sides
    pivots = np.empty((size, n_lanes))
    _solve(np.ascontiguousarray(matrices), solutions, tolerance, pivots)
    return solutions, pivots


def inverse(matrices: Floats) -> tuple[Floats, Floats]:
    return solve(matrices, np.eye(len(matrices))[:, :, None])


def pivots_of(matrices: Floats, tolerance: float = 1e-14) -> Floats:
    return solve(matrices, np.empty((len(matrices), 0, 1)), tolerance)[1]


def uphill(hessians: Floats, gradients: Floats) -> Floats:
    """Newton's step, which still climbs where a Hessian is singular or not definite."""
    steps = solve(hessians, gradients[:, None], 1e-7)[0][:, 0]
    awkward = np.flatnonzero(np.isnan(steps[0]))
    if len(awkward):
        values, vectors = np.linalg.eigh(np.moveaxis(hessians[:, :, awkward], -1, 0))
        values = np.abs(values)
        values[values <= 1e-13 * values.max(axis=1, keepdims=True)] = np.inf
        along = np.einsum("bij,ib->bj", vectors, gradients[:, awkward]) / values
        steps[:, awkward] = np.einsum("bij,bj->ib", vectors, along)
    return steps
