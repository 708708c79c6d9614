"""The cubic smoothing spline by two passes of an information filter (Wecker and Ansley 1983).

The rows to one side of a point x cost s'Ms - 2v's at best, as a function of s = (f(x), f'(x)).
Each row adds to M and v; crossing a gap h mixes in the cost of bending. The two sides' costs
add up, and their minimum is the fit. This takes one pass each way, and unlike the usual banded
solve it stays accurate for weights of 0 and for x that nearly tie.
"""

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.compiled import kernel


@kernel
def _sweep(
    weights: Array,
    x: Floats,
    y: Floats,
    unit: Ints,
    grid: Floats,
    penalty: float,
    take_ties: bool,
    out: Floats,
) -> None:
    """out[g] = (M00, M01, M11, v0, v1) of the rows up to grid[g]. Both x and grid ascend."""
    width = weights.shape[1]
    m00, m01, m11 = np.zeros(width), np.zeros(width), np.zeros(width)
    v0, v1 = np.zeros(width), np.zeros(width)
    row, point, here = 0, 0, min(x[0], grid[0])
    while point < len(grid):
        is_row = row < len(x) and (x[row] < grid[point] or (take_ties and x[row] == grid[point]))
        h = (x[row] if is_row else grid[point]) - here
        if h > 0:
            here = x[row] if is_row else grid[point]
            q00, q01, q11 = h**3 / 3 / penalty, h * h / 2 / penalty, h / penalty
            q = q00 * q11 / 4  # the determinant of Q
            for b in range(width):
                # Move M and v along a straight line, then multiply them by (I + MQ)^-1.
                a, c = m00[b], m01[b] - h * m00[b]
                d, u, t = m11[b] - h * (m01[b] + c), v0[b], v1[b] - h * v0[b]
                det = a * d - c * c
                k = 1 / (1 + a * q00 + 2 * c * q01 + d * q11 + det * q)
                m00[b], m01[b], m11[b] = (
                    (a + det * q11) * k,
                    (c - det * q01) * k,
                    (d + det * q00) * k,
                )
                v0[b] = (u * (1 + c * q01 + d * q11) - t * (a * q01 + c * q11)) * k
                v1[b] = (t * (1 + a * q00 + c * q01) - u * (c * q00 + d * q01)) * k
        if is_row:
            own, value = weights[unit[row]], y[row]
            for b in range(width):
                m00[b] += own[b]
                v0[b] += own[b] * value
            row += 1
        else:
            for b in range(width):
                out[0, point, b], out[1, point, b], out[2, point, b] = m00[b], m01[b], m11[b]
                out[3, point, b], out[4, point, b] = v0[b], v1[b]
            point += 1


def smooth(
    weights: Array, x: Floats, y: Floats, unit: Ints, grid: Floats, penalty: float
) -> tuple[Floats, Floats]:
    """The fit at each (grid point, resample), and the leverage that a row there would have."""
    order = np.argsort(grid)
    left, right = np.empty((2, 5, len(grid), weights.shape[1]))
    _sweep(weights, x, y, unit, grid[order], penalty, True, left)
    mirrored = -x[::-1], y[::-1].copy(), unit[::-1].copy(), -grid[order[::-1]]
    _sweep(weights, *mirrored, penalty, False, right)
    right[[1, 4]] *= -1  # a slope changes sign in the mirror
    m00, m01, m11, v0, v1 = left + right[:, ::-1]
    det = m00 * m11 - m01 * m01
    det[~(np.abs(det) > 1e-12 * np.abs(m00 * m11))] = np.nan  # all rows have one x
    back = np.argsort(order)
    return ((m11 * v0 - m01 * v1) / det)[back], (m11 / det)[back]
