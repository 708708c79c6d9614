"""Uncorrelated columns of equal size, in which every fit is well conditioned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bootwise.arrays import Floats, length
from bootwise.messages import listing

_COLLINEAR = 1e-7  # the share of a column that the ones before it leave unexplained


@dataclass(frozen=True)
class Basis:
    centre: Floats
    mixing: Floats  # the working columns are (x - centre) @ mixing
    to_coefficients: Floats  # from working coefficients to the user's
    spread: Floats  # of each column, on which scale the ridge acts; 0 for the intercept

    def working(self, x: Floats) -> Floats:
        return (x - self.centre) @ self.mixing

    @classmethod
    def of(cls, x: Floats, names: Sequence[str], ridge: float, unit: float) -> "Basis":
        n = len(x)
        constant = (x == x[0]).all(axis=0)
        intercept = np.flatnonzero(constant & (x[0] == 1))[:1]
        means = np.where(constant, x[0], x.mean(axis=0))
        spread = np.where(constant, 1.0, length(x - means) / np.sqrt(n))
        centre = means * len(intercept)
        centre[intercept] = spread[intercept] = 0
        rows = np.vstack([x - centre, np.diag(np.sqrt(ridge) * spread)])
        sizes = length(rows)
        sizes[sizes == 0] = 1
        triangle: Any = np.linalg.qr(rows / sizes, mode="r")
        dependent = np.flatnonzero(np.abs(np.diag(triangle)) < _COLLINEAR)
        if len(dependent):
            raise ValueError(_collinear(triangle, int(dependent[0]), names, n))
        mixing = np.linalg.inv(triangle) * (np.sqrt(n) * unit / sizes[:, None])
        to_coefficients = mixing.copy()
        to_coefficients[intercept] -= centre @ mixing
        return cls(centre, mixing, to_coefficients, spread)

    def roughness(self) -> Floats:
        """The sum of squared standardized coefficients, as a form in the working ones."""
        standardized = self.spread[:, None] * self.mixing
        return standardized.T @ standardized


def _collinear(triangle: Floats, column: int, names: Sequence[str], n_rows: int) -> str:
    if n_rows < len(names):
        return (
            f"{n_rows:,} rows cannot determine {len(names):,} coefficients, from "
            f"{names[column]!r} on. Use fewer columns, or a ridge penalty."
        )
    weights = np.linalg.solve(triangle[:column, :column], triangle[:column, column])
    others = [name for name, own in zip(names, weights, strict=False) if abs(own) > 1e-6]
    cause = f"is collinear with {listing(others)}" if others else "is constant"
    return (
        f"Column {names[column]!r} {cause}, so its effect cannot be told apart. Leave it out, or "
        "use a ridge penalty."
    )
