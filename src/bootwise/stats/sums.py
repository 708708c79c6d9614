"""Kernels for statistics that are functions of column sums."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.compiled import kernel

Formula = Callable[[Any, Any, float], Any]

_TILE = 256  # resamples whose running sums stay in the first-level cache
_UNROLL = 8


@kernel
def add_sums(weights: Array, features: Floats, start: int, stop: int, sums: Floats) -> None:
    """Add weights[unit, b] * features[f, unit] to sums[f, b], for units start to stop.

    Each sum runs in unit order whatever the batch, which a BLAS product does not promise.
    """
    width = weights.shape[1]
    whole = stop - (stop - start) % _UNROLL
    for tile in range(0, width, _TILE):
        end = min(tile + _TILE, width)
        for unit in range(start, whole, _UNROLL):
            i = np.uint64(unit)
            for f in range(len(features)):
                for b in range(np.uint64(tile), np.uint64(end)):
                    total = sums[f, b]
                    for step in range(np.uint64(_UNROLL)):
                        total += weights[i + step, b] * features[f, i + step]
                    sums[f, b] = total
        for unit in range(whole, stop):
            for f in range(len(features)):
                value = features[f, unit]
                for b in range(np.uint64(tile), np.uint64(end)):
                    sums[f, b] += weights[unit, b] * value


@cache
def jackknife_kernel(formula: Formula, n_features: int, clustered: bool) -> Callable[..., None]:
    """The kernel for the jackknife error of a formula of up to five sums, in each resample.

    With clusters, the last feature is their number of rows.
    """
    last = n_features - 1
    f1, f2, f3, f4 = (min(f, last) for f in range(1, 5))  # the compiler drops unused sums

    def errors(
        weights: Array,
        features: Floats,
        bounds: Ints,
        draws: Ints,
        sums: Floats,
        constant: float,
        scale: float,
        out: Floats,
    ) -> None:
        width, total = weights.shape[1], draws.sum()
        shrink = (total - 1) / total
        base, first, second = np.empty_like(sums), np.empty(width), np.empty(width)
        values, variance = np.empty(width), out
        for b in range(width):
            own = (sums[0, b], sums[f1, b], sums[f2, b], sums[f3, b], sums[f4, b])
            values[b] = formula(sums[last, b] if clustered else float(total), own, constant)
            variance[b] = 0.0
        for stratum in range(len(draws)):
            start, stop, n = bounds[stratum], bounds[stratum + 1], draws[stratum]
            if n == 1:
                continue
            # Without unit i, the rest of its stratum weighs n / (n - 1): the sums are
            # base - pull * features[i].
            for f in range(n_features):
                for b in range(width):
                    base[f, b] = sums[f, b] if len(draws) == 1 else 0.0
            if len(draws) > 1:
                add_sums(weights, features, start, stop, base)
            for f in range(n_features):
                for b in range(width):
                    base[f, b] = shrink * (sums[f, b] + base[f, b] * (1 / (n - 1)))
            pull = shrink * n / (n - 1)
            for b in range(width):
                first[b] = second[b] = 0.0
            for tile in range(0, width, _TILE):
                for unit in range(start, stop):
                    x = features[:, unit]
                    x0, x1, x2, x3, x4, size = x[0], x[f1], x[f2], x[f3], x[f4], x[last]
                    for b in range(np.uint64(tile), np.uint64(min(tile + _TILE, width))):
                        rest = (
                            base[0, b] - pull * x0,
                            base[f1, b] - pull * x1,
                            base[f2, b] - pull * x2,
                            base[f3, b] - pull * x3,
                            base[f4, b] - pull * x4,
                        )
                        rows = base[last, b] - pull * size if clustered else total - 1.0
                        weight = np.float64(weights[unit, b])
                        change = formula(rows, rest, constant) - values[b]
                        change = change if weight > 0 else 0.0
                        first[b] += weight * change
                        second[b] += weight * change * change
            for b in range(width):
                variance[b] += (n - 1) / n * (second[b] - first[b] * first[b] * (1 / n))
        for b in range(width):
            variance[b] = np.sqrt(0.0 if variance[b] < 0 else variance[b]) * scale

    # numba files machine code under the function's name, and would miss an edit to the formula.
    version = zlib.crc32(formula.__code__.co_code)
    errors.__qualname__ = f"errors{formula.__name__}_{n_features}_{version:x}"
    return kernel(errors)
