"""Kernels that draw units with replacement from a counter-based stream.

Word i of resample b in the block that starts at unit k is a hash of (key, k, b, i), so any
resample can be drawn alone, on any thread, with the same result.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bootwise.arrays import Array, Ints
from bootwise.compiled import inlined, kernel

BLOCK = 4096  # the most units whose counts are drawn together, so that they stay in cache
_PER_WORD = 4  # indices from one 64-bit word: they use at most 48 bits, so few are rejected
_TILE = 64  # resamples drawn side by side, which lets the hash run on vector registers

u64 = np.uint64


@inlined
def _hash(key: u64, counter: int) -> u64:
    """Output number `counter` of SplitMix64 (Steele, Lea and Flood 2014) seeded with `key`."""
    z = key + u64(counter + 1) * u64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> u64(27))) * u64(0x94D049BB133111EB)
    return z ^ (z >> u64(31))


@kernel
def derive(key: u64, counter: int) -> u64:
    return _hash(key, counter)


@intrinsic  # type: ignore[untyped-decorator]
def _next_index(_context: Any, word: Any, size: Any) -> Any:
    """The halves of the 128-bit product: an index below `size`, and the word for the next."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, narrow = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        halves = (builder.lshr(product, wide(64)), product)
        values = [builder.trunc(half, narrow) for half in halves]
        return context.make_tuple(builder, signature.return_type, values)

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), generate


@inlined
def _fair(word: u64, outcomes: u64, surplus: u64) -> u64:
    """Lemire's rejection step: leave out the 2**64 mod outcomes words that would add bias."""
    while word * outcomes < surplus:
        word = _hash(word, 0)
    return word


@kernel
def draw_counts(
    key: u64, first: int, bounds: Ints, quota_row: Ints, quotas: Ints, counts: Array
) -> None:
    """Fill counts[unit, resample] for the resamples from number `first` on.

    Block k draws quotas[quota_row[k], resample] of its units, or as many as it has where
    quota_row[k] is negative. A count is nearly Poisson(1), so it never overflows a byte.
    """
    width = counts.shape[1]
    keys, words = np.empty(_TILE, u64), np.empty(_TILE, u64)
    wanted = np.empty(_TILE, np.int64)
    for block in range(len(bounds) - 1):
        size, row = u64(bounds[block + 1] - bounds[block]), quota_row[block]
        outcomes = size * size * size * size
        surplus = (u64(0) - outcomes) % outcomes
        block_key = _hash(key, bounds[block])
        cells = counts[bounds[block] : bounds[block + 1]].reshape(-1)
        for cell in range(len(cells)):
            cells[cell] = 0
        for tile in range(0, width, _TILE):
            lanes, shared, columns = min(_TILE, width - tile), 2 * BLOCK, cells[tile:]
            for lane in range(lanes):
                keys[lane] = _hash(block_key, first + tile + lane)
                wanted[lane] = np.int64(size) if row < 0 else quotas[row, tile + lane]
                shared = min(shared, wanted[lane] // _PER_WORD)
            for i in range(shared):  # the words that every resample uses in full
                for b in range(u64(lanes)):
                    words[b] = _hash(keys[b], i)
                for b in range(u64(lanes)):
                    word = _fair(words[b], outcomes, surplus)
                    for _ in range(_PER_WORD):
                        unit, word = _next_index(word, size)
                        columns[unit * u64(width) + b] += 1
            for b in range(u64(lanes)):
                for drawn in range(shared * _PER_WORD, wanted[b], _PER_WORD):
                    word = _fair(_hash(keys[b], drawn // _PER_WORD), outcomes, surplus)
                    for _ in range(min(_PER_WORD, wanted[b] - drawn)):
                        unit, word = _next_index(word, size)
                        columns[unit * u64(width) + b] += 1


@kernel
def draw_indices(key: u64, first: int, bounds: Ints, indices: Ints) -> None:
    """Fill indices[resample, i] with a unit of i's stratum, in the order drawn.

    Strata of up to BLOCK units get the same draws as from `draw_counts`.
    """
    for stratum in range(len(bounds) - 1):
        start, size = bounds[stratum], u64(bounds[stratum + 1] - bounds[stratum])
        per_word = _PER_WORD if size <= BLOCK else 2 if size <= 2**28 else 1
        outcomes = size ** u64(per_word)
        surplus = (u64(0) - outcomes) % outcomes
        for lane in range(len(indices)):
            lane_key = _hash(_hash(key, start), first + lane)
            slots = indices[lane, start : bounds[stratum + 1]]
            word, words, left = u64(0), 0, 0
            for slot in range(len(slots)):
                if left == 0:
                    word = _fair(_hash(lane_key, words), outcomes, surplus)
                    words, left = words + 1, per_word
                unit, word = _next_index(word, size)
                slots[slot], left = start + np.int64(unit), left - 1


@kernel
def tally(indices: Ints, counts: Array) -> None:
    """Add each resample's indices to counts[unit, resample], passing over negative ones."""
    for lane in range(len(indices)):
        for unit in indices[lane]:
            if unit >= 0:
                counts[unit, lane] += 1
