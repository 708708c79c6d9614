"""The cubic smoothing spline."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Array, Floats
from bootwise.curves.base import Points, Smoother, SmootherTerm, check_numbers
from bootwise.curves.filtering import smooth
from bootwise.data.parts import Sample, Units
from bootwise.stats.base import Group, Term

_MOST_DF = 100  # that cross-validation considers
_FOLDS = 10  # of clusters


class SplineTerm(SmootherTerm):
    penalty: float  # for x from 0 to 1

    def fit(self, points: Points, weights: Array) -> Floats:
        return smooth(weights, points.x, points.y, points.unit, points.grid, self.penalty)[0]

    def _at_rows(self, log_penalty: float) -> tuple[float, float]:
        """The degrees of freedom, and the squared error of predicting each row without it."""
        own = self.points
        at_knots = smooth(self.observed, own.x, own.y, own.unit, self.knots, np.exp(log_penalty))
        fit, leverage = (each[self.knot_of_row, 0] for each in at_knots)
        counts = self.observed[own.unit, 0]
        with np.errstate(all="ignore"):
            errors = (own.y - fit) / (1 - leverage)
        return float(counts @ leverage), float(np.nan_to_num(counts @ errors**2, nan=np.inf))

    def df_at(self, penalty: float) -> float:
        return self._at_rows(np.log(penalty))[0]

    def _at_clusters(self, log_penalty: float) -> tuple[float, float]:
        """As `_at_rows`, but predicting each row without its cluster, whose rows are alike."""
        own, error = self.points, 0.0
        fold = np.full(len(self.observed), -1)
        present = np.unique(own.unit)
        fold[present] = np.arange(len(present)) % _FOLDS
        for k in range(fold.max() + 1):
            held, kept = fold[own.unit] == k, self.observed * (fold != k)[:, None]
            fit = smooth(kept, own.x, own.y, own.unit, own.x[held], np.exp(log_penalty))[0]
            error += np.square(own.y[held] - fit[:, 0]).sum()
        return self._at_rows(log_penalty)[0], float(np.nan_to_num(error, nan=np.inf))

    def _stiffest(self) -> float:
        """A log penalty under which the spline is a straight line to many digits."""
        return float(np.log(self.observed[self.points.unit].sum())) + 20

    def penalty_for(self, df: float) -> float:
        from scipy.optimize import brentq

        if not df < len(self.knots):
            raise ValueError(
                f"df must be below the {len(self.knots):,} distinct x{self.where}, not {df:g}."
            )
        high = self._stiffest()
        if self._at_rows(high)[0] >= df:
            return float(np.exp(high))
        low = high - 30
        while self._at_rows(low)[0] < df and low > -150:
            high, low = low, low - 10
        return float(np.exp(brentq(lambda t: self._at_rows(t)[0] - df, low, high, xtol=1e-9)))

    def cross_validated(self) -> float:
        """The score often has several dips, so all of the range is scanned before refining."""
        from scipy.optimize import minimize_scalar

        most, step = min(_MOST_DF, 1 + len(self.knots) / 2), 1.0
        in_clusters = len(np.unique(self.points.unit)) < self.n_rows
        judge = self._at_clusters if in_clusters else self._at_rows
        scan = [(judge(self._stiffest())[1], self._stiffest())]
        for log_penalty in np.arange(self._stiffest() - 20, -150, -step):
            df, score = judge(log_penalty)
            if not df <= most:
                break
            scan.append((score, log_penalty))
        best = min(scan)[1]
        bounds = best - step, best + step
        found = minimize_scalar(lambda t: judge(t)[1], bounds=bounds, options={"xatol": 0.01})
        return float(np.exp(found.x))


class SmoothingSpline(Smoother):
    def __init__(self, df: float | None, penalty: float | None, grid: ArrayLike | None) -> None:
        super().__init__("smoothing spline", grid)
        self.df, self.penalty = df, penalty

    def across(self, groups: Iterable[Group]) -> Self:
        """Groups share one df. With their own, unequal biases would pass for a difference."""
        groups = list(groups)
        own = super().across(groups)
        if len(groups) > 1 and self.df is None and self.penalty is None:
            bound = (own.bind([sample], [names], units)[None] for sample, names, units in groups)
            terms = (cast(SplineTerm, each) for each in bound)
            chosen, knots = zip(*((t.df_at(t.penalty), len(t.knots)) for t in terms), strict=True)
            own.df = min(float(np.mean(chosen)), min(knots) - 0.5)
        return own

    def term(self, sample: Sample, names: Sequence[Hashable], units: Units) -> Term:
        term = SplineTerm(sample, names, units, self.grid)
        if self.penalty is not None:
            term.penalty = self.penalty / term.span_of_x**3
        else:
            term.penalty = term.cross_validated() if self.df is None else term.penalty_for(self.df)
        return term.settled(f"df {term.df_at(term.penalty):.3g}")


def smoothing_spline(
    df: float | None = None, grid: ArrayLike | None = None, *, lam: float | None = None
) -> SmoothingSpline:
    """The cubic smoothing spline of the second column on the first. x may have ties.

    The penalty is settled once, on the data, and every resample is fitted with it. Beyond the
    data the curve continues as a straight line.

    Parameters
    ----------
    df : float, optional
        The degrees of freedom, 2 for a straight line. By default they are chosen by leaving out
        one row at a time, or a tenth of the clusters. Groups share the mean of their choices.
    grid : array_like, optional
        The x at which to give the curve. By default 51 points across the data.
    lam : float, optional
        Instead of `df`: the penalty on the integrated squared second derivative, as
        `scipy.interpolate.make_smoothing_spline` takes it.

    Examples
    --------
    >>> import bootwise as bw
    >>> spline = bw.curves.smoothing_spline(df=7, grid=[20, 60, 100])
    >>> bw.bootstrap(bw.datasets.cholesterol(), spline).estimate.round()
    array([ 6., 31., 68.])
    """
    check_numbers("smoothing_spline", df=df, lam=lam)
    if df is not None and lam is not None:
        raise ValueError("Give df or lam, not both.")
    if (df is not None and not df >= 2) or (lam is not None and not 0 < lam < np.inf):
        raise ValueError(f"df must be at least 2 and lam above 0, not {lam if df is None else df}.")
    return SmoothingSpline(df, lam, grid)
