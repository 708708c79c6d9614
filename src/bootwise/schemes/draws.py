"""Kernels that draw units with replacement from a counter-based stream.

Each word of resample b is a hash of the key, b, the first unit of its block and a counter, so
any resample can be drawn alone, on any thread, with the same result.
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
OCTET = 8  # resamples drawn side by side: a unit's counts in them fill one 64-bit word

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


@inlined
def uniform(key: u64, counter: int) -> float:
    """Strictly between 0 and 1, in 2**52 steps."""
    return (np.int64(_hash(key, counter) >> u64(12)) + 0.5) * 2.0**-52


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


@inlined
def _count(word: u64, size: u64, draws: Any, lane: Any, scratch: Array) -> None:
    for _ in range(draws):
        unit, word = _next_index(word, size)
        scratch[unit * u64(OCTET) + lane] += 1


@kernel
def draw_counts(
    key: u64, first: int, bounds: Ints, quota_row: Ints, quotas: Ints, octets: Array
) -> None:
    """Fill octets[unit, k] with the byte counts of the eight resamples from 8 * (first + k).

    Block j draws quotas[quota_row[j], resample] of its units, or as many as it has where
    quota_row[j] is negative. A count is nearly Poisson(1), so it never overflows a byte.
    """
    packed, words = np.zeros(min(BLOCK, len(octets)), u64), np.empty(2 * BLOCK, u64)
    scratch = packed.view(np.uint8)
    for block in range(len(bounds) - 1):
        start, row = u64(bounds[block]), quota_row[block]
        size = u64(bounds[block + 1]) - start
        outcomes = size * size * size * size
        surplus = (u64(0) - outcomes) % outcomes
        block_key = _hash(key, bounds[block])
        for k in range(octets.shape[1]):
            octet_key, least = _hash(block_key, first + k), np.int64(size)
            for lane in range(OCTET if row >= 0 else 0):
                least = min(least, quotas[row, OCTET * k + lane])
            shared = least // _PER_WORD  # the words that all eight use in full
            for i in range(shared * OCTET):  # in a loop of its own, the hash is vectorized
                words[i] = _hash(octet_key, i)
            for j in range(u64(shared)):
                for b in range(u64(OCTET)):
                    word = _fair(words[j * u64(OCTET) + b], outcomes, surplus)
                    _count(word, size, _PER_WORD, b, scratch)
            for lane in range(OCTET if row >= 0 or least % _PER_WORD else 0):
                wanted = least if row < 0 else quotas[row, OCTET * k + lane]
                for i in range(shared, (wanted + _PER_WORD - 1) // _PER_WORD):
                    word = _fair(_hash(octet_key, i * OCTET + lane), outcomes, surplus)
                    _count(word, size, min(_PER_WORD, wanted - i * _PER_WORD), u64(lane), scratch)
            for j in range(size):
                octets[start + j, k], packed[j] = packed[j], 0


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
            octet_key = _hash(_hash(key, start), (first + lane) // OCTET)
            slots = indices[lane, start : bounds[stratum + 1]]
            word, counter, left = u64(0), (first + lane) % OCTET, 0
            for slot in range(len(slots)):
                if left == 0:
                    word = _fair(_hash(octet_key, counter), outcomes, surplus)
                    counter, left = counter + OCTET, per_word
                unit, word = _next_index(word, size)
                slots[slot], left = start + np.int64(unit), left - 1


@kernel
def tally(indices: Ints, counts: Array) -> None:
    """Add each resample's indices to counts[unit, resample], passing over negative ones."""
    for lane in range(len(indices)):
        for unit in indices[lane]:
            if unit >= 0:
                counts[unit, lane] += 1


@kernel
def draw_uniforms(key: u64, first: int, uniforms: Array) -> None:
    """Fill uniforms[unit, resample] with numbers strictly between 0 and 1, in single precision."""
    keys = np.empty(uniforms.shape[1], u64)
    for b in range(len(keys)):
        keys[b] = _hash(key, first + b)
    for unit in range(len(uniforms)):
        for b in range(len(keys)):
            bits = np.int64(_hash(keys[b], unit) >> u64(12))
            uniforms[unit, b] = (bits + 0.5) * (2.0**-52 * (1 - 2.0**-24))
