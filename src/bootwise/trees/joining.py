"""Kernels that build trees from distances, by joining the closest pair again and again."""

import math

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.compiled import inlined, kernel
from bootwise.schemes.draws import derive

NEIGHBOURS, SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(8)

_ROUNDING = 2.0**-42  # numbers that differ by less than this share are tied

u64 = np.uint64


@kernel
def shuffled(key: u64, first: int, count: int, order: Ints) -> Ints:
    """orders[resample]: the taxa in a random order, so that no tie always goes one way."""
    orders = np.empty((count, len(order)), np.int64)
    for lane in range(count):
        lane_key = derive(key, first + lane)
        for i in range(len(order)):
            other = derive(lane_key, i) % u64(i + 1)
            orders[lane, i] = orders[lane, other]
            orders[lane, other] = order[i]
    return orders


@kernel
def join(distances: Floats, orders: Ints, rule: int, parents: Array, values: Floats) -> None:
    """Fill parents[tree], as in a `Forest`, from condensed distances[tree].

    values[tree, node] is the length of the edge above it under NEIGHBOURS, or else its height.
    A tree with a distance that is not finite is left as it was.
    """
    m = orders.shape[1]
    width = (m + 15) // 16 * 16
    d = np.zeros((m, width + 8))  # the spare columns keep rows out of each other's cache sets
    sums, shifts, nearest = np.zeros(m), np.zeros(m), np.empty(width)
    sizes, nodes = np.empty(m), np.empty(m, np.int64)
    for tree in range(len(distances)):
        if not _unpack(distances[tree], orders[tree], nodes, d, sums):
            continue
        for i in range(m):
            nodes[i], sizes[i] = orders[tree, i], 1.0
        for k in range(m, 3 if rule == NEIGHBOURS else 1, -1):
            if rule == NEIGHBOURS:
                for x in range(k):
                    shifts[x] = sums[x] * (1 / (k - 2))
            i, j = _closest(d, shifts, k, nearest)
            new = 2 * m - k
            parents[tree, nodes[i]] = parents[tree, nodes[j]] = new
            if rule == NEIGHBOURS:
                values[tree, nodes[i]] = (d[i, j] + shifts[i] - shifts[j]) / 2
                values[tree, nodes[j]] = d[i, j] - values[tree, nodes[i]]
            else:
                values[tree, new] = d[i, j]
            _merge(d, sums, sizes, i, j, k, rule)
            nodes[i], nodes[j] = new, nodes[k - 1]
        if rule == NEIGHBOURS:
            for a in range(3):
                b, c = (a + 1) % 3, (a + 2) % 3
                parents[tree, nodes[a]] = 2 * m - 3
                values[tree, nodes[a]] = (d[a, b] + d[a, c] - d[b, c]) / 2


@inlined
def _unpack(condensed: Floats, order: Ints, place: Ints, d: Floats, sums: Floats) -> bool:
    """Fill the square matrix in this order, with its row sums. The diagonal is infinite."""
    m, pair = len(order), u64(0)
    for i in range(m):
        place[order[i]], d[i, i], sums[i] = i, 0.0, 0.0
    for a in range(m):
        row = u64(place[a])
        for b in range(u64(a + 1), u64(m)):
            d[row, u64(place[b])] = d[u64(place[b]), row] = condensed[pair]
            pair += u64(1)
    for i in range(m):
        for x in range(u64(m)):
            sums[x] += d[i, x]
    finite = True
    for i in range(m):
        d[i, i] = math.inf
        finite &= math.isfinite(sums[i])
    return finite


@inlined
def _less(a: float, b: float) -> float:
    return a if a < b else b  # unlike min(), this is one vector instruction


@inlined
def _closest(d: Floats, shifts: Floats, k: int, nearest: Floats) -> tuple[int, int]:
    """The i < j below k with the least d[i, j] - shifts[i] - shifts[j].

    A running minimum for each column vectorizes, where a single minimum would not. The matrix is
    symmetric, so rows are read up to about the diagonal, in whole vectors and four at a time.
    """
    for x in range(u64(k)):
        nearest[x] = math.inf
    for row in range(0, k, 4):
        a, b = u64(row), u64(min(row + 1, k - 1))
        c, e = u64(min(row + 2, k - 1)), u64(min(row + 3, k - 1))
        from_a, from_b, from_c, from_e = shifts[a], shifts[b], shifts[c], shifts[e]
        for x in range(u64((row + 11) // 8 * 8)):
            first = _less(d[a, x] - from_a, d[b, x] - from_b)
            second = _less(d[c, x] - from_c, d[e, x] - from_e)
            nearest[x] = _less(nearest[x], _less(first, second))
    i = _least(nearest, shifts, k)
    j = _least(d[i], shifts, k)
    return min(i, j), max(i, j)


@inlined
def _least(values: Floats, shifts: Floats, k: int) -> int:
    """The first of the least. Rounding errors would settle a tie the same way in every order."""
    where, least = u64(0), math.inf
    for x in range(u64(k)):
        score = values[x] - shifts[x]
        if score + _ROUNDING * (abs(values[x]) + abs(shifts[x])) < least:
            where = u64(x)
        least = _less(score, least)
    return int(np.int64(where))


@inlined
def _merge(d: Floats, sums: Floats, sizes: Floats, i: int, j: int, k: int, rule: int) -> None:
    """Put the union of i and j in i's place, and the last of the k nodes in j's."""
    apart, n_i, n_j, last = d[i, j], sizes[i], sizes[j], k - 1
    d[i, i] = d[j, j] = 0.0
    total = (sums[i] + sums[j] - k * apart) / 2
    row, other = d[i], d[j]
    for x in range(u64(k)):
        new = _updated(rule, row[x], other[x], apart, n_i, n_j, sizes[x])
        sums[x] += new - row[x] - other[x]
        row[x] = new
    sums[i], sizes[i] = total, n_i + n_j
    sums[j], sizes[j] = sums[last], sizes[last]
    d[last, i] = row[last]
    for x in range(u64(last)):
        other[x] = d[last, x]
    row[j] = other[i]
    for x in range(u64(last)):
        d[x, i], d[x, j] = row[x], other[x]
    d[i, i] = d[j, j] = math.inf


@inlined
def _updated(
    rule: int, to_i: float, to_j: float, apart: float, n_i: float, n_j: float, n_x: float
) -> float:
    """The distance from x to the union of i and j (Saitou and Nei; Lance and Williams)."""
    n = n_i + n_j
    if rule == NEIGHBOURS:
        return (to_i + to_j - apart) / 2
    if rule == SINGLE:
        return min(to_i, to_j)
    if rule == COMPLETE:
        return max(to_i, to_j)
    if rule == WARD:
        return ((n_i + n_x) * to_i + (n_j + n_x) * to_j - n_x * apart) / (n + n_x)
    share = n_j / n if rule in (AVERAGE, CENTROID) else 0.5
    mean = to_i + share * (to_j - to_i)  # exact where the two are tied
    return mean - share * (1 - share) * apart if rule in (CENTROID, MEDIAN) else mean
