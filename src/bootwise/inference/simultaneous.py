"""The common level at which several intervals hold together."""

import math
from collections.abc import Iterable
from dataclasses import replace
from zlib import crc32

import numpy as np
from scipy.special import ndtr

from bootwise.arrays import Floats
from bootwise.inference.interval import SIDES, Tails


def rank_depths(values: Floats) -> Floats:
    """Each replicate's percentile, with a failed one's at the centre.

    Ties are broken at random, so that components of few values count for as many chances to miss
    as continuous ones.
    """
    shuffled = np.random.default_rng(crc32(values.tobytes())).permutation(len(values))
    usable = len(values) - np.count_nonzero(np.isnan(values))
    levels = np.full(len(values), 0.5)
    order = shuffled[np.argsort(values[shuffled], kind="stable")][:usable]
    levels[order] = np.arange(1, usable + 1) / (usable + 1)
    return levels


def normal_depths(values: Floats, estimate: float, error: float) -> Floats:
    """The normal probability below each replicate's standardised deviation."""
    with np.errstate(all="ignore"):
        return ndtr(np.nan_to_num((values - estimate) / error))


class JointTails:
    """From each component's depths: how far out the whole replicates lie."""

    def __init__(self, alternative: str, depths: Iterable[Floats]) -> None:
        least: Floats | float = 1.0
        self._count, self._sides = 0, len(SIDES[alternative])
        for levels in depths:
            # A replicate that is too high stands for a lower limit that is.
            sides = {"greater": [1 - levels], "less": [levels]}.get(alternative)
            least = np.minimum(least, np.min(sides or [levels, 1 - levels], axis=0))
            self._count += 1
        # Many replicates share each low rank, and a limit at that rank lets all of them out.
        self._least, counts = np.unique(np.round(least, 13), return_counts=True)
        self._shares = counts.cumsum() / (counts.sum() + 1)

    def _tail(self, missed: float) -> float:
        """The one tail probability that leaves this share of whole replicates outside."""
        own = missed / self._sides
        if self._count == 1:
            return own
        tail = float(np.interp(missed, self._shares, self._least))
        if tail == self._least[0]:  # too few replicates to tell, so Bonferroni's bound
            tail = min(tail, own / self._count)
        return min(max(tail, 1e-15), own)

    def widened(self, tails: Tails) -> Tails:
        return replace(tails, common_tail=self._tail(1 - tails.level))

    def adjusted(self, pvalue: float) -> float:
        """The least error rate at which a component with this p-value is rejected."""
        low, high = pvalue, 1.0
        for _ in range(40):
            middle = math.sqrt(low * high)
            rejects = self._tail(middle) * self._sides >= pvalue
            low, high = (low, middle) if rejects else (middle, high)
        return high
