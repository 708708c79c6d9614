"""The fit as a statistic on the engine."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from bootwise.arrays import Array, Floats, length
from bootwise.data.dataset import Columns
from bootwise.data.parts import Sample, Units
from bootwise.models.estimate import Estimate
from bootwise.models.fitter import Fits, Status
from bootwise.models.information import group_sums
from bootwise.models.likelihood import Batch
from bootwise.models.linalg import inverse
from bootwise.schemes.resamples import Resamples
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import Statistic, Term, Traits, scaled_influence


def footprint(estimate: Estimate) -> int:
    """A refit's working memory, in bytes."""
    return 4 * estimate.n + 64 * estimate.size**2


def _are_nudges(weights: Array) -> bool:
    """Whether the weights are so near 1 that they serve a numerical derivative, as in ABC."""
    return weights.dtype.kind == "f" and bool(np.abs(weights - 1).mean() < 0.01)


class RefitTerm(Term):
    traits = Traits(smooth=True)
    has_errors = has_influence = True

    def __init__(self, fitted: Estimate, sample: Sample, units: Units, shown: slice) -> None:
        self._shown = shown
        self._fitted, self._units, self._name = fitted, units, sample.table.names[0]
        self._y = sample.table.numbers(self._name)[:, None]
        self._unit_of_row = None
        if sample.rows is not None:
            self._unit_of_row = np.empty(fitted.n, np.int64)
            own = np.arange(fitted.n) if sample.cluster is None else sample.cluster
            self._unit_of_row[sample.rows] = own
        self.outputs: tuple[Hashable, ...] = tuple(fitted.names[shown])
        self.footprint = footprint(fitted)
        self.compiled = fitted.family.built_in
        self.n_rows = fitted.n * (1 + fitted.size // 8)
        if np.array_equal(self._y, fitted.y):
            self.estimate = fitted.to_parameters[shown] @ fitted.theta[:, 0]
        else:
            self.estimate = self._refitted(Batch.unweighted(self._y))[0][:, 0]

    def traits_of(self, output: Hashable | None) -> Traits:
        """The jackknife's floor is not for a dispersion: near its bound, its log has no error."""
        position, lone = self.outputs.index(output), self._fitted.lone
        if position >= len(lone):
            return self.traits
        return replace(self.traits, leveraged=True, lone=bool(lone[position]))

    def batch(self, resamples: Resamples) -> Batch:
        weights = resamples.weights
        return Batch(weights if self._unit_of_row is None else weights[self._unit_of_row], self._y)

    def evaluate(self, resamples: Resamples) -> Floats:
        return self._refitted(self.batch(resamples))[0]

    def simulated(self, data: Simulated) -> Floats:
        return self._refitted(Batch.unweighted(np.array(data.column(self._name).T, order="C")))[0]

    def _refitted(self, batch: Batch) -> tuple[Floats, Fits]:
        """The user's parameters, with NaN for each that a resample does not determine."""
        fitted, weights = self._fitted, batch.weights
        fits = fitted.fitter.fit(batch, precise=_are_nudges(weights))
        values = fitted.to_parameters @ np.nan_to_num(fits.theta)
        values[np.isnan(fits.theta) | (fits.status == Status.UNCONVERGED)] = np.nan
        if fits.drift.any():
            values[fitted.drifting(fits.drift)] = np.nan
        if len(lanes := np.flatnonzero(fits.status == Status.DEFICIENT)):
            unseen = fitted.undetermined(weights[:, lanes])
            values[: len(unseen), lanes] = np.where(unseen, np.nan, values[: len(unseen), lanes])
        return values[self._shown], fits

    def influence(self, resamples: Resamples) -> Floats:
        return self._with_influence(resamples)[1]

    def with_errors(self, resamples: Resamples) -> Floats:
        values, influence = self._with_influence(resamples)
        return np.array([values, length(influence, axis=1)])

    def _with_influence(self, resamples: Resamples) -> tuple[Floats, Floats]:
        """Each resample's own sandwich."""
        fitted, batch = self._fitted, self.batch(resamples)
        likelihood, (values, fits) = fitted.likelihood, self._refitted(batch)
        with np.errstate(all="ignore"):
            scores = likelihood.per_row(fitted.family.score(batch.y, likelihood.at(fits.theta)))
            if self._unit_of_row is not None:
                scores = group_sums(scores, self._unit_of_row)
            hessian = likelihood.hessian(fits.theta, batch)
            # The trace of ridge lets a resample that lacks one level give the others' errors.
            hessian += 1e-10 * hessian * np.eye(fitted.size)[:, :, None]
            sizes = np.sqrt(np.abs(np.diagonal(hessian).T))
            sizes = sizes[:, None] * sizes
            pulls = fitted.to_parameters[self._shown] @ (inverse(hessian / sizes)[0] / sizes).T
            slopes = np.moveaxis(pulls @ scores.T, 0, -1)
            weights: Array = resamples.weights.astype(np.float64)
            return values, scaled_influence(slopes, weights, self._units)


class Refit(Statistic):
    """The parameters of a fit. Its data are the response alone; the covariates go with the rows."""

    def __init__(self, fitted: Estimate, with_dispersion: bool = True) -> None:
        self.name, self._fitted = f"{fitted.family.name} fit", fitted
        self._shown = slice(None if with_dispersion else fitted.likelihood.n_coefficients)

    def bind(
        self, samples: Sequence[Sample], columns: Sequence[Columns], units: Units
    ) -> dict[Hashable | None, Term]:
        return {None: RefitTerm(self._fitted, samples[0], units, self._shown)}

    def data(self) -> Any:
        """In the user's kind of frame, which results then return."""
        y, backend = self._fitted.y[:, 0], self._fitted.data.backend
        own: Any = backend
        return y if backend.is_pandas() else nw.from_dict({"y": y}, backend=own).to_native()
