"""Kernels that join blocks of consecutive rows into resamples.

Block j of resample b is a hash of the key, b and j. A `layout` is the number of rows, the number
of places where a block may start, the blocks' length, and whether that is only their mean.
"""

import math

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.compiled import inlined, kernel
from bootwise.schemes.draws import derive, uniform

Layout = tuple[int, int, float, bool]


@inlined
def _pieces(key: np.uint64, layout: Layout, starts: Ints, stops: Ints) -> int:
    """List one resample's ranges of rows, and count them. A block that wraps round gives two."""
    n, places, length, geometric = layout
    per_log = 1 / math.log1p(-1 / length) if length > 1 else 0.0
    count, block, left = 0, 0, n
    while left:
        start = int(uniform(key, 2 * block) * places)
        size = 1 + math.log(uniform(key, 2 * block + 1)) * per_log if geometric else length
        stop = start + min(int(size), left)
        block, left = block + 1, left - (stop - start)
        starts[count], stops[count] = start, min(stop, n)
        count += 1
        if stop > n:
            starts[count], stops[count] = 0, stop - n
            count += 1
    return count


@kernel
def join_indices(key: np.uint64, first: int, layout: Layout, indices: Ints) -> None:
    """Fill indices[resample, position] with rows."""
    starts, stops = np.empty(layout[0], np.int64), np.empty(layout[0], np.int64)
    for b in range(len(indices)):
        position = 0
        for piece in range(_pieces(derive(key, first + b), layout, starts, stops)):
            for row in range(starts[piece], stops[piece]):
                indices[b, np.uint64(position)] = row
                position += 1


@kernel
def join_counts(key: np.uint64, first: int, layout: Layout, counts: Array) -> None:
    """Mark in counts[row, resample], all 0 and one row too long, where ranges open and close.

    Running totals then give the counts. A byte wraps round at -1, and back again.
    """
    starts, stops = np.empty(layout[0], np.int64), np.empty(layout[0], np.int64)
    for b in range(counts.shape[1]):
        for piece in range(_pieces(derive(key, first + b), layout, starts, stops)):
            counts[np.uint64(starts[piece]), b] += 1
            counts[np.uint64(stops[piece]), b] -= 1
    for row in range(1, layout[0]):
        before, own = counts[row - 1], counts[row]
        for b in range(len(own)):
            own[b] += before[b]


@kernel
def join_sums(
    key: np.uint64, first: int, layout: Layout, ends: Ints, running: Floats, sums: Floats
) -> None:
    """Add to sums[resample, batch, feature]. Batch g holds the positions up to ends[g].

    running[row] holds the features' totals over the rows before it, so a range costs O(1).
    """
    starts, stops = np.empty(layout[0], np.int64), np.empty(layout[0], np.int64)
    for b in range(len(sums)):
        position = batch = 0
        for piece in range(_pieces(derive(key, first + b), layout, starts, stops)):
            start = starts[piece]
            while start < stops[piece]:
                stop = min(stops[piece], start + ends[batch] - position)
                for f in range(running.shape[1]):
                    sums[b, batch, f] += running[np.uint64(stop), f] - running[np.uint64(start), f]
                position += stop - start
                start = stop
                batch += position == ends[batch]
