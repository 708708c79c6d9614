"""How far a series remembers its past, and the block length that follows."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bootwise.arrays import Floats, binary_scale
from bootwise.data.dataset import DataOptions, Use, prepare

_FIRST_LAGS = 32  # most series need no more, and a few products cost less than a Fourier transform


class BlockLengths(NamedTuple):
    stationary: float
    circular: float


@dataclass(frozen=True)
class Persistence:
    """Politis and White's (2004) summary of a series, as corrected by Patton et al. (2009)."""

    n: int
    reach: float  # sum |k| gamma_k / sum gamma_k: blocks of l miss reach / l of the variance
    fades: bool  # the autocorrelations died out within the lags examined

    @classmethod
    def of(cls, series: Floats) -> "Persistence":
        n = len(series)
        x = series / binary_scale(float(np.abs(series).max()))
        x -= x.mean()
        if not np.ptp(x):
            return cls(n, 0.0, True)
        run = max(5, int(math.log10(n)))
        most = math.ceil(math.sqrt(n)) + run
        gamma = _autocovariances(x, min(most, _FIRST_LAGS))
        quiet = _first_quiet_lag(gamma, run, n)
        if most > _FIRST_LAGS and (quiet is None or 2 * quiet > _FIRST_LAGS):
            gamma = _autocovariances(x, most)
            quiet = _first_quiet_lag(gamma, run, n)
        window = most if quiet is None else min(2 * quiet, most)
        lags = np.arange(1, window + 1)
        tapered = np.minimum(1, 2 * (1 - lags / window)) * gamma[1 : window + 1]
        moment, total = 2 * float(lags @ tapered), float(gamma[0] + 2 * tapered.sum())
        return cls(n, abs(moment / total) if total else math.inf, quiet is not None)

    @property
    def lengths(self) -> BlockLengths:
        """Those that estimate the variance of the mean with the least squared error."""
        longest = math.ceil(min(3 * math.sqrt(self.n), self.n / 3))
        stationary = math.cbrt(self.reach**2 * self.n)
        lengths = (stationary, math.cbrt(1.5) * stationary)
        return BlockLengths(*(float(min(max(each, 1), longest)) for each in lengths))


def _autocovariances(x: Floats, most: int) -> Floats:
    """n times those at lags 0 to `most`."""
    if most <= _FIRST_LAGS:
        return np.array([x[lag:] @ x[: max(len(x) - lag, 0)] for lag in range(most + 1)])
    size = 1 << (len(x) + most).bit_length()
    return np.fft.irfft(np.abs(np.fft.rfft(x, size)) ** 2, size)[: most + 1]


def _first_quiet_lag(gamma: Floats, run: int, n: int) -> int | None:
    """The first lag that starts a run of autocorrelations too small to tell from 0."""
    is_small = np.abs(gamma[1:-1]) < 2 * math.sqrt(math.log10(n) / n) * gamma[0]
    starts = np.flatnonzero(np.convolve(is_small, np.ones(run), "valid") == run)
    return 1 + int(starts[0]) if len(starts) else None


def block_lengths(series: Any) -> BlockLengths:
    """The lengths that `Stationary` and `Blocks` choose for the mean of a series, before rounding.

    >>> import bootwise as bw
    >>> lengths = bw.schemes.block_lengths(bw.datasets.lutenhorm().level)
    >>> round(lengths.stationary, 2), round(lengths.circular, 2)
    (2.61, 2.99)
    """
    first, *others = prepare(series, DataOptions(), [Use(None, True, False)], as_rows=True).parts
    table = first.samples[0].table
    if others or len(table.names) > 1:
        raise ValueError("block_lengths takes one series. Call it on each column.")
    values = table.numbers(table.names[0])
    if not np.isfinite(values).all():
        raise ValueError("The series has an infinite value. Correct or remove it.")
    return Persistence.of(values).lengths
