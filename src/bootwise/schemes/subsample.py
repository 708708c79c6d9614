"""Resamples of m units out of n, for statistics on which the ordinary bootstrap fails."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from bootwise.arrays import Ints
from bootwise.compiled import kernel
from bootwise.data.dataset import DataOptions
from bootwise.schemes.base import Plan, Scheme, Setting, span
from bootwise.schemes.draws import derive, tally, uniform
from bootwise.schemes.resamples import Indices, Resamples, Weights, best_width, rows_width
from bootwise.schemes.streams import Purpose


@kernel
def _pick(key: np.uint64, first: int, n: int, replace: bool, picked: Ints) -> None:
    """Fill picked[resample] with units: the head of a Fisher-Yates shuffle, unless `replace`."""
    pool = np.arange(n)
    places = np.empty(picked.shape[1], np.int64)
    for b in range(len(picked)):
        own = derive(key, first + b)
        for i in range(len(places)):
            passed = 0 if replace else i
            places[i] = passed + int(uniform(own, i) * (n - passed))
            picked[b, i] = pool[places[i]]
            if not replace:
                pool[places[i]] = pool[i]
        for place in places:
            pool[place] = place


class SubsampleSampler(Plan):
    refusal = "its corrections are for resamples as large as the data, which subsamples are not"
    if_off_centre = "The statistic may depend on the number of rows. Give a larger size."

    def __init__(self, setting: Setting, size: int, scheme: "Subsample") -> None:
        self.n, self.size = len(setting.part.units), size
        self._replace, self._ordered = scheme.replace, setting.ordered
        self._key = setting.stream.child(Purpose.UNITS).key
        self.width = rows_width(self.n) if setting.ordered else best_width(self.n)
        # Without replacement, a subsample shares part of the estimate's own error.
        self.shrink = (size / (self.n if scheme.replace else self.n - size)) ** scheme.rate

    def draw(self, start: int, stop: int) -> Resamples:
        picked = np.empty((stop - start, self.size), np.int64)
        _pick(self._key, start, self.n, self._replace, picked)
        if self._ordered:
            unfilled = (0, 0), (0, self.n - self.size)
            return Indices(np.pad(picked, unfilled, constant_values=-1), self.size)
        counts = np.zeros((self.n, len(picked)), np.uint8)
        tally(picked, counts)
        return Weights(counts, self.size)


class Subsample(Scheme):
    """Draw m of the n rows or clusters, which holds even for a maximum or at a boundary.

    Each replicate's distance from the estimate is scaled to that of a sample of n, so errors and
    intervals are those of the estimate. A sum or count is scaled up to n. Any other function that
    changes with the number of rows, such as a standard error, is refused.

    Parameters
    ----------
    size : int or float, optional
        m, or below 1 its share of n. By default n to the power 2/3, but at most half of n.
    replace : bool
        False is subsampling (Politis and Romano 1994); True is the m out of n bootstrap.
    rate : float
        The estimate's error falls as n to the power minus this. It is 1 for the maximum of a law
        whose density ends abruptly.

    Examples
    --------
    >>> import numpy as np, bootwise as bw
    >>> x = np.random.default_rng(0).uniform(0, 10, size=500)
    >>> result = bw.bootstrap(x, "max", scheme=bw.schemes.Subsample(rate=1), rng=1)
    >>> low, high = result.confidence_interval()
    >>> result.resampled, low < 10 < high
    ('63 rows out of 500', True)
    """

    as_rows = True

    def __init__(self, size: float | None = None, *, replace: bool = False, rate: float = 0.5):
        if size is not None and not (_is_positive(size) and (size < 1 or _is_count(size))):
            raise ValueError(
                f"size must be a whole number of at least 2, or a share below 1, not {size!r}."
            )
        if not _is_positive(rate):
            raise ValueError(f"rate must be a positive power of n, such as 0.5, not {rate!r}.")
        self.size, self.replace, self.rate = size, bool(replace), float(rate)

    def check(self, options: DataOptions) -> None:
        if options.strata is not None:
            raise ValueError(
                "A subsample cannot keep each stratum's share, so strata does not apply. Leave it "
                "out, or use by for a result in each."
            )

    def sampler(self, setting: Setting) -> SubsampleSampler:
        units = setting.part.units
        if len(units.sizes) > 1:
            raise ValueError(
                "Subsample takes each sample alone. Bootstrap a statistic of one sample, and "
                "compare them with contrast()."
            )
        n, most = len(units), len(units) - (not self.replace)
        if self.size is None:
            size = min(round(n ** (2 / 3)), n // 2)
        else:
            size = round(self.size * n) if self.size < 1 else int(self.size)
        if not 2 <= size <= most:
            remedy = f"Give a size from 2 to {most:,}." if most >= 2 else "It needs more data."
            raise ValueError(f"A subsample cannot hold {size:,} of {n:,} units. {remedy}")
        for term in setting.terms:
            term.scale_totals()
            if term.depends_on_size(size):
                raise ValueError(
                    "The function's value changes with the number of rows, as a standard error or "
                    "a test statistic does, so a subsample would estimate something else. Write "
                    "it as a function of means or as a plain sum, or leave scheme out."
                )
        return SubsampleSampler(setting, size, self)

    def describe(self, samplers: Sequence[SubsampleSampler], unit: str) -> str:
        sizes, totals = span([own.size for own in samplers]), span([own.n for own in samplers])
        return f"{sizes} {unit}s out of {totals}" + " with replacement" * self.replace

    def __repr__(self) -> str:
        return f"Subsample({self.size}, replace={self.replace}, rate={self.rate})"


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < math.inf


def _is_count(value: float) -> bool:
    return value >= 2 and not value % 1
