"""The predictive distribution of new rows."""

from collections.abc import Callable, Hashable
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Array, Floats, Ints
from bootwise.inference.interval import Tails
from bootwise.messages import counted, warn
from bootwise.models.families.base import Family
from bootwise.models.families.categorical import Multinomial
from bootwise.models.inputs import encode_response
from bootwise.models.predictors.mixture import Mixture
from bootwise.schemes.streams import Seed, Stream, resolve_seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DRAWN = 6
_RUNAWAY = 0.1  # of the mean


class PredictiveDistribution:
    """One distribution for each new row, with the method names of SciPy's.

    Arguments broadcast against the rows, which lie on the last axis: ``cdf(y)`` pairs y[i] with row
    i, and ``cdf(grid[:, None])`` gives every row at every point. Without rows, as for
    ``predict()``, results have the shape of their argument.
    """

    def __init__(self, mixture: Mixture, shape: tuple[int, ...], title: str, response: str):
        self._mixture, self.shape, self._title, self._response = mixture, shape, title, response

    def _each(self, function: Callable[[Floats, Ints], Floats], values: Floats) -> Any:
        try:
            rows = np.arange(self._mixture.n_rows).reshape(self.shape)
            values, rows = np.broadcast_arrays(values, rows)
        except ValueError:
            raise ValueError(
                f"Values of shape {values.shape} do not match {counted(self.shape[0], 'row')}. "
                "Give one for each row, or values[:, None] for every row at every value."
            ) from None
        return function(values.ravel(), rows.ravel()).reshape(values.shape)[()]

    def _ordered(self) -> Mixture:
        if type(self._mixture.law) is Multinomial:
            raise TypeError("Classes have no order or mean. Use probabilities(), pmf or sample.")
        return self._mixture

    def logpdf(self, y: ArrayLike) -> Any:
        """The log density; for counts and classes, the log probability."""
        return self._each(self._mixture.logpdf, encode_response(y, self._mixture.law))

    def pdf(self, y: ArrayLike) -> Any:
        return np.exp(self.logpdf(y))

    logpmf, pmf = logpdf, pdf

    def cdf(self, y: ArrayLike) -> Any:
        """P(Y <= y)."""
        return self._tail(y, upper=False)

    def ccdf(self, y: ArrayLike) -> Any:
        """P(Y > y), accurate where 1 - cdf(y) would round to 0."""
        return self._tail(y, upper=True)

    def _tail(self, y: ArrayLike, upper: bool) -> Any:
        mixture = self._ordered()
        return self._each(partial(mixture.tail, upper=upper), encode_response(y, mixture.law))

    def icdf(self, p: ArrayLike) -> Any:
        """The least y with cdf(y) >= p."""
        return self._quantile(p, upper=False)

    def iccdf(self, p: ArrayLike) -> Any:
        """The least y with ccdf(y) <= p."""
        return self._quantile(p, upper=True)

    def _quantile(self, p: ArrayLike, upper: bool) -> Any:
        mixture, given = self._ordered(), np.asarray(p, dtype=np.float64)
        if not ((given >= 0) & (given <= 1)).all():
            raise ValueError(f"A probability must lie between 0 and 1, not {p!r:.60}.")

        def from_the_nearer_end(p: Floats, rows: Ints) -> Floats:
            out, far = np.empty(len(p)), p > 0.5
            out[~far] = mixture.quantile(p[~far], rows[~far], upper)
            out[far] = mixture.quantile(1 - p[far], rows[far], not upper)
            return out

        y = self._each(from_the_nearer_end, given)
        return y.astype(np.int64) if mixture.law.discrete and (np.abs(y) < 2**62).all() else y

    def median(self) -> Any:
        return self.icdf(0.5)

    def interval(
        self, confidence_level: float = 0.95, *, alternative: str = "two-sided"
    ) -> tuple[Any, Any]:
        """The limits between which a new response falls, both included. Counts get integers."""
        side = Tails.of(confidence_level, alternative).alternative
        tail = (1 - confidence_level) / (2 if side == "two-sided" else 1)
        return self.icdf(tail * (side != "less")), self.iccdf(tail * (side != "greater"))

    def mean(self) -> Any:
        return self._with_moments().mean().reshape(self.shape)[()]

    def variance(self) -> Any:
        return self._with_moments().variance().reshape(self.shape)[()]

    def _with_moments(self) -> Mixture:
        """Under a log link, a few rows can leave the mean infinite, and its estimate arbitrary."""
        mixture, law = self._ordered(), self._mixture.law
        is_exponential = isinstance(law, Family) and law.log_link and law.has_formulas
        if is_exponential and (count := int((mixture.runaway_share() > _RUNAWAY).sum())):
            warn(
                f"For {counted(count, 'row')} the upper tail is so heavy that one draw of the "
                "parameters decides the mean, which may be infinite. Use the median and intervals."
            )
        return mixture

    def standard_deviation(self) -> Any:
        return np.sqrt(self.variance())

    @property
    def classes(self) -> tuple[Hashable, ...] | None:
        """For the binomial and multinomial families."""
        return self._mixture.law.classes

    def probabilities(self) -> Floats:
        """Of each of `classes`, on the last axis."""
        if self.classes is None:
            raise TypeError("Only classes can all be listed. Use pmf(y) or pdf(y).")
        codes = np.arange(len(self.classes), dtype=np.float64).reshape(-1, *[1] * len(self.shape))
        return np.exp(self._each(self._mixture.logpdf, codes)).T

    def sample(self, size: int | None = None, rng: Seed = None) -> Any:
        """Draws of shape (size, rows).

        The rows of one draw share their parameters, so a sum over rows has the right spread.
        """
        if size is not None and not (isinstance(size, Integral) and size >= 1):
            raise ValueError(f"size must be a whole number of at least 1, not {size!r}.")
        generator = Stream.from_seed(resolve_seed(rng)).generator()
        drawn: Array = self._mixture.sample(size or 1, generator).T.reshape(size or 1, *self.shape)
        if self._mixture.law.discrete:
            drawn = drawn.astype(np.int64)
        if self.classes is not None:
            drawn = np.asarray(self.classes)[drawn]
        return drawn[0] if size is None else drawn

    def plot(self, ax: "Axes | None" = None, *, confidence_level: float = 0.95) -> "Axes":
        """Draw the densities of up to six rows, or else each row's interval; return the axes."""
        from bootwise.plots import predictions

        n_rows, law = self._mixture.n_rows, self._mixture.law
        words = {"title": self._title, "response": self._response}
        if self.classes is not None:
            shares = np.atleast_2d(self.probabilities())
            return predictions.class_shares(ax, shares, list(map(str, self.classes)), **words)
        low, high = map(np.atleast_1d, self.interval(confidence_level))
        if n_rows > _MOST_DRAWN:
            return predictions.ranges(ax, self.median(), low, high, confidence_level, **words)
        first, last = self.interval(max(0.995, confidence_level))
        grid = np.linspace(np.min(first), np.max(last), 400)
        grid = np.unique(grid.round()) if law.discrete else grid
        heights = self.pdf(grid[:, None])
        return predictions.densities(
            ax, grid, heights, (low, high), confidence_level, discrete=law.discrete, **words
        )

    def __repr__(self) -> str:
        rows = f" for {counted(self.shape[0], 'row')}" if self.shape else ""
        return f"<{self._title} of {self._response!r}{rows}>"
