"""A weighted log likelihood and its derivatives, for many weights and parameters at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.models.families.base import Family, Matrix
from bootwise.models.linalg import Rows, blocks, inverse, pivots_of, quadratic_forms, unpacked


@dataclass(frozen=True)
class Batch:
    """weights[row, lane], and the response: one for all lanes, or one for each."""

    weights: Array
    y: Floats

    def __len__(self) -> int:
        return int(self.weights.shape[1])

    @classmethod
    def unweighted(cls, y: Floats, n_lanes: int = 1) -> "Batch":
        return cls(np.broadcast_to(np.uint8(1), (len(y), max(n_lanes, y.shape[1]))), y)

    def lanes(self, chosen: Array) -> "Batch":
        """Some lanes, by their numbers in rising order."""
        if len(chosen) == len(self):
            return self
        y = self.y if self.y.shape[1] == 1 else self.y.take(chosen, axis=1)
        return Batch(self.weights.take(chosen, axis=1), y)

    def blocks(self) -> Iterator[tuple[slice, Floats, Floats]]:
        for rows in blocks(*self.weights.shape):
            yield rows, self.weights[rows].astype(np.float64, copy=False), self.y[rows]

    @cached_property
    def total(self) -> Floats:
        are_counts = self.weights.dtype == np.uint8  # which add up faster as they are
        return self.weights.sum(axis=0, dtype=np.uint32 if are_counts else None).astype(np.float64)


def coordinates(
    x: Floats, offset: Floats | None, rows: Array | slice, theta: Floats, n_linear: int
) -> list[Floats]:
    """The linear predictors of some rows, then the extra parameters, for theta[:, lane]."""
    x, p = x[rows], x.shape[1]
    product = np.multiply if p == 1 else np.matmul
    linear = [product(x, theta[k * p : (k + 1) * p]) for k in range(n_linear)]
    if offset is not None:
        linear[0] += offset[rows]
    return [*linear, *theta[n_linear * p :, None]]


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Of theta[parameter, lane]: each linear predictor's coefficients, and then the extras.

    A theta with a single lane serves every lane of a batch, and saves most of the work.
    """

    family: Family
    design: Rows
    offset: Floats | None
    penalty: Floats | None = None  # half this quadratic form in theta is subtracted

    @property
    def n_coefficients(self) -> int:
        return self.family.n_linear * self.design.p

    @property
    def size(self) -> int:
        return self.n_coefficients + len(self.family.extras)

    @cached_property
    def spans(self) -> list[slice]:
        """The parameters behind each coordinate."""
        p, first = self.design.p, self.n_coefficients
        linear = [slice(start, start + p) for start in range(0, first, p)]
        return linear + [slice(start, start + 1) for start in range(first, self.size)]

    def at(self, theta: Floats, rows: slice = slice(None)) -> list[Floats]:
        return coordinates(self.design.x, self.offset, rows, theta, self.family.n_linear)

    def log_likelihood(self, theta: Floats, batch: Batch) -> Floats:
        total = np.zeros(len(batch))
        for rows, w, y in batch.blocks():
            total += weighted_sum(w, self.family.logpdf(y, self.at(theta, rows)))
        return total

    def value(self, theta: Floats, batch: Batch) -> Floats:
        total = self.log_likelihood(theta, batch)
        if self.penalty is None:
            return total
        return total - (theta * (self.penalty @ theta)).sum(axis=0) / 2

    def gradient(self, theta: Floats, batch: Batch) -> Floats:
        total = np.zeros((self.size, len(batch)))
        for rows, w, y in batch.blocks():
            self._add_slopes(total, rows, w, self.family.score(y, self.at(theta, rows)))
        return total if self.penalty is None else total - self.penalty @ theta

    def hessian(self, theta: Floats, batch: Batch) -> Floats:
        """Minus the second derivatives, (size, size, lanes)."""
        return self._assembled(
            (rows, w, self.family.curvature(y, self.at(theta, rows)))
            for rows, w, y in batch.blocks()
        )

    def information(self, theta: Floats, batch: Batch) -> Floats:
        """The expected `hessian` of the coefficients."""
        return self._assembled(
            (rows, w, self.family.information(self.at(theta, rows)))
            for rows, w, _ in batch.blocks()
        )

    def log_jeffreys(self, theta: Floats, batch: Batch) -> Any:
        if self.family.information(self.at(theta[:, :1], slice(1))) is None:
            return 0.0
        return np.log(pivots_of(self.information(theta, batch))).sum(axis=0) / 2

    def firth(self, theta: Floats, batch: Batch) -> tuple[Floats, Floats, Floats]:
        """The value and gradient with Jeffreys' prior added, and a stand-in for their Hessian."""
        covariance, pivots = inverse(self.information(theta, batch))
        gradient, family, spans = self.gradient(theta, batch), self.family, self.spans

        def with_pseudo_rows() -> Iterator[tuple[slice, Floats, Matrix]]:
            for rows, w, _ in batch.blocks():
                x, z = self.design.x[rows], self.at(theta, rows)
                spread = [
                    [quadratic_forms(x, covariance[a, b]) for b in spans[: j + 1]]
                    for j, a in enumerate(spans)
                ]
                self._add_slopes(gradient, rows, w / 2, family.information_slope(z, spread))
                own = family.information(z)
                assert own is not None
                leverage = sum(
                    own[j][k] * spread[j][k] * (1 + (j != k))
                    for j in range(len(z))
                    for k in range(j + 1)
                )
                yield rows, w * (1 + leverage / len(z)), own

        hessian = self._assembled(with_pseudo_rows())
        return self.value(theta, batch) + np.log(pivots).sum(axis=0) / 2, gradient, hessian

    def per_row(self, values: list[Any]) -> Floats:
        """(rows, size, lanes): derivatives in the coordinates, as derivatives in theta."""
        x, n_linear = self.design.x[:, :, None], self.family.n_linear
        parts = [own[:, None] * x if k < n_linear else own[:, None] for k, own in enumerate(values)]
        return np.concatenate(parts, axis=1)

    def _add_slopes(self, total: Floats, rows: slice, w: Floats, slopes: list[Any]) -> None:
        for k, (span, slope) in enumerate(zip(self.spans, slopes, strict=True)):
            total[span] += self._projected(rows, w, slope, k < self.family.n_linear)

    def _projected(self, rows: slice, w: Floats, values: Floats, linear: bool) -> Floats:
        if not linear:
            return weighted_sum(w, values)
        x = self.design.x[rows].T
        return (x * values.T) @ w if values.shape[1] == 1 else x @ (w * values)

    def _assembled(self, parts: Iterator[tuple[slice, Floats, Any]]) -> Floats:
        """Add up curvatures in the coordinates, as a matrix in theta."""
        n_linear, sums = self.family.n_linear, dict[tuple[int, int], Floats]()
        for rows, w, matrix in parts:
            for j, entries in enumerate(matrix):
                for k, entry in enumerate(entries):
                    if j < n_linear:
                        part = self.design.gram(rows, w * entry)
                    else:
                        part = self._projected(rows, w, entry, k < n_linear)
                    sums[j, k] = part + sums[j, k] if (j, k) in sums else part
        size = self.spans[len(matrix) - 1].stop
        if len(sums) == 1:
            total = unpacked(sums[0, 0], size)
        else:
            total = np.empty((size, size, w.shape[1]))
            for (j, k), part in sums.items():
                a, b = self.spans[j], self.spans[k]
                total[a, b] = unpacked(part, self.design.p) if j < n_linear else part
                total[b, a] = total[a, b].swapaxes(0, 1)
        return total if self.penalty is None else total + self.penalty[:size, :size, None]


def weighted_sum(w: Floats, values: Floats) -> Floats:
    """Over the rows. A row of weight 0 counts for nothing, even where its value is infinite."""
    total = values[:, 0] @ w if values.shape[1] == 1 else np.einsum("ib,ib->b", w, values)
    return total if np.isfinite(total).all() else np.where(w != 0, w * values, 0).sum(axis=0)
