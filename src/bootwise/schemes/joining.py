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
u64 = np.uint64  # an index that numba need not check for a sign
_SHORT = 8  # below this mean length, a coin for each row costs less than a logarithm for each block


@inlined
def _start(key: u64, j: int, places: int) -> int:
    return int(uniform(key, 2 * j) * places)


@kernel
def _blocks(key: u64, layout: Layout, starts: Ints, joints: Ints) -> int:
    """Block j fills the positions from joints[j] to joints[j + 1] with the rows from starts[j].

    Returns how many there are. Past the last row, a block goes on with the first.
    """
    n, places, length, geometric = layout
    joints[0] = count = position = 0
    if geometric and length < _SHORT:
        for position in range(n):  # `starts` serves as scratch, for whether a block ends here
            starts[position] = uniform(key, 2 * position + 1) * length < 1
        for position in range(n - 1):
            joints[u64(count + 1)] = position + 1
            count += starts[position]
        count += 1
    elif geometric:
        per_log = 1 / math.log1p(-1 / length)
        while position < n:
            position += 1 + int(math.log(uniform(key, 2 * count + 1)) * per_log)
            count += 1
            joints[u64(count)] = position
    else:
        count = math.ceil(n / length)
        for j in range(count):
            joints[j] = j * int(length)
    joints[count] = n
    for j in range(count):
        starts[j] = _start(key, j, places)
    return count


@kernel
def join_indices(key: u64, first: int, layout: Layout, indices: Ints) -> None:
    """Fill indices[resample, position] with rows."""
    n = layout[0]
    starts, joints = np.empty(n, np.int64), np.empty(n + 1, np.int64)
    for b in range(len(indices)):
        for j in range(_blocks(derive(key, first + b), layout, starts, joints)):
            shift = starts[j] - joints[j]
            for position in range(joints[j], joints[j + 1]):
                row = position + shift
                indices[b, u64(position)] = row if row < n else row - n


@kernel
def join_counts(key: u64, first: int, layout: Layout, counts: Array) -> None:
    """Mark in counts[row, resample], all 0, where blocks open and close.

    Running totals then give the counts. A byte wraps round at -1, and back again.
    """
    n = layout[0]
    starts, joints = np.empty(n, np.int64), np.empty(n + 1, np.int64)
    for b in range(counts.shape[1]):
        for j in range(_blocks(derive(key, first + b), layout, starts, joints)):
            stop = starts[j] + joints[j + 1] - joints[j]
            if stop >= n:
                counts[0, b] += 1
                stop -= n
            counts[u64(starts[j]), b] += 1
            counts[u64(stop), b] -= 1
    for row in range(1, n):
        before, own = counts[row - 1], counts[row]
        for b in range(len(own)):
            own[b] += before[b]


@inlined
def _block_sum(running: Floats, start: int, size: int) -> float:
    n, stop = len(running) - 1, start + size
    total: float = running[u64(stop)] if stop <= n else running[n] + running[u64(stop - n)]
    return total - running[u64(start)]


@kernel
def join_sums(
    key: u64, first: int, layout: Layout, ends: Ints, running: Floats, sums: Floats
) -> None:
    """Fill sums[feature, batch, resample] with the sums over all positions up to ends[batch].

    running[feature, row] is the sum over the rows before it, so a block costs O(1).
    """
    starts, joints = np.empty(layout[0], np.int64), np.empty(layout[0] + 1, np.int64)
    for b in range(sums.shape[2]):
        _blocks(derive(key, first + b), layout, starts, joints)
        for feature in range(len(running)):
            own, j, total = running[feature], 0, 0.0
            for batch in range(len(ends)):
                while joints[j + 1] < ends[batch]:
                    total += _block_sum(own, starts[j], joints[j + 1] - joints[j])
                    j += 1
                rest = _block_sum(own, starts[j], ends[batch] - joints[j])
                sums[feature, batch, b] = total + rest


@kernel
def join_even_sums(
    key: u64, first: int, layout: Layout, ends: Ints, running: Floats, sums: Floats
) -> None:
    """The same for blocks of one length. Resamples then share their joints, and go side by side."""
    places, length, width = layout[1], int(layout[2]), sums.shape[2]
    keys, starts = np.empty(width, np.uint64), np.empty(width, np.int64)
    for b in range(width):
        keys[b] = derive(key, first + b)
    totals = np.zeros((len(running), width))
    for batch in range(len(ends)):
        position = ends[batch - 1] if batch else 0
        while position < ends[batch]:
            j, done = divmod(position, length)
            size = min(length - done, ends[batch] - position)
            for b in range(width):
                start = _start(keys[b], j, places) + done
                starts[b] = start if start < layout[0] else start - layout[0]
            for feature in range(len(running)):
                own, total = running[feature], totals[feature]
                for b in range(width):
                    total[b] += _block_sum(own, starts[b], size)
            position += size
        for feature in range(len(running)):
            for b in range(width):
                sums[feature, batch, b] = totals[feature, b]
