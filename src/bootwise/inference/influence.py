"""What the jackknife says of a component: its acceleration, and how much data it rests on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.compiled import kernel
from bootwise.schemes.jackknife import Pools


@dataclass(frozen=True)
class Influence:
    """Summaries of U = (n - 1) / n * (mean - value), over each stratum's n jackknife values."""

    acceleration: float
    standard_error: float
    stretch: float  # by how much resampling understates the error: sqrt(n / (n - 1))
    degrees_of_freedom: float
    effective_units: float  # (sum U²)² / sum U⁴: n / 3 for a normal mean, less with outliers
    n_undefined: int = 0

    @property
    def adaptive_df(self) -> float:
        """Three times the effective units is n for normal data, so only heavier tails lower it."""
        return min(self.degrees_of_freedom, 3 * self.effective_units)


@kernel
def _power_sums(values: Floats, counts: Floats, bounds: Ints, sums: Floats) -> float:
    """sums[:, pool] = n, and the sums of U², U³ and U⁴, in the unit that is returned."""
    low, high = np.inf, -np.inf
    for value in values:
        if np.isfinite(value):
            low, high = min(low, value), max(high, value)
    if not high - low > 1e-15 * max(-low, high):  # equal but for rounding
        return 0.0
    per_unit = 1 / (high - low)
    for pool in range(len(bounds) - 1):
        n = total = second = third = fourth = 0.0
        for i in range(bounds[pool], bounds[pool + 1]):
            if np.isfinite(values[i]):
                count = counts[i] if len(counts) else 1.0
                n, total = n + count, total + count * (values[i] - low) * per_unit
        mean, shrink = total / n, (n - 1) / n
        for i in range(bounds[pool], bounds[pool + 1]):
            if np.isfinite(values[i]):
                u = shrink * (mean - (values[i] - low) * per_unit)
                square = u * u * (counts[i] if len(counts) else 1.0)
                second, third, fourth = second + square, third + square * u, fourth + square * u * u
        sums[0, pool], sums[1, pool], sums[2, pool], sums[3, pool] = n, second, third, fourth
    return high - low


_ONCE_EACH = np.empty(0)


def summarise(parts: Sequence[tuple[Floats, Pools]]) -> Influence:
    """From the jackknife values in each independent part that a component depends on."""
    sums = [np.zeros((4, len(pools.units))) for _, pools in parts]
    scales = [
        _power_sums(values, _ONCE_EACH if pools.counts is None else pools.counts, pools.bounds, own)
        for (values, pools), own in zip(parts, sums, strict=True)
    ]
    scale = max(scales) or 1.0
    second = third = fourth = variance = resampled = scatter = 0.0
    fewest, undefined = math.inf, 0
    for (values, pools), own, own_scale in zip(parts, sums, scales, strict=True):
        ratio, df = own_scale / scale, pools.degrees_of_freedom
        shares = own[1] * own[0] / np.maximum(own[0] - 1, 1) * ratio**2
        u2, u3, u4 = own[1:].sum(axis=1).tolist()
        second, third, fourth = (
            second + u2 * ratio**2,
            third + u3 * ratio**3,
            fourth + u4 * ratio**4,
        )
        variance += float(shares.sum())
        resampled += float(shares @ (df / pools.units))
        scatter += float(shares @ (shares / np.maximum(df, 1)))
        fewest = min(fewest, pools.smallest_sample)
        undefined += len(values) - int(np.count_nonzero(np.isfinite(values)))
    if second == 0:
        return Influence(0.0, 0.0, math.sqrt(1 + 1 / fewest), fewest, fewest + 1, undefined)
    return Influence(
        acceleration=third / (6 * second**1.5),
        standard_error=scale * math.sqrt(variance),
        stretch=math.sqrt(variance / resampled),
        # Welch and Satterthwaite's rule for strata; among samples the smallest covers better.
        degrees_of_freedom=min(variance**2 / scatter, fewest),
        effective_units=second**2 / fourth,
        n_undefined=undefined,
    )
