"""What smoothers share: the grid, and the rows in order of x."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Array, Floats, Ints
from bootwise.data.parts import Sample, Units
from bootwise.schemes.nudges import observed_weights
from bootwise.schemes.resamples import Resamples
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import UNBOUNDED, BuiltIn, Curve, Term, Traits
from bootwise.stats.moments import Column

DEFAULT_POINTS = 51
MAX_POINTS = 10_000


def checked_grid(grid: ArrayLike | None, ndim: int = 1) -> Floats | None:
    if grid is None:
        return None
    points = np.array(grid)
    if (
        points.dtype.kind not in "iuf"
        or not 1 <= points.ndim <= ndim
        or not np.isfinite(points).all()
    ):
        raise ValueError(
            f"grid must list the finite x at which to give the curve, not {grid!r:.60}."
        )
    if not 0 < len(np.unique(points, axis=0)) == len(points) <= MAX_POINTS:
        raise ValueError(f"grid must hold from 1 to {MAX_POINTS:,} points, each once.")
    return points.astype(np.float64)


def default_grid(sample: Sample, name: Hashable) -> Floats:
    """Over the x of all groups, so that their curves can be contrasted."""
    x = sample.table.numbers(name)
    points = np.linspace(x.min(), x.max(), DEFAULT_POINTS)
    if not points[1] > points[0]:
        raise ValueError(f"A curve needs x to vary, but {sample.table.describe(name)} does not.")
    # Rounded as far as is harmless, since the points are the components' labels.
    return points.round(3 - int(np.floor(np.log10(points[1] - points[0]))))


class Points:
    """One data set in order of x, with x running from 0 to 1 and y centred and scaled."""

    def __init__(
        self, x: Floats, y: Floats, grid: Floats, unit: Ints, frame: tuple[Column, Column]
    ) -> None:
        across, up = frame
        order = np.argsort(x, kind="stable")
        self.x, self.grid = (
            (each - across.low) / (across.high - across.low) for each in (x[order], grid)
        )
        self.y, self.unit = up.standardised(y[order]), unit[order]


class SmootherTerm(Term):
    """A smoother that is linear in y. Its amount of smoothing is settled once, on the data."""

    compiled = True

    def __init__(
        self, sample: Sample, names: Sequence[Hashable], units: Units, grid: Floats | None
    ) -> None:
        x, y = (Column.of(sample, name) for name in names)
        self._names, self._frame = names, (x, y.centred())
        self._grid = default_grid(sample, names[0]) if grid is None else grid
        self.origin, self.outputs = self._frame[1].centre, tuple(self._grid.tolist())
        if (distinct := len(np.unique(x.values))) < 3:
            raise ValueError(f"A curve needs at least 3 distinct x, but there are {distinct}.")
        unit = sample.unit_of_row(units)
        unit = np.arange(len(sample)) if unit is None else unit
        self.points = Points(x.values, y.values, self._grid, unit, self._frame)
        self.span_of_x, self.n_rows = x.high - x.low, len(sample)
        self.footprint = 100 * len(self._grid)
        self.observed = observed_weights(units)[:, None].copy()

    def settled(self, setting: str) -> "SmootherTerm":
        """Finish binding, once the amount of smoothing is set."""
        curve = replace(
            Curve.of(self._names, *(each.values for each in self._frame)), setting=setting
        )
        self.traits = Traits(UNBOUNDED, smooth=True, curve=curve)
        self.estimate = self._fitted(self.points, self.observed)[:, 0]
        return self

    @abstractmethod
    def fit(self, points: Points, weights: Array) -> Floats:
        """(grid, resamples) from weights[unit, resample]; NaN where the fit is undefined."""

    def _fitted(self, points: Points, weights: Array) -> Floats:
        return self.fit(points, weights) * self._frame[1].scale

    def evaluate(self, resamples: Resamples) -> Floats:
        return self._fitted(self.points, resamples.weights)

    def simulated(self, data: Simulated) -> Floats:
        xs, ys = map(data.column, self._names)
        rows, ones = np.arange(xs.shape[1]), np.ones((xs.shape[1], 1))
        sets = (Points(x, y, self._grid, rows, self._frame) for x, y in zip(xs, ys, strict=True))
        return np.hstack([self._fitted(points, ones) for points in sets])


class Smoother(BuiltIn):
    """It reads two columns: x, then y."""

    pairs = True

    def __init__(self, name: str, grid: ArrayLike | None) -> None:
        self.name, self.grid = name, checked_grid(grid)
