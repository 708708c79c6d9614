"""Bootstraps of a regression's residuals: the covariates stay, and the response is rebuilt."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Floats, Ints
from bootwise.data.dataset import DataOptions
from bootwise.data.parts import Units
from bootwise.data.table import Table
from bootwise.messages import choose
from bootwise.schemes.base import Plan, Scheme, Setting
from bootwise.schemes.jackknife import LeaveOut
from bootwise.schemes.leverage import Leverage
from bootwise.schemes.multinomial import IndexSampler
from bootwise.schemes.multipliers import Multipliers, check_weights, described
from bootwise.schemes.resamples import rows_width
from bootwise.schemes.simulated import SimulatedColumn
from bootwise.schemes.streams import Purpose

_POWERS = {"hc0": 0.0, "hc2": 0.5, "hc3": 1.0}  # of 1 - leverage, which divides each residual
_PROBES = 12
_FOLDS = 20


@dataclass(frozen=True)
class Fit:
    """One sample's share of a regression, with its rows in the user's order."""

    table: Table
    response: Hashable
    fitted: Floats
    residuals: Floats
    leverage: Leverage
    unit: Ints  # of each row

    def with_errors(self, errors: Floats) -> SimulatedColumn:
        """The data sets whose responses are the fit plus errors[resample, row]."""
        return SimulatedColumn(self.table, self.response, np.add(self.fitted, errors, order="C"))


class Refills:
    """The jackknife at fixed covariates: a unit's responses become what the others predict.

    For least squares that equals leaving the unit out, and the statistic still gets every row.
    """

    def __init__(self, fit: Fit, n_units: int, setting: Setting) -> None:
        units, stream = Units.plain(n_units), setting.stream.child(Purpose.JACKKNIFE)
        self._fit, self._groups = fit, LeaveOut(units, stream, ordered=True)
        self.pools, self.width = self._groups.pools, rows_width(len(fit.fitted))
        self._missed = fit.leverage.held_out(fit.residuals, fit.unit)

    def __len__(self) -> int:
        return len(self._groups)

    def draw(self, start: int, stop: int) -> SimulatedColumn:
        left_out = self._groups.draw(start, stop).weights.T[:, self._fit.unit] == 0
        return self._fit.with_errors(self._fit.residuals - left_out * self._missed)

    def restore(self, values: Floats, estimate: Floats) -> Floats:
        return values


class _FixedDesign(Plan):
    refusal = "it rests on resampling rows, and here they stay while the response is rebuilt"
    if_off_centre = "The fitted values must come from the model that the statistic fits."

    def __init__(self, fit: Fit, setting: Setting) -> None:
        self.fit, self.width = fit, rows_width(len(fit.fitted))
        self.deletions = Refills(fit, len(setting.part.units), setting)


class WildSampler(_FixedDesign):
    def __init__(self, fit: Fit, setting: Setting, weights: str, power: float) -> None:
        super().__init__(fit, setting)
        self.multipliers = Multipliers(weights, len(setting.part.units), setting.stream)
        self._residuals = fit.leverage.scaled(fit.residuals, power)

    def hidden(self) -> SimulatedColumn | None:
        """The data with errors of the usual size added where no residual would show them."""
        fit = self.fit
        noise = np.random.default_rng(0).standard_normal((_PROBES, len(fit.unit)))
        errors = fit.leverage.absorbed(noise * np.abs(fit.residuals).mean(), fit.unit)
        return fit.with_errors(fit.residuals + errors) if errors.any() else None

    def draw(self, start: int, stop: int) -> SimulatedColumn:
        multipliers = np.ascontiguousarray(self.multipliers.draw(start, stop).weights.T)
        return self.fit.with_errors(multipliers.take(self.fit.unit, axis=1) * self._residuals)


class ResidualSampler(_FixedDesign):
    def __init__(self, fit: Fit, setting: Setting) -> None:
        super().__init__(fit, setting)
        units = setting.part.units
        pool = np.empty(len(units))
        pool[fit.unit] = fit.leverage.scaled(fit.residuals, 0.5)
        self._pool = pool - units.per_unit(np.add.reduceat(pool, units.bounds[:-1]) / units.sizes)
        self._picker = IndexSampler(units, setting.stream)
        self.degrees_of_freedom = max(len(units) - max(fit.leverage.total, len(units.sizes)), 1)

    def draw(self, start: int, stop: int) -> SimulatedColumn:
        picked = self._picker.draw(start, stop).indices.take(self.fit.unit, axis=1)
        return self.fit.with_errors(self._pool[picked])


class _RegressionScheme(Scheme):
    as_rows = simulates = True

    def __init__(
        self,
        fitted: ArrayLike | None = None,
        residuals: ArrayLike | None = None,
        leverage: Any = None,
    ) -> None:
        self._awaits_fit = fitted is None and residuals is None and leverage is None
        if not self._awaits_fit:
            self._take(fitted, residuals, leverage)

    def of_fit(self, fitted: Floats, residuals: Floats, design: Floats) -> Self:
        """A copy that holds a model's fit, unless this one was given its own."""
        if not self._awaits_fit:
            return self
        own = copy.copy(self)
        own._take(fitted, residuals, design)
        return own

    def _take(self, fitted: Any, residuals: Any, leverage: Any) -> None:
        self._awaits_fit = False
        self._fitted, self._residuals = _column(fitted, "fitted"), _column(residuals, "residuals")
        self._leverage = Leverage.of(leverage, len(self._fitted))
        if len(self._residuals) != len(self._fitted):
            raise ValueError(
                f"fitted has {len(self._fitted):,} values and residuals {len(self._residuals):,}. "
                "Give one of each for every row."
            )

    def check(self, options: DataOptions) -> None:
        for name in ("per_cluster", "frequencies"):
            if getattr(options, name) is not None:
                raise ValueError(f"Each row has its own residual, so {name} does not apply.")

    def _fit(self, setting: Setting) -> Fit:
        sample, rows = setting.sample, setting.rows
        unit = np.arange(len(rows)) if sample.cluster is None else sample.cluster
        unit = unit[np.argsort(sample.table_rows(), kind="stable")]
        if self._awaits_fit:
            (fitted, residuals), leverage = _of_curve(setting, unit), Leverage.of(None, len(rows))
        elif sample.table.n_rows == len(self._fitted):
            fitted, residuals = self._fitted[rows], self._residuals[rows]
            leverage = self._leverage.take(rows)
        else:
            raise ValueError(
                f"The scheme has {len(self._fitted):,} fitted values, but the data have "
                f"{sample.table.n_rows:,} rows. Pass exactly the rows that were fitted."
            )
        response = _response(setting.table, fitted, residuals)
        return Fit(setting.table, response, fitted, residuals, leverage, unit)


