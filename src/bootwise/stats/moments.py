"""Mean, sum, variance, standard deviation, ratio and correlation.

Each is a formula in the number of rows `n`, the sums `s` of a few features, and a constant. A
formula serves NumPy and the jackknife kernel alike. Columns are centred and scaled first, so
that neither a large offset nor a large unit costs any digits.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bootwise.arrays import Floats, binary_scale
from bootwise.compiled import inlined
from bootwise.data.parts import Sample, Units
from bootwise.schemes.resamples import Resamples
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import UNBOUNDED, BuiltIn, Proportion, Term, Traits
from bootwise.stats.summed import SummedTerm
from bootwise.stats.sums import Formula, jackknife_kernel

_FEW = 30  # units that are not 0


@inlined
def spread_of_sums(n: Any, x: Any, xx: Any) -> Any:
    """The sum of squared deviations; exactly 0 where only rounding error is left."""
    spread = xx - x * x / n
    return np.abs(spread) * (spread > 1e-13 * xx)


@inlined
def mean_of_sums(n: Any, s: Any, _: float) -> Any:
    return s[0] / n


@inlined
def _sum(n: Any, s: Any, units: float) -> Any:
    return s[0] * (units / n)


@inlined
def _var(n: Any, s: Any, ddof: float) -> Any:
    return spread_of_sums(n, s[0], s[1]) / (n - ddof)


@inlined
def _std(n: Any, s: Any, ddof: float) -> Any:
    return np.sqrt(_var(n, s, ddof))


@inlined
def _ratio(n: Any, s: Any, _: float) -> Any:
    return s[0] / s[1]


@inlined
def _corr(n: Any, s: Any, _: float) -> Any:
    x, y, xx, yy, xy = s[:5]
    spreads = spread_of_sums(n, x, xx) * spread_of_sums(n, y, yy)
    return (xy - x * y / n) * (spreads > 0) / np.sqrt(spreads)


def plain_features(*columns: Floats) -> Floats:
    return columns[0][None] if len(columns) == 1 else np.array(columns)


def _squares(x: Floats) -> Floats:
    return np.array([x, x * x])


def _products(x: Floats, y: Floats) -> Floats:
    return np.array([x, y, x * x, y * y, x * y])


@dataclass(frozen=True)
class Column:
    """A column, and the centre and scale from which it is measured."""

    name: Hashable
    values: Floats
    low: float
    high: float
    centre: float = 0.0

    @classmethod
    def of(cls, sample: Sample, name: Hashable, values: Floats | None = None) -> "Column":
        values = sample.numbers(name) if values is None else values
        column = cls(name, values, float(values.min()), float(values.max()))
        if not -np.inf < column.low <= column.high < np.inf:
            raise ValueError(
                f"Found an infinite value in {sample.table.describe(name)}, so the estimate is "
                "not finite. Correct or remove it, or use a quantile such as 'median'."
            )
        return column

    @property
    def scale(self) -> float:
        return binary_scale(max(-self.low, self.high))

    def centred(self) -> "Column":
        """About a typical value: an outlier cannot move it, and integers stay exact."""
        glimpse = np.sort(self.values[:: 1 + len(self.values) // 256])
        return replace(self, centre=float(glimpse[len(glimpse) // 2]))

    def centred_if_far(self) -> "Column":
        """Data near zero are left alone, so that a resample of zeros has a mean of exactly 0."""
        is_far = max(self.low, -self.high) > self.high - self.low
        return replace(self, centre=self.low) if is_far else self

    def standardised(self, values: Floats) -> Floats:
        scaled = values * (1 / self.scale)
        if self.centre:
            scaled -= self.centre / self.scale
        return scaled


@dataclass(frozen=True)
class Basis:
    """What a recipe needs to know of a sample, beyond its columns."""

    n_units: int
    proportion: Proportion | None  # if the first column is of 0 and 1
    totals: Column | None  # that column summed in each cluster, for a sum of clusters


@dataclass(frozen=True)
class Recipe:
    """The statistic is origin + scale * formula(n, sums of features(columns), constant)."""

    formula: Formula
    features: Callable[..., Floats]
    columns: Sequence[Column]
    traits: Traits
    scale: float = 1.0
    origin: float = 0.0
    constant: float = 0.0
    per_unit: bool = False  # the columns already hold one value for each unit


class MomentTerm(SummedTerm):
    compiled = lean_errors = True

    def __init__(self, recipe: Recipe, sample: Sample | None, units: Units) -> None:
        self._recipe = recipe
        self.traits, self.origin = recipe.traits, recipe.origin
        lowest = (recipe.traits.bounds or UNBOUNDED)[0]
        if lowest == 0 or (lowest == -np.inf and all(x.low >= 0 for x in recipe.columns)):
            self.traits = replace(self.traits, never_negative=True)
        features = recipe.features(*(each.standardised(each.values) for each in recipe.columns))
        super().__init__(features, None if recipe.per_unit else sample, units)

    def hold(self, features: Floats, units: Units, *, clustered: bool) -> None:
        super().hold(features, units, clustered=clustered)
        recipe, nonzero, counts = self._recipe, features[0] != 0, units.frequencies
        n_nonzero = np.count_nonzero(nonzero) if counts is None else counts @ nonzero
        self.traits = replace(self.traits, sparse=bool(n_nonzero <= _FEW < units.total))
        if recipe.formula is _ratio and recipe.columns[1].low < 0 < recipe.columns[1].high:
            self.traits = replace(self.traits, denominator_score=_score(self.features[1], units))

    def combine(self, rows: Any, sums: Floats) -> Floats:
        recipe = self._recipe
        values: Floats = recipe.formula(rows, sums, recipe.constant)[None] * recipe.scale
        if recipe.formula is _corr:  # rounding leaves a perfect correlation just off ±1
            return np.where(np.abs(values) > 1 - 1e-12, np.sign(values), values)
        return values

    def with_errors(self, resamples: Resamples) -> Floats:
        recipe, units, sums = self._recipe, self.units, self.sums(resamples)
        both = np.empty((2, 1, len(resamples)))
        both[0] = self._of_sums(sums, resamples.total)
        jackknife_kernel(recipe.formula, len(sums), self.clustered)(
            resamples.weights,
            self.features,
            units.bounds,
            units.draws,
            sums,
            recipe.constant,
            recipe.scale,
            both[1, 0],
        )
        return both

    def simulated(self, data: Simulated) -> Floats:
        columns = [each.standardised(data.column(each.name)) for each in self._recipe.columns]
        return self._of_sums(self._recipe.features(*columns).sum(axis=-1), columns[0].shape[-1])


def _score(values: Floats, units: Units) -> float:
    """How many standard errors the mean of one value for each unit lies from 0."""
    mean = np.average(values, weights=units.frequencies)
    variance = np.average((values - mean) ** 2, weights=units.frequencies) / (units.total - 1)
    return float(abs(mean) / np.sqrt(variance)) if variance else np.inf


class Moment(BuiltIn):
    def __init__(self, name: str, *, pairs: bool = False, ddof: float = 0.0) -> None:
        self.name, self.pairs, self.ddof = name, pairs, float(ddof)

    def term(self, sample: Sample, names: Sequence[Hashable], units: Units) -> Term:
        columns = [Column.of(sample, name) for name in names]
        x, totals = columns[0], None
        if self.name == "sum" and (unit := sample.unit_of_row(units)) is not None:
            sums = np.bincount(unit, x.values, len(units)).astype(np.float64)
            totals = Column.of(sample, x.name, sums)
        share = _proportion(sample, units, x) if self.name in ("mean", "sum") else None
        return MomentTerm(self.recipe(Basis(units.total, share, totals), columns), sample, units)

    def recipe(self, basis: Basis, columns: Sequence[Column]) -> Recipe:
        return _RECIPES[self.name](self, basis, *columns)


_SMOOTH = Traits(UNBOUNDED, studentize=True, smooth=True)


def _mean_recipe(_: Moment, basis: Basis, x: Column) -> Recipe:
    traits, x = _SMOOTH, x.centred_if_far()
    if share := basis.proportion:
        traits = replace(traits, bounds=(0.0, 1.0), proportion=share)
    return Recipe(mean_of_sums, plain_features, [x], traits, x.scale, x.centre)


def _sum_recipe(_: Moment, basis: Basis, x: Column) -> Recipe:
    traits = _SMOOTH
    if share := basis.proportion:
        bounds = (0.0, share.rows if basis.totals is None else np.inf)
        traits = replace(traits, bounds=bounds, proportion=replace(share, scale=share.rows))
    x, total = (basis.totals or x).centred_if_far(), float(basis.n_units)
    return Recipe(
        _sum, plain_features, [x], traits, x.scale, x.centre * total, total, per_unit=True
    )


def _spread_recipe(statistic: Moment, basis: Basis, x: Column) -> Recipe:
    formula, scale = (_var, x.scale * x.scale) if statistic.name == "var" else (_std, x.scale)
    traits = replace(_SMOOTH, bounds=(0.0, np.inf), spread_power=2 if formula is _var else 1)
    return Recipe(formula, _squares, [x.centred()], traits, scale, constant=statistic.ddof)


def _ratio_recipe(_: Moment, basis: Basis, x: Column, y: Column) -> Recipe:
    traits = replace(_SMOOTH, bounds=(0.0, np.inf)) if min(x.low, y.low) >= 0 else _SMOOTH
    return Recipe(_ratio, plain_features, [x, y], traits, x.scale / y.scale)


def _corr_recipe(_: Moment, basis: Basis, x: Column, y: Column) -> Recipe:
    traits = replace(_SMOOTH, bounds=(-1.0, 1.0), scale="atanh")
    return Recipe(_corr, _products, [x.centred(), y.centred()], traits)


def _proportion(sample: Sample, units: Units, x: Column) -> Proportion | None:
    if x.low not in (0, 1) or x.high not in (0, 1) or not sample.table.is_binary(x.name):
        return None
    rows = len(sample) if units.frequencies is None else units.total
    clusters = None if sample.cluster is None else np.count_nonzero(np.bincount(sample.cluster))
    return Proportion(float(rows), float(clusters or rows))


_RECIPES: dict[str, Callable[..., Recipe]] = {
    "mean": _mean_recipe,
    "sum": _sum_recipe,
    "var": _spread_recipe,
    "std": _spread_recipe,
    "ratio": _ratio_recipe,
    "corr": _corr_recipe,
}
