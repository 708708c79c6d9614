"""The common level at which several intervals hold together."""

from collections.abc import Iterable
from dataclasses import replace
from zlib import crc32

import numpy as np
from scipy.special import ndtr

from bootwise.arrays import Floats
from bootwise.inference.interval import Tails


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


def common_tails(tails: Tails, depths: Iterable[Floats]) -> Tails:
    """The one tail probability that leaves the confidence level of whole replicates inside."""
    least: Floats | float = 1.0
    count = 0
    for count, levels in enumerate(depths, 1):  # noqa: B007
        # A replicate that is too high stands for a lower limit that is.
        sides = {"greater": [1 - levels], "less": [levels]}.get(tails.alternative)
        least = np.minimum(least, np.min(sides or [levels, 1 - levels], axis=0))
    own = (1 - tails.level) / len(tails.alpha)
    tail = float(np.quantile(least, 1 - tails.level, method="weibull"))
    if count > 1 and tail == np.min(least):  # too few replicates to tell, so Bonferroni's bound
        tail = min(tail, own / count)
    return replace(tails, common_tail=own if count == 1 else min(max(tail, 1e-15), own))