def _of_curve(setting: Setting, unit: Ints) -> tuple[Floats, Floats]:
    """Held-out predictions and residuals, since a flexible curve's own residuals are too small."""
    fold = np.random.default_rng(0).permutation(unit.max() + 1)[unit] % _FOLDS
    for term in setting.terms:
        if (found := term.held_out(fold)) is not None:
            return found
    raise ValueError(
        "Give the scheme the fitted values and the residuals. Only a smoother from bw.curves, or "
        "the bootstrap method of a model from bw.fit, supplies its own."
    )


class Wild(_RegressionScheme):
    """Keep the covariates, and multiply each residual by a random number of variance 1.

    The errors may differ in variance and, with ``cluster=``, be correlated within clusters, each
    of which gets one multiplier. The response is the column that equals fitted + residuals.

    Parameters
    ----------
    fitted, residuals : array_like, shape (n,)
        For each row of the data. `FittedModel.bootstrap` supplies them, and the leverage. A
        smoother from `bootwise.curves` supplies its held-out predictions and their residuals.
    leverage : array_like, shape (n,) or (n, k), optional
        The hat values, or the design matrix from which they follow. Residuals are smaller than
        errors, and without this intervals are too short where k is not small against n. With
        clusters only the matrix can make up for all of that.
    weights : {"auto", "rademacher", "mammen", "webb"}
        The multipliers' law. ``"auto"`` is Rademacher's signs, or Webb's six points for under 12
        rows or clusters.
    correction : {"hc0", "hc2", "hc3"}, optional
        Divides each residual by 1, the root of 1 - leverage, or 1 - leverage, so that least
        squares has the covariance of that name. By default ``"hc2"``, or with clusters ``"hc0"``.

    Examples
    --------
    >>> import numpy as np, bootwise as bw
    >>> x, y = bw.datasets.cd4().to_numpy().T
    >>> fitted = np.polyval(np.polyfit(x, y, 1), x)
    >>> scheme = bw.schemes.Wild(fitted, y - fitted, np.vander(x, 2))
    >>> result = bw.bootstrap(y, lambda y: np.polyfit(x, y, 1)[0], scheme=scheme, rng=1)
    >>> round(result.estimate, 2), round(result.standard_error, 2)
    (1.03, 0.16)
    """

    def __init__(
        self,
        fitted: ArrayLike | None = None,
        residuals: ArrayLike | None = None,
        leverage: Any = None,
        *,
        weights: str = "auto",
        correction: str | None = None,
    ) -> None:
        super().__init__(fitted, residuals, leverage)
        self.weights = check_weights(weights)
        self.correction = correction and choose("correction", correction, _POWERS)
        if leverage is None and not self._awaits_fit and self.correction in ("hc2", "hc3"):
            raise ValueError(f"correction={correction!r} needs leverage.")

    def check(self, options: DataOptions) -> None:
        super().check(options)
        if options.strata is not None:
            raise ValueError("Wild keeps every row in its place, so leave strata out.")

    def sampler(self, setting: Setting) -> WildSampler:
        correction = self.correction or ("hc2" if setting.sample.cluster is None else "hc0")
        fit = self._fit(setting)
        if self._awaits_fit and self.correction:
            raise ValueError("A curve's residuals are held out already, so leave correction out.")
        return WildSampler(fit, setting, self.weights, _POWERS[correction])

    def describe(self, samplers: Sequence[WildSampler], unit: str) -> str:
        return described((each.multipliers for each in samplers), unit)


