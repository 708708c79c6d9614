"""Mixtures of laws for many rows, worked through in blocks so that memory stays small."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
from scipy.special import ndtri

from bootwise.arrays import Array, Floats, Ints
from bootwise.models.linalg import blocks
from bootwise.models.predictors.ensemble import Ensemble
from bootwise.models.predictors.quantiles import (
    continuous_quantiles,
    count_quantiles,
    unbounded_scale,
)


class Mixture:
    """Its functions take flat arrays: values[i] belongs to the row rows[i]."""

    def __init__(self, ensembles: Sequence[Ensemble], x: Floats, offset: Floats | None) -> None:
        self.ensembles, self.law, self.n_rows = ensembles, ensembles[0].law, len(x)
        self._x, self._offset = x, offset
        self._n_members = sum(map(len, ensembles))

    def _members(self, rows: Array | slice) -> Iterator[tuple[Ensemble, list[Floats]]]:
        return ((each, each.at(self._x, self._offset, rows)) for each in self.ensembles)

    def _in_blocks(self, compute: Callable[..., Any], rows: Ints, *values: Floats) -> Floats:
        out = np.empty(len(rows))
        with np.errstate(all="ignore"):
            for span in blocks(len(rows), max(self._n_members, self._x.shape[1] ** 2 // 8)):
                out[span] = compute(rows[span], *(each[span, None] for each in values))
        return out

    def logpdf(self, y: Floats, rows: Ints) -> Floats:
        def compute(rows: Ints, y: Floats) -> Floats:
            return reduce(np.logaddexp, (own.logpdf(y, z) for own, z in self._members(rows)))

        out, inside = np.full(len(y), -np.inf), self.law.contains(y)
        out[inside] = self._in_blocks(compute, rows[inside], y[inside])
        return out

    def tail(self, y: Floats, rows: Ints, upper: bool) -> Floats:
        """P(Y > y) if `upper`, else P(Y <= y)."""
        y = np.floor(y) if self.law.discrete else y
        above = y >= self.law.support[1]
        out, inside = (above != upper).astype(np.float64), self.law.contains(y) & ~above
        out[inside] = np.minimum(self._tail_inside(y[inside], rows[inside], upper), 1)
        return out

    def _tail_inside(self, y: Floats, rows: Ints, upper: bool) -> Floats:
        def compute(rows: Ints, y: Floats) -> Any:
            return sum(
                (own.law.ccdf if upper else own.law.cdf)(y, z) @ own.weights
                for own, z in self._members(rows)
            )

        return self._in_blocks(compute, rows, y)

    def mean(self) -> Floats:
        def compute(rows: Ints) -> Any:
            return sum(own.law.mean(z) @ own.weights for own, z in self._members(rows))

        return self._in_blocks(compute, np.arange(self.n_rows))

    def runaway_share(self) -> Floats:
        """The most that one member adds to each row's mean, less its due, as a share of it."""

        def compute(rows: Ints) -> Any:
            weights = np.concatenate([own.weights for own in self.ensembles])
            parts = np.hstack([own.law.mean(z) for own, z in self._members(rows)]) * weights
            return (parts / parts.sum(axis=1, keepdims=True) - weights).max(axis=1)

        return self._in_blocks(compute, np.arange(self.n_rows))

    def variance(self) -> Floats:
        def compute(rows: Ints, mean: Floats) -> Any:
            return sum(
                (own.law.variance(z) + np.square(own.law.mean(z) - mean)) @ own.weights
                for own, z in self._members(rows)
            )

        mean = self.mean()
        return np.where(
            np.isinf(mean), np.inf, self._in_blocks(compute, np.arange(len(mean)), mean)
        )

    def quantile(self, probability: Floats, rows: Ints, upper: bool) -> Floats:
        """The value with this probability at or below it; with `upper`, above it."""

        def tail(y: Floats, rows: Ints) -> Floats:
            return self.tail(y, rows, upper)

        low, high = self.law.support
        out = np.where((probability == 0) != upper, low, high)
        solve = count_quantiles if self.law.discrete else continuous_quantiles
        inner = np.flatnonzero((probability > 0) & (probability < 1))
        for span in blocks(len(inner), 1):
            own = inner[span]
            with np.errstate(all="ignore"):
                guess = self._guess(probability[own], rows[own], upper)
                out[own] = solve(tail, probability[own], rows[own], upper, guess, self.law.support)
        return out

    def _guess(self, probability: Floats, rows: Ints, upper: bool) -> tuple[Floats, Floats]:
        """A start and a step, from the normal approximation to one member."""
        first = self.ensembles[0]
        one = first.members(np.array([first.log_weights.argmax()]))
        z = one.at(self._x, self._offset, rows)
        centre, spread = one.law.mean(z)[:, 0], np.sqrt(one.law.variance(z)[:, 0])
        centre = np.where(np.isfinite(centre), centre, 0)
        spread = np.where((spread > 0) & (spread < np.inf), spread, 1)
        return centre + spread * ndtri(probability) * (-1 if upper else 1), spread / 2

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """(rows, count). A column is drawn from one member, so its rows share their parameters."""
        weights = np.concatenate([own.weights for own in self.ensembles])
        picks, first = rng.choice(len(weights), count, p=weights / weights.sum()), 0
        out = np.empty((self.n_rows, count))
        for ensemble in self.ensembles:
            columns = np.flatnonzero((picks >= first) & (picks < first + len(ensemble)))
            if len(columns):
                own = ensemble.realized(picks[columns] - first, rng)
                for rows in blocks(self.n_rows, len(columns)):
                    z = own.at(self._x, self._offset, rows)
                    with np.errstate(all="ignore"):
                        out[rows, columns] = own.law.sample(z, rng)
            first += len(ensemble)
        return out


