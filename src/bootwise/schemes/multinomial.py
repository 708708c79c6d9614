"""The ordinary bootstrap: from each stratum, as many units as it has, with replacement."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from bootwise.arrays import Ints
from bootwise.data.parts import Units
from bootwise.schemes.draws import BLOCK, OCTET, draw_counts, draw_indices
from bootwise.schemes.resamples import Indices, Resamples, Weights, best_width, rows_width
from bootwise.schemes.streams import Purpose, Stream

_NO_QUOTAS = np.empty((0, 0), np.int64)


class CountSampler:
    """Counts. A large stratum's draws are first split over its blocks, by a multinomial.

    `draws` is how many units to take from each stratum, if not as many as it has.
    """

    def __init__(self, units: Units, stream: Stream, draws: Ints | None = None) -> None:
        self._units, self._stream = units, stream
        self._draws = units.draws if draws is None else draws
        self._key = stream.child(Purpose.UNITS).key
        self.width = best_width(len(units))
        self._bounds = units.bounds
        self._large: list[Ints] = []
        self._has_quota = (units.sizes > BLOCK) | (self._draws != units.sizes)
        self._quota_row = np.full(len(units.sizes), -1)
        if self._has_quota.any():
            self._cut_into_blocks()

    def _cut_into_blocks(self) -> None:
        bounds, sizes = self._units.bounds, self._units.sizes
        for stratum in np.flatnonzero(self._has_quota):
            blocks = -(-sizes[stratum] // BLOCK)
            self._large.append(bounds[stratum] + np.arange(blocks + 1) * sizes[stratum] // blocks)
        self._bounds = np.unique(np.concatenate([bounds, *self._large]))
        is_split = self._has_quota[np.searchsorted(bounds, self._bounds[:-1], "right") - 1]
        self._quota_row = np.where(is_split, np.cumsum(is_split) - 1, -1)

    def _quotas(self, generator: np.random.Generator) -> Ints:
        strata = zip(self._draws[self._has_quota], map(np.diff, self._large), strict=True)
        splits = [generator.multinomial(draws, n / n.sum(), self.width) for draws, n in strata]
        return np.hstack(splits).T

    def draw(self, start: int, stop: int) -> Weights:
        first, end = start // OCTET, -(-stop // OCTET)
        quotas = _NO_QUOTAS
        if self._large:
            stream = self._stream.child(Purpose.VARIATES)
            quotas = stream.variates(OCTET * first, OCTET * end, self.width, self._quotas)
        octets = np.empty((len(self._units), end - first), np.uint64)
        draw_counts(self._key, first, self._bounds, self._quota_row, quotas, octets)
        counts = octets.view(np.uint8)[:, start % OCTET : stop - OCTET * first]
        return Weights(np.ascontiguousarray(counts), int(self._draws.sum()))


class FrequencySampler:
    """Counts of units that each stand for many rows: one multinomial over the units."""

    def __init__(self, units: Units, stream: Stream) -> None:
        self._units, self._stream = units, stream.child(Purpose.VARIATES)
        self.width = min(2000, max(2**16 // len(units), min(32, 2**23 // len(units)), 1))

    def _counts(self, generator: np.random.Generator) -> Ints:
        units = self._units
        assert units.frequencies is not None
        counts = [
            generator.multinomial(draws, units.frequencies[start:stop] / draws, self.width)
            for (start, stop), draws in zip(pairwise(units.bounds), units.draws, strict=True)
        ]
        return np.hstack(counts).T

    def draw(self, start: int, stop: int) -> Weights:
        counts = self._stream.variates(start, stop, self.width, self._counts)
        return Weights(counts.astype(np.float64), self._units.total)


@dataclass(frozen=True)
class IndexSampler:
    """Units in the order drawn, for functions to which order may matter."""

    units: Units
    stream: Stream
    among: Ints | None = None  # draw from this resample's units instead of the data's

    @property
    def width(self) -> int:
        return rows_width(len(self.units))

    def draw(self, start: int, stop: int) -> Indices:
        indices = np.empty((stop - start, len(self.units)), np.int64)
        draw_indices(self.stream.child(Purpose.UNITS).key, start, self.units.bounds, indices)
        return Indices(indices if self.among is None else self.among[indices], self.units.total)


Multinomial = CountSampler | FrequencySampler | IndexSampler


def multinomial(units: Units, stream: Stream, *, ordered: bool) -> Multinomial:
    if ordered:
        return IndexSampler(units, stream)
    return (CountSampler if units.frequencies is None else FrequencySampler)(units, stream)


def nested(units: Units, stream: Stream, outer: Resamples, lane: int) -> Multinomial:
    """The bootstrap of one resample."""
    if units.frequencies is None:
        return IndexSampler(units, stream, outer.units_of(lane))
    return FrequencySampler(replace(units, frequencies=outer.weights[:, lane]), stream)
