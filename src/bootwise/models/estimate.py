"""A family fitted to observations, in working coordinates."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from bootwise.arrays import Array, Flags, Floats, Ints
from bootwise.messages import listing
from bootwise.models.basis import Basis
from bootwise.models.families.base import Family
from bootwise.models.families.categorical import Multinomial
from bootwise.models.families.counts import Poisson
from bootwise.models.fitter import Fitter, Status
from bootwise.models.inputs import MAX_PARAMETERS, Observations
from bootwise.models.likelihood import Batch, Likelihood
from bootwise.models.linalg import Rows

_LEADING = 0.25


class Estimate:
    """`theta` is the maximum likelihood estimate; where there is none, Firth's."""

    def __init__(self, data: Observations, family: Family, ridge: float = 0.0) -> None:
        self.data, self.family, self.ridge, self.y = data, family, ridge, data.y
        self.n, self.p = data.x.shape
        self.size = family.n_linear * self.p + len(family.extras)
        if self.size > MAX_PARAMETERS:
            raise ValueError(
                f"The model has {self.size:,} parameters, and the limit is {MAX_PARAMETERS}. Look "
                "for a column of text or a response with very many levels."
            )
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise ValueError(f"Two parameters would be named {repeated[0]!r}. Rename that column.")
        self.basis = Basis.of(data.x, data.schema.names, ridge, family.unit(data.y))
        self.likelihood = Likelihood(family, Rows(self.basis.working(data.x)), data.offset)
        self.whole = Batch.unweighted(data.y)
        self._guess = self._first_guess()
        self._penalize(self._guess)
        fits = Fitter(self.likelihood, self.y, self._guess).fit(self.whole, precise=True)
        self.theta, self.fault = fits.theta, self._fault(Status(fits.status[0]), fits.drift)
        if self.fault is not None:
            if fits.status[0] != Status.SEPARATED or not self.has_firth:
                raise ValueError(self.fault)
            self.theta = self.firth.start
        self._penalize(self.theta)
        self.fitter = Fitter(self.likelihood, self.y, self.theta)

    def _first_guess(self) -> Floats:
        x, family, offset = self.likelihood.design.x, self.family, self.data.offset
        target = family.guess_linear(self.y) - (0 if offset is None else offset)
        coefficients = x.T @ target / (self.n * family.unit(self.y) ** 2)  # x is orthogonal
        eta = x @ coefficients + (0 if offset is None else offset)
        with np.errstate(all="ignore"):
            return np.append(coefficients.T, family.guess_extras(self.y, eta))[:, None]

    def _penalize(self, theta: Floats) -> None:
        """The ridge is added to the deviance, so in the likelihood it scales with the precision."""
        if self.ridge and self.basis.spread.any():
            precision = self.family.precision(theta[self.likelihood.n_coefficients :, 0].tolist())
            penalty = self._for_each_predictor(self.ridge * precision * self.basis.roughness(), 0)
            self.likelihood = replace(self.likelihood, penalty=penalty)

    def _for_each_predictor(self, matrix: Floats, for_extras: float) -> Floats:
        whole = for_extras * np.eye(self.size)
        for span in self.likelihood.spans[: self.family.n_linear]:
            whole[span, span] = matrix
        return whole

    def _fault(self, status: Status, drift: Floats) -> str | None:
        response = self.data.schema.response
        if status == Status.CONVERGED:
            return None
        if status == Status.EXACT:
            return (
                f"The model fits {response!r} exactly, which leaves nothing to estimate its "
                "spread from. Use more rows or fewer columns, or give the family its dispersion."
            )
        if status != Status.SEPARATED:
            return (
                f"The fit of {response!r} did not converge. The likelihood may have no maximum, "
                "or not be smooth. Try other starting values, fewer parameters or a ridge penalty."
            )
        if not np.ptp(self.y):
            remedy = "" if self.has_firth else " The 'poisson' family can still predict it."
            return f"The response {response!r} never varies, so its best fit is infinite.{remedy}"
        # Under complete separation every coefficient drifts, so name those that lead.
        moves = np.abs(self.to_parameters @ drift)[: self.likelihood.n_coefficients, 0]
        moves *= np.tile(self.basis.spread, self.family.n_linear)
        names = [self.names[j] for j in np.flatnonzero(moves >= _LEADING * moves.max())]
        return (
            f"The best fit is infinite, because some values of {response!r} are predicted "
            f"perfectly (separation) by {listing(names)}. Pool or drop those columns, or use a "
            "ridge penalty."
        )

    def require_maximum(self) -> None:
        if self.fault is not None:
            raise ValueError(f"{self.fault} The 'auto' and 'bayes' predictors work as it is.")

    @property
    def has_firth(self) -> bool:
        return isinstance(self.family, Multinomial | Poisson)

    @cached_property
    def firth(self) -> Fitter:
        """The fitter under Jeffreys' prior, started at its fit to the data."""
        fits = Fitter(self.likelihood, self.y, self._guess, firth=True).fit(self.whole)
        return Fitter(self.likelihood, self.y, fits.theta, firth=True)

    @cached_property
    def names(self) -> list[str]:
        names = list(self.data.schema.names)
        if type(self.family) is Multinomial:
            names = [f"{label}: {name}" for label in self.family.classes[1:] for name in names]
        return [*names, *self.family.extras]

    @cached_property
    def to_parameters(self) -> Floats:
        """From working coordinates to the user's."""
        return self._for_each_predictor(self.basis.to_coefficients, 1)

    def drifting(self, drift: Floats) -> Flags:
        """Which of the user's parameters move along these working directions."""
        rows = self.to_parameters / np.abs(self.to_parameters).max(axis=1, keepdims=True)
        return np.abs(rows @ drift) > 1e-5 * np.abs(drift).max(axis=0)

    def undetermined(self, weights: Array) -> Flags:
        """(coefficients, lanes): those of the user's that the rows drawn say nothing of."""
        rows = self.basis.to_coefficients
        rows = rows / np.abs(rows).max(axis=1, keepdims=True)
        unseen = np.abs(rows @ self.fitter.rank.null_spaces(weights)).max(axis=2).T
        return np.tile(unseen > 1e-7, (self.family.n_linear, 1))

    @cached_property
    def lone(self) -> Flags:
        """The coefficients that some one row or cluster is needed for, as by a level of its own."""
        lone, x = np.zeros(self.likelihood.n_coefficients, bool), self.likelihood.design.x
        if self.likelihood.penalty is None:
            leverage = np.bincount(self.unit_of_row, np.einsum("ij,ij->i", x, x))  # x is orthogonal
            for unit in np.flatnonzero(leverage * self.p > 0.999 * leverage.sum()):
                lone |= self.undetermined((self.unit_of_row != unit)[:, None])[:, 0]
        return lone

    @cached_property
    def unit_of_row(self) -> Ints:
        return np.arange(self.n) if self.data.cluster is None else self.data.cluster

    @cached_property
    def n_units(self) -> int:
        return int(self.unit_of_row.max()) + 1

    @cached_property
    def stratum_of_unit(self) -> Ints:
        strata = np.zeros(self.n_units, np.int64)
        if self.data.strata is not None:
            strata[self.unit_of_row] = self.data.strata
        return strata