class TabulatedMixture(Mixture):
    """For a law that has only a density: all else comes from its values on a grid."""

    def __init__(
        self, ensembles: Sequence[Ensemble], x: Floats, offset: Floats | None, y: Floats
    ) -> None:
        super().__init__(ensembles, x, offset)
        self._edges = _grid(y, self.law.support, self.law.discrete)
        self._points = (
            self._edges[1:] if self.law.discrete else (self._edges[1:] + self._edges[:-1]) / 2
        )

    def _masses(self, row: int) -> Floats:
        log_density = self.logpdf(self._points, np.full(len(self._points), row))
        masses = np.exp(log_density) * np.diff(self._edges)
        if not abs(masses.sum() - 1) < 1e-3:
            raise ValueError(
                f"The density adds up to {masses.sum():.4g} near the data, not 1. Include its "
                "constants and its support, or pass Custom a SciPy distribution."
            )
        return masses / masses.sum()

    def _by_row(self, values: Floats, rows: Ints, compute: Callable[..., Any]) -> Floats:
        out, order = np.empty(len(rows)), np.argsort(rows, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(rows[order])) + 1) if len(rows) else ():
            out[own] = compute(values[own], self._masses(rows[own[0]]))
        return out

    def _tail_inside(self, y: Floats, rows: Ints, upper: bool) -> Floats:
        return self._by_row(y, rows, lambda y, mass: np.interp(y, self._edges, _tails(mass, upper)))

    def quantile(self, probability: Floats, rows: Ints, upper: bool) -> Floats:
        sign = -1 if upper else 1

        def compute(probability: Floats, masses: Floats) -> Floats:
            y = np.interp(sign * probability, sign * _tails(masses, upper), self._edges)
            return np.ceil(y - 1e-9) if self.law.discrete else y

        ends = np.where((probability == 0) != upper, *self.law.support)
        inner = np.clip(self._by_row(probability, rows, compute), *self.law.support)
        return np.where((probability > 0) & (probability < 1), inner, ends)

    def mean(self) -> Floats:
        return np.array([self._masses(row) @ self._points for row in range(self.n_rows)])

    def variance(self) -> Floats:
        masses = map(self._masses, range(self.n_rows))
        return np.array([own @ np.square(self._points - own @ self._points) for own in masses])

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        rows = np.repeat(np.arange(self.n_rows), count)
        return self.quantile(rng.random(len(rows)), rows, False).reshape(-1, count)


def _tails(masses: Floats, upper: bool) -> Floats:
    return np.append(masses[::-1].cumsum()[::-1], 0) if upper else np.append(0, masses.cumsum())


def _grid(y: Floats, support: tuple[float, float], discrete: bool) -> Floats:
    """Cell edges: dense among the data, and reaching far beyond them."""
    low, high = support
    if discrete:
        reach = min(20 * np.ptp(y) + 200, 1e5)
        return np.arange(max(low, y.min() - reach) - 1, min(high, y.max() + reach) + 1)
    forward, back = unbounded_scale(support)
    u = forward(y)
    with np.errstate(over="ignore"):
        edges = back(np.median(u) + (u.std() or 1) * np.sinh(np.linspace(-10, 10, 8001)))
    return np.unique(edges[np.abs(edges) < 1e100])


def mixture_of(
    ensembles: Sequence[Ensemble], x: Floats, offset: Floats | None, seen: Floats
) -> Mixture:
    """`seen` are responses of the fit, which show where a bare density has its mass."""
    if ensembles[0].law.has_formulas:
        return Mixture(ensembles, x, offset)
    return TabulatedMixture(ensembles, x, offset, seen)