class Residual(_RegressionScheme):
    """Keep the covariates, and draw the residuals with replacement.

    The errors must share one law, or with ``strata=`` one in each stratum; otherwise use `Wild`.
    The arguments are as there. Residuals are divided by the root of 1 - leverage, and centred.
    """

    def check(self, options: DataOptions) -> None:
        super().check(options)
        if options.cluster is not None:
            raise ValueError("Residual takes the errors as independent. For clusters use Wild.")

    def sampler(self, setting: Setting) -> ResidualSampler:
        return ResidualSampler(self._fit(setting), setting)

    def unit(self, unit: str) -> str:
        return "residual"


def _column(values: ArrayLike, name: str) -> Floats:
    column = np.array(values)
    if column.ndim != 1 or column.dtype.kind not in "iuf" or not np.isfinite(column).all():
        raise ValueError(f"{name} must hold one finite number for each row, not {values!r:.60}.")
    return column.astype(np.float64)


def _response(table: Table, fitted: Floats, residuals: Floats) -> Hashable:
    """Matching it by value also shows that the rows are in the order of the fit."""
    numeric = [name for name in table.names if table.is_numeric(name)]
    gaps = [np.abs(fitted + residuals - table.numbers(name)).max() for name in numeric]
    allowed = 1e-4 * np.abs(residuals).max() + 1e-6 * np.abs(fitted).max()  # single precision
    matches = [(gap, position) for position, gap in enumerate(gaps) if gap <= allowed]
    if not matches:
        raise ValueError(
            "No column that the statistic reads equals fitted + residuals. Give raw residuals on "
            "the scale of the response, with the rows in the order of the data."
        )
    return numeric[min(matches)[1]]
