"""How much each row pulls a least-squares fit to itself, which makes its residual too small."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from bootwise.arrays import Floats, Ints, length

_EXACT = 1e-9  # 1 - leverage is rounding error below this
_COLLINEAR = 1e-10  # of the largest eigenvalue; cross products cannot resolve much less


def orthonormal(design: Floats) -> Floats:
    """A basis of the columns' span, whatever their units, and even if some are redundant."""
    if not design.size:
        return design
    sizes = np.array([length(column) for column in design.T])
    rows = design.T / np.where(sizes, sizes, 1)[:, None]
    for _ in range(2):  # cross products are quick, and a second pass makes them exact
        squares, axes = np.linalg.eigh(rows @ rows.T)
        if squares[0] <= _COLLINEAR * squares[-1]:
            basis, spreads, _ = np.linalg.svd(rows.T, full_matrices=False)
            return basis[:, spreads > spreads[0] * max(design.shape) * np.finfo(float).eps]
        rows = (axes / np.sqrt(squares)).T @ rows
    return rows.T


@dataclass(frozen=True)
class Leverage:
    values: Floats
    basis: Floats | None = None  # orthonormal, where the design matrix is known

    @classmethod
    def of(cls, given: Any, n: int) -> "Leverage":
        """From hat values, a design matrix, or None."""
        array = np.zeros(n) if given is None else np.array(given, dtype=np.float64)
        if array.ndim not in (1, 2) or len(array) != n or not np.isfinite(array).all():
            raise ValueError(
                f"leverage must hold a finite hat value, or a row of the design matrix, for each "
                f"of the {n:,} fitted values. It has shape {array.shape}."
            )
        if array.ndim == 2:
            basis = orthonormal(array)
            return cls(np.square(basis).sum(axis=1), basis)
        if array.min() < -_EXACT or array.max() > 1 + _EXACT:
            raise ValueError("Hat values lie from 0 to 1. A design matrix must have two axes.")
        return cls(array)

    def take(self, rows: Ints) -> "Leverage":
        return Leverage(self.values[rows], None if self.basis is None else self.basis[rows])

    @property
    def total(self) -> float:
        """The fit's degrees of freedom."""
        return float(self.values.sum())

    def scaled(self, residuals: Floats, power: float) -> Floats:
        return residuals * _inflation(self.values) ** power

    def held_out(self, residuals: Floats, unit: Ints) -> Floats:
        """The residuals from a fit without each row's unit: (I - H)⁻¹ e, with H the unit's own."""
        return self._within(unit, _inflation, residuals)

    def absorbed(self, errors: Floats, unit: Ints) -> Floats:
        """The part of errors[..., row] that columns of one unit alone take up in full."""
        return errors - self._within(unit, lambda own: np.where(own > 1 - _EXACT, 0.0, 1.0), errors)

    def _within(self, unit: Ints, f: Callable[[Floats], Floats], values: Floats) -> Floats:
        """Multiply each unit's values by f(H), where H is its own hat matrix and f(0) is 1."""
        if self.basis is None or unit.max() + 1 == len(unit):
            return values * f(self.values)
        changed, order = values.copy(), np.argsort(unit, kind="stable")
        for start, stop in pairwise([0, *np.bincount(unit).cumsum()]):
            rows = order[start:stop]
            axes, spreads, _ = np.linalg.svd(self.basis[rows], full_matrices=False)
            changed[..., rows] += (values[..., rows] @ axes * (f(spreads**2) - 1)) @ axes.T
        return changed


def _inflation(leverage: Floats) -> Floats:
    """1 / (1 - leverage), or 1 where the fit is exact and the residual is 0 anyway."""
    return 1 / np.where(leverage > 1 - _EXACT, 1, 1 - leverage)
