"""The local linear smoother."""

from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Array, Floats
from bootwise.curves.base import Points, Smoother, SmootherTerm, check_numbers
from bootwise.data.parts import Sample, Units
from bootwise.stats.base import Term
from bootwise.stats.sums import add_sums


class LocalLinearTerm(SmootherTerm):
    span: float
    half_width: float | None  # of every window, if that stands in for the span
    reach: Floats  # each grid point's half-width

    @property
    def centres(self) -> Floats:
        return self.points.grid.clip(0, 1)

    def on_grid(self, grid: Floats) -> Self:
        own = super().on_grid(grid)
        own.reach = own.find_reach()
        return own

    def find_reach(self) -> Floats:
        """The distance to the farthest of the nearest `span` of the rows."""
        if self.half_width is not None:
            return np.full(len(self.centres), self.half_width)
        x, span = self.points.x, self.span
        counts = self.observed[self.points.unit, 0]
        passed = np.append(0, counts.cumsum())
        # Each run of rows that is just long enough, by its first and last x.
        last = passed.searchsorted(passed[:-1] + max(3, int(span * passed[-1] + 1e-9))) - 1
        lows, highs = x[last < len(x)], x[last[last < len(x)]]
        return np.array([np.maximum(c - lows, highs - c).min() for c in self.centres])

    def fit(self, points: Points, weights: Array) -> Floats:
        weights = weights[points.unit]
        sums = np.zeros((len(points.grid), 5, weights.shape[1]))
        for own, centre, reach in zip(sums, self.centres, self.reach, strict=True):
            start, stop = points.x.searchsorted([centre - reach, centre + reach])
            d, y = points.x[start:stop] - centre, points.y[start:stop]
            near = np.abs(d / reach).clip(0, 1)
            k = 1 - near * near * near
            k *= k * k
            features = np.array([k, k * d, k * d * d, k * y, k * d * y])
            add_sums(weights[start:stop], features, 0, stop - start, own)
        s, sd, sdd, sy, sdy = np.moveaxis(sums, 1, 0)
        det = s * sdd - sd * sd
        det[~(np.abs(det) > 1e-12 * np.abs(s * sdd))] = np.nan  # fewer than two x in the window
        beyond = (points.grid - self.centres)[:, None]
        return (sdd * sy - sd * sdy + beyond * (s * sdy - sd * sy)) / det


class LocalLinear(Smoother):
    def __init__(self, span: float, bandwidth: float | None, grid: ArrayLike | None) -> None:
        super().__init__("local linear", grid)
        self.span, self.bandwidth = span, bandwidth

    def term(self, sample: Sample, names: Sequence[Hashable], units: Units) -> Term:
        term = LocalLinearTerm(sample, names, units, self.grid)
        term.footprint += 8 * len(sample)
        term.span, term.half_width = self.span, self.bandwidth and self.bandwidth / term.span_of_x
        term.reach = term.find_reach()
        setting = f"bandwidth {self.bandwidth:g}" if self.bandwidth else f"span {self.span:g}"
        if np.isnan(term.settled(setting).estimate).any():
            where = np.array(term.outputs)[np.isnan(term.estimate)][0]
            raise ValueError(
                f"The window at x = {where:g} holds fewer than two distinct x{term.where}. Use a "
                "larger span or bandwidth."
            )
        return term


def local_linear(
    span: float | None = None, grid: ArrayLike | None = None, *, bandwidth: float | None = None
) -> LocalLinear:
    """A line through the rows near each grid point, with tricube weights, as in loess.

    The windows are settled once, on the data. Beyond the data the end point's line continues.

    Parameters
    ----------
    span : float, optional
        The share of the rows in each window; by default 0.5.
    grid : array_like, optional
        The x at which to give the curve. By default 51 points across the data.
    bandwidth : float, optional
        Instead of `span`: the half-width of every window, in units of x.
    """
    check_numbers("local_linear", span=span, bandwidth=bandwidth)
    if span is not None and bandwidth is not None:
        raise ValueError("Give span or bandwidth, not both.")
    if span is not None and not 0 < span <= 1:
        raise ValueError(f"span is a share of the rows, above 0 and at most 1, not {span!r}.")
    if bandwidth is not None and not 0 < bandwidth < np.inf:
        raise ValueError(f"bandwidth must be above 0, not {bandwidth!r}.")
    return LocalLinear(span or 0.5, bandwidth, grid)
