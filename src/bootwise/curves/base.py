"""What smoothers share: the grid, and the rows in order of x."""

import copy
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Array, Floats, Ints
from bootwise.compiled import kernel
from bootwise.data.dataset import as_list
from bootwise.data.parts import Sample, Units
from bootwise.messages import listing
from bootwise.schemes.resamples import Resamples
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import UNBOUNDED, BuiltIn, Curve, Group, Term, Traits
from bootwise.stats.moments import Column

DEFAULT_POINTS = 51
MAX_POINTS = 10_000
_HELD_OUT_POINTS = 500  # between which predictions are interpolated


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


def check_numbers(smoother: str, **settings: Any) -> None:
    for name, value in settings.items():
        if not (value is None or isinstance(value, Real)):
            raise TypeError(
                f"{name} must be a number, not a {type(value).__name__}. Pass the smoother with "
                f"its brackets: bw.bootstrap(data, bw.curves.{smoother}())."
            )


def default_grid(groups: Iterable[Group]) -> Floats:
    """Over the x of all groups, so that their curves can be contrasted."""
    columns = [(sample, as_list(names)[0]) for sample, names, _ in groups]
    x = np.concatenate([sample.numbers(name) for sample, name in columns])
    points = np.linspace(x.min(), x.max(), DEFAULT_POINTS)
    if not points[1] > points[0]:
        sample, name = columns[0]
        raise ValueError(f"A curve needs x to vary, but {sample.table.describe(name)} does not.")
    # Rounded as far as is harmless, since the points are the components' labels.
    return points.round(3 - int(np.floor(np.log10(points[1] - points[0]))))


@dataclass(frozen=True)
class Points:
    """One data set in order of x, with x running from 0 to 1 and y centred and scaled."""

    x: Floats
    y: Floats
    unit: Ints
    grid: Floats

    @classmethod
    def of(
        cls, x: Floats, y: Floats, grid: Floats, unit: Ints, frame: tuple[Column, Column]
    ) -> "Points":
        (across, up), order = frame, np.argsort(x, kind="stable")
        x, grid = ((each - across.low) / (across.high - across.low) for each in (x[order], grid))
        return cls(x, up.standardised(y[order]), unit[order], grid)


@kernel
def _pool(weights: Array, unit: Ints, knot: Ints, y: Floats, out: Floats) -> None:
    for row in range(len(y)):
        own, at, value = np.uint64(unit[row]), np.uint64(2 * knot[row]), y[row]
        for b in range(weights.shape[1]):
            out[at, b] += weights[own, b] * (1 - value)
            out[at + np.uint64(1), b] += weights[own, b] * value


class Ties:
    """To a linear smoother, a row (x, y) is 1 - y rows at (x, 0) and y rows at (x, 1).

    So any number of rows at one x pool into two.
    """

    def __init__(self, points: Points, knots: Floats, knot_of_row: Ints) -> None:
        order = np.argsort(points.unit, kind="stable")  # so that weights are read in turn
        self._rows = points.unit[order], knot_of_row[order], points.y[order]
        pairs = np.arange(2 * len(knots))
        self.points = Points(knots.repeat(2), np.tile([0.0, 1.0], len(knots)), pairs, points.grid)

    def pooled(self, weights: Array) -> Floats:
        out = np.zeros((len(self.points.x), weights.shape[1]))
        _pool(weights, *self._rows, out)
        return out


class SmootherTerm(Term):
    """A smoother that is linear in y. Its amount of smoothing is settled once, on the data."""

    compiled = True

    def __init__(
        self, sample: Sample, names: Sequence[Hashable], units: Units, grid: Floats | None
    ) -> None:
        x, y = (Column.of(sample, name) for name in names)
        assert grid is not None
        self._names, self._frame, self._grid = names, (x, y.centred()), grid
        self.where = f" in group {listing(sample.label)}" * bool(sample.label)
        if (distinct := len(np.unique(x.values))) < 3:
            raise ValueError(
                f"A curve needs at least 3 distinct x, but there are {distinct}{self.where}."
            )
        self.origin, self.outputs = self._frame[1].centre, tuple(self._grid.tolist())
        unit = sample.row_units(units)
        self.points = Points.of(x.values, y.values, self._grid, unit, self._frame)
        self.knots, self.knot_of_row = np.unique(self.points.x, return_inverse=True)
        is_tied = 10 * distinct < len(sample)
        self._ties = Ties(self.points, self.knots, self.knot_of_row) if is_tied else None
        self.span_of_x, self.n_rows = x.high - x.low, len(sample)
        self.footprint = 100 * len(self._grid)
        self.observed, self._total = units.observed_weights()[:, None].copy(), units.total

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
        weights = resamples.weights
        if np.ndim(resamples.total) == 0 and resamples.total != self._total:
            weights = weights * (self._total / resamples.total)  # or a subsample would be stiffer
        if self._ties is None:
            return self._fitted(self.points, weights)
        return self._fitted(self._ties.points, self._ties.pooled(weights))

    def on_grid(self, grid: Floats) -> Self:
        """The same smoother at other x, from 0 to 1."""
        own = copy.copy(self)
        own.points = replace(self.points, grid=grid)
        return own

    def held_out(self, fold: Ints) -> tuple[Floats, Floats]:
        grid = self.knots
        if len(grid) > _HELD_OUT_POINTS:
            steps = np.linspace(0, 1, _HELD_OUT_POINTS // 2)
            grid = np.union1d(steps, np.quantile(grid, steps))
        own, folds = self.on_grid(grid), np.arange(fold.max() + 1)
        fits = own._fitted(own.points, (fold[:, None] != folds).view(np.uint8))
        x, fitted = np.empty(len(fold)), np.empty(len(fold))
        x[self.points.unit] = self.points.x
        for k, fit in enumerate(fits.T):
            if not (known := np.isfinite(fit)).any():
                raise ValueError(f"There are too few rows{self.where} to find residuals by.")
            fitted[fold == k] = self.origin + np.interp(x[fold == k], grid[known], fit[known])
        return fitted, self._frame[1].values - fitted

    def simulated(self, data: Simulated) -> Floats:
        xs, ys = map(data.column, self._names)
        rows, ones = np.arange(xs.shape[1]), np.ones((xs.shape[1], 1))
        sets = (Points.of(x, y, self._grid, rows, self._frame) for x, y in zip(xs, ys, strict=True))
        return np.hstack([self._fitted(points, ones) for points in sets])


class Smoother(BuiltIn):
    """It reads two columns: x, then y."""

    pairs = True

    def __init__(self, name: str, grid: ArrayLike | None) -> None:
        self.name, self.grid = name, checked_grid(grid)

    def across(self, groups: Iterable[Group]) -> Self:
        own = copy.copy(self)
        if own.grid is None:
            own.grid = default_grid(groups)
        return own
