"""One partition's share of each resample of a stratum. Together they are the exact bootstrap."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.data.reshape import distinct_rows
from bootwise.schemes.draws import BLOCK, OCTET, draw_counts
from bootwise.schemes.streams import Purpose, Stream
from bootwise.stats.sums import add_sums

_CHUNK = 1000  # resamples that share a generator. Changing it would change seeded results.
_WIDTH = 200  # resamples whose counts for one block stay in cache
_FIRST_ROW = np.zeros(1, np.int64)


@dataclass(frozen=True)
class Stratum:
    before: Ints  # how many of its units lie before each partition, and last how many in all
    stream: Stream

    @property
    def size(self) -> int:
        return int(self.before[-1])

    def quotas(self, partition: int, chunk: int) -> Ints:
        """How many draws fall in a partition, in each resample of a chunk.

        The partitions are halved again and again, and a seeded binomial divides the draws
        between the halves. So each finds its share of one multinomial without the others.
        """
        stream, before = self.stream.child(Purpose.VARIATES).child(chunk), self.before
        low, high, node, draws = 0, len(before) - 1, 1, np.full(_CHUNK, self.size)
        while high - low > 1:
            middle = (low + high) // 2
            share = (before[middle] - before[low]) / (before[high] - before[low])
            left = stream.child(node).generator().binomial(draws, share)
            if partition < middle:
                high, node, draws = middle, 2 * node, left
            else:
                low, node, draws = middle, 2 * node + 1, draws - left
        return draws

    def sums(self, partition: int, features: Floats, start: int, stop: int) -> Floats:
        """[feature, resample] over the units that are drawn from this partition."""
        stream = self.stream.child(Purpose.UNITS).child(partition)
        units = _pooled(features) or _Blocks(features, stream.child(Purpose.UNITS))
        sums = []
        for chunk in range(start // _CHUNK, (stop - 1) // _CHUNK + 1):
            generator = stream.child(Purpose.VARIATES).child(chunk).generator()
            first = chunk * _CHUNK
            # A generator fills resample after resample, so the later ones need not be drawn.
            quotas = self.quotas(partition, chunk)[: OCTET * -((first - stop) // OCTET)]
            split = generator.multinomial(quotas, units.sizes / units.sizes.sum())
            sums.append(units.sums(np.ascontiguousarray(split.T), first))
        return np.hstack(sums)[:, start % _CHUNK :][:, : stop - start]


@dataclass(frozen=True)
class _Pooled:
    """Few distinct units, whose quotas are their weights."""

    features: Floats
    sizes: Ints

    def sums(self, quotas: Ints, first: int) -> Floats:
        sums = np.zeros((len(self.features), quotas.shape[1]))
        add_sums(quotas.astype(np.float64), self.features, 0, len(quotas), sums)
        return sums


def _pooled(features: Floats) -> _Pooled | None:
    if (distinct := distinct_rows(features.shape[1], [], features)) is None:
        return None
    return _Pooled(
        np.array([distinct.per_level(row) for row in features]), np.bincount(distinct.codes)
    )


class _Blocks:
    """Each block's quotas are drawn from its units while they are in cache."""

    def __init__(self, features: Floats, stream: Stream) -> None:
        n_blocks = -(-features.shape[1] // BLOCK)
        self._bounds = np.arange(n_blocks + 1) * features.shape[1] // n_blocks
        self._features, self._stream, self.sizes = features, stream, np.diff(self._bounds)

    def sums(self, quotas: Ints, first: int) -> Floats:
        starts = range(0, quotas.shape[1], _WIDTH)
        sums = [np.zeros((len(self._features), min(_WIDTH, starts.stop - n))) for n in starts]
        for block, (low, high) in enumerate(pairwise(self._bounds.tolist())):
            key, size = self._stream.child(block).key, high - low
            features, bounds = np.array(self._features[:, low:high], order="C"), np.array([0, size])
            for start, own in zip(starts, sums, strict=True):
                octets = np.empty((size, own.shape[1] // OCTET), np.uint64)
                wanted = quotas[block, start : start + _WIDTH][None]
                draw_counts(key, (first + start) // OCTET, bounds, _FIRST_ROW, wanted, octets)
                add_sums(octets.view(np.uint8), features, 0, size, own)
        return np.hstack(sums)
