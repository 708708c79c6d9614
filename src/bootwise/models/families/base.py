"""What a family is to the fitter, and a law to a predictive distribution.

Both are functions of *coordinates* z: the linear predictors, each of shape (rows, lanes), and then
the extra parameters on an unbounded scale, each (1, lanes). A lane is one value of the parameters.
Responses are (rows, 1) or (rows, lanes).
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from bootwise.arrays import Array, Flags, Floats

Coordinates = Sequence[Any]
Matrix = list[list[Any]]  # the lower triangle: entry [j][k] for k <= j


class Law(ABC):
    """A distribution for each row and lane. Its functions are asked only inside `support`."""

    support = (-np.inf, np.inf)
    discrete = False
    classes: tuple[Hashable, ...] | None = None  # what the codes 0, 1, ... stand for
    has_formulas = True  # for more than the density

    @abstractmethod
    def logpdf(self, y: Floats, z: Coordinates) -> Floats: ...

    def cdf(self, y: Floats, z: Coordinates) -> Floats:
        raise NotImplementedError

    def ccdf(self, y: Floats, z: Coordinates) -> Floats:
        raise NotImplementedError

    def mean(self, z: Coordinates) -> Floats:
        raise NotImplementedError

    def variance(self, z: Coordinates) -> Floats:
        raise NotImplementedError

    def sample(self, z: Coordinates, rng: np.random.Generator) -> Array:
        """One value for each entry of z[0]."""
        raise NotImplementedError

    def contains(self, y: Floats) -> Flags:
        low, high = self.support
        if self.discrete:
            return (y >= low) & (y <= high) & (y == np.floor(y)) & np.isfinite(y)
        return (y > low) & (y < high)


class Family(Law):
    """A law whose first coordinates are linear in the covariates."""

    name: str
    takes = "finite numbers"
    n_linear = 1
    extras: tuple[str, ...] = ()  # the names of the other coordinates
    bounds = (-np.inf, np.inf)  # on the extras
    extra_precision = 0.0  # of the default prior on the extras, a normal about 0
    log_link = False
    built_in = True  # so threads may share it
    quadratic = False  # one Newton step is exact
    can_separate = False  # the likelihood may rise for ever along some direction
    mean_is_estimate = False  # without covariates, the fitted mean is the sample's

    @abstractmethod
    def link(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def score(self, y: Floats, z: Coordinates) -> list[Any]:
        """The derivatives of `logpdf` in each coordinate."""

    @abstractmethod
    def curvature(self, y: Floats, z: Coordinates) -> Matrix:
        """Minus the second derivatives."""

    def information(self, z: Coordinates) -> Matrix | None:
        """The expected curvature in the linear predictors; None where Jeffreys' prior is flat."""
        return None

    def information_slope(self, z: Coordinates, covariance: Matrix) -> list[Any]:
        """The derivatives of tr(information x covariance), which Firth's fit needs."""
        raise NotImplementedError

    def adapted(self, y: Floats, classes: tuple[Hashable, ...] | None) -> "Family":
        """The family once it has seen the response."""
        return self

    def unit(self, y: Floats) -> float:
        """The size of a large change in the linear predictor."""
        return 1.0

    def guess_linear(self, y: Floats) -> Floats:
        """(rows, n_linear), from which the first fit starts."""
        return self.link(y)

    def guess_extras(self, y: Floats, eta: Floats) -> list[float]:
        return [0.0] * len(self.extras)

    def precision(self, extras: Sequence[float]) -> float:
        """The reciprocal of the factor by which the deviance is scaled."""
        return 1.0

    def dispersion(self, extras: Floats) -> dict[str, float]:
        """The extra parameters on their usual scale."""
        pairs = zip(self.extras, np.exp(extras).tolist(), strict=True)
        return {name.removeprefix("log_"): value for name, value in pairs}


class Scaled(Family):
    """A family whose coefficients can be fitted first, and its dispersion from their deviance."""

    mean_is_estimate = True

    @abstractmethod
    def holding(self, extra: float) -> "Scaled":
        """The family with its dispersion known."""

    @abstractmethod
    def deviance(self, y: Floats, eta: Floats) -> Floats: ...

    @abstractmethod
    def least_deviance(self, y: Floats) -> float:
        """The mean deviance that rounding alone can leave."""

    @abstractmethod
    def best_extra(self, mean_deviance: Floats) -> Floats: ...

    def guess_extras(self, y: Floats, eta: Floats) -> list[float]:
        deviance = np.maximum(self.deviance(y, eta).mean(), self.least_deviance(y))
        return [float(self.best_extra(deviance))] * len(self.extras)


def check_positive(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise ValueError(f"{name} must be a positive number, or None to estimate it: {value!r}.")
