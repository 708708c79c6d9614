"""The one weighted fitter: maximum likelihood for a whole batch of resamples.

Every refit starts at the fit to the data. Least squares needs one step. Where rows are many, the
data's own Hessian serves all resamples, and an iteration is two matrix products. The rest take
Newton steps with halving.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from bootwise.arrays import Flags, Floats, Ints
from bootwise.models.families.base import Scaled
from bootwise.models.likelihood import Batch, Likelihood, weighted_sum
from bootwise.models.linalg import Rows, inverse, unpacked, uphill
from bootwise.models.rank import RankTest

_MOST_STEPS = 200
_GAIN = 1e-9  # twice the log likelihood left to gain, below which Newton's next step is the last
_SHARED_ERROR = 1e-3  # in standard errors: a tenth of the Monte Carlo error of 9999 resamples
_SLOWEST_RATE = 0.7
_LAST_STEP = 0.1  # at most, in standard errors or in the linear predictor
_ROWS_TO_SHARE = 15  # for each parameter; with fewer, resamples' Hessians differ too much
_FLAT = 1e-9  # curvature along a step at which the likelihood has no maximum
_UNSEEN_STEP = 1e-6  # with huge counts, rounding hides what a step this short gains
_FAR = 30.0  # stands in for an infinite linear predictor


class Status(IntEnum):
    CONVERGED = 0
    SEPARATED = 1  # the likelihood rises for ever; theta is where the fitter stopped
    DEFICIENT = 2  # the rows drawn do not determine every coefficient
    EXACT = 3  # no residual is left to estimate the dispersion from
    UNCONVERGED = 4


@dataclass(frozen=True)
class Fits:
    theta: Floats
    status: Ints
    drift: Floats  # the direction in which a separated fit runs off; otherwise 0

    @classmethod
    def pending(cls, start: Floats, n_lanes: int) -> "Fits":
        theta = np.repeat(start, n_lanes, axis=1)
        return cls(theta, np.full(n_lanes, Status.UNCONVERGED), np.zeros_like(theta))

    def put(self, lanes: Ints, other: "Fits") -> None:
        self.theta[:, lanes], self.drift[:, lanes] = other.theta, other.drift
        self.status[lanes] = other.status


class Fitter:
    """Maximizes `likelihood` from `start`, a column; with `firth`, times Jeffreys' prior."""

    def __init__(self, likelihood: Likelihood, y: Floats, start: Floats, firth: bool = False):
        self.likelihood, self.y, self.start, self.firth = likelihood, y, start, firth
        family, self.inner, self._from = likelihood.family, likelihood, start
        self._scaled = family if isinstance(family, Scaled) and family.extras else None
        if self._scaled is not None:
            penalty = None if likelihood.penalty is None else likelihood.penalty[:-1, :-1]
            held = self._scaled.holding(start[-1, 0])
            self.inner, self._from = replace(likelihood, family=held, penalty=penalty), start[:-1]
        self.rank = RankTest(likelihood.design)

    def fit(self, batch: Batch, *, precise: bool = False) -> Fits:
        """With `precise`, to the last digits, as a derivative in the weights needs."""
        deviance = np.full(len(batch), np.nan)
        with np.errstate(all="ignore"):
            if self._is_a_mean:
                fits = self._means(batch)
            elif not precise and self._is_least_squares and np.array_equal(batch.y, self.y):
                fits, deviance = self._least_squares(batch)
            else:
                fits = self._iterated(batch, precise)
            if self.likelihood.penalty is None and not self._is_a_mean:
                fits.status[self.rank.is_deficient(batch)] = Status.DEFICIENT
            return fits if self._scaled is None else self._with_dispersion(fits, batch, deviance)

    @cached_property
    def _is_a_mean(self) -> bool:
        inner, x = self.inner, self.inner.design.x
        plain = inner.offset is None and inner.penalty is None and not self.firth
        return plain and inner.family.mean_is_estimate and inner.size == 1 and not np.ptp(x)

    def _means(self, batch: Batch) -> Fits:
        means = sum(weighted_sum(w, y) for _, w, y in batch.blocks()) / batch.total
        eta, x = self.inner.family.link(means)[None], self.inner.design.x[0, 0]
        drift = np.where(np.isinf(eta), np.sign(eta), 0)
        status = np.where(drift[0], Status.SEPARATED, Status.CONVERGED)
        return Fits(np.where(drift, _FAR * drift, eta) / x, status, drift / x)

    @cached_property
    def _is_least_squares(self) -> bool:
        inner = self.inner
        return inner.family.quadratic and inner.penalty is None and self._shared_inverse is None

    @cached_property
    def _with_residuals(self) -> Rows:
        return Rows(np.hstack([self.inner.design.x, self.y - self.inner.at(self._from)[0]]))

    def _least_squares(self, batch: Batch) -> tuple[Fits, Floats]:
        """One cross product holds the Hessian, the gradient and the residuals' squares."""
        rows = self._with_residuals
        sums = unpacked(rows.cross_products(batch.weights), rows.p)
        slope, before = sums[-1, :-1], sums[-1, -1]
        step = uphill(sums[:-1, :-1], slope)
        after = before - (step * slope).sum(axis=0)
        fits = Fits(self._from + step, np.full(len(batch), Status.CONVERGED), np.zeros_like(step))
        return fits, np.where(after > before / 100, after, np.nan)  # else digits have cancelled

    def _iterated(self, batch: Batch, precise: bool) -> Fits:
        if precise or self._shared_inverse is None:
            return self._newton(batch, precise)
        fits = self._with_shared_hessian(batch, self._shared_inverse)
        if len(stragglers := np.flatnonzero(fits.status)):
            fits.put(stragglers, self._newton(batch.lanes(stragglers), precise))
        return fits

    @cached_property
    def _own_hessian(self) -> Floats:
        return self.inner.hessian(self._from, Batch.unweighted(self.y))[:, :, 0]

    @cached_property
    def _shared_inverse(self) -> Floats | None:
        inner, n = self.inner, self.inner.design.n
        if self.firth or n < _ROWS_TO_SHARE * inner.size or self._at_bound(self._from).any():
            return None
        if inner.family.quadratic and (inner.size <= 20 or n < 50 * inner.size):
            return None  # its own Hessian, once, costs less than several passes
        shared = inverse(self._own_hessian[:, :, None])[0][:, :, 0]
        return shared if np.isfinite(shared).all() else None

    def _with_shared_hessian(self, batch: Batch, shared: Floats) -> Fits:
        """Iterate while the steps shrink fast, stretching each by the last one's secant."""
        fits, active = Fits.pending(self._from, len(batch)), np.arange(len(batch))
        gradient = self.inner.gradient(self._from, batch)
        step = direction = shared @ gradient
        size = (gradient * direction).sum(axis=0)
        goal, theta = _SHARED_ERROR**2 * size, self._from + step
        for _ in range(40):
            new_gradient = self.inner.gradient(theta, batch)
            new_direction = shared @ new_gradient
            new_size = (new_gradient * new_direction).sum(axis=0)
            change, turn = new_gradient - gradient, new_direction - direction
            mix = (change * new_direction).sum(axis=0) / (change * turn).sum(axis=0)
            step = new_direction - np.nan_to_num(mix) * (step + turn)  # Anderson's, of depth 1
            theta, rate = theta + step, np.sqrt(new_size / size)
            inside = ~self._at_bound(theta).any(axis=0)
            done = inside & (new_size * (rate / (1 - rate)) ** 2 <= goal) & (rate < _SLOWEST_RATE)
            if self.inner.family.can_separate:
                # On the way to infinity the gradient shrinks just as fast, but the steps do not.
                length = (step * (self._own_hessian @ step)).sum(axis=0)
                done &= length < _LAST_STEP**2
                inside &= length < _LAST_STEP**2 + 100 * new_size
            fits.theta[:, active[done]] = theta[:, done]
            fits.status[active[done]] = Status.CONVERGED
            kept = np.flatnonzero(inside & ~done & (rate < 1) & (new_size > 0))
            if not len(kept):
                break
            gradient, direction, size = new_gradient, new_direction, new_size
            if len(kept) < len(active):
                active, batch, goal, size = active[kept], batch.lanes(kept), goal[kept], size[kept]
                theta, step, gradient, direction = (
                    each[:, kept] for each in (theta, step, gradient, direction)
                )
        return fits

    def _newton(self, batch: Batch, precise: bool) -> Fits:
        inner, trial = self.inner, self._from
        least = 1 + precise * (1 if inner.family.quadratic else 2)
        fits, active = Fits.pending(trial, len(batch)), np.arange(len(batch))
        steps, best = np.zeros_like(fits.theta), np.full(len(batch), -np.inf)
        for number in range(1, _MOST_STEPS + 1):
            own = batch.lanes(active)
            value, gradient, hessian = self._objective(trial, own)
            better = value >= best[active] - 1e-10 * (inner.design.n + np.abs(best[active]))
            better |= np.abs(steps[:, active]).max(axis=0) < _UNSEEN_STEP
            better &= np.isfinite(value + gradient.sum(axis=0) + np.trace(hessian))
            steps[:, active[~better]] /= 2
            moved, trial = active[better], np.broadcast_to(trial, gradient.shape)
            if not better.all():
                trial, gradient, hessian = (
                    each[..., better] for each in (trial, gradient, hessian)
                )
            fits.theta[:, moved], best[moved] = trial, value[better]
            step, converged, separated = self._direction(trial, gradient, hessian)
            if not (precise or self.firth):  # whose stand-in Hessian converges more slowly
                converged |= self._is_near(step, gradient)
                separated |= self._is_faultless(value[better], batch)
            converged &= (number >= least) & ~separated
            steps[:, moved] = step
            fits.theta[:, moved[converged]] = self._bounded(trial + step)[:, converged]
            fits.status[moved[converged]] = Status.CONVERGED
            fits.status[moved[separated]] = Status.SEPARATED
            fits.drift[:, moved[separated]] = step[:, separated]
            active = np.flatnonzero((fits.status == Status.UNCONVERGED) & np.isfinite(best))
            if not len(active):
                break
            trial = self._bounded(fits.theta[:, active] + steps[:, active])
        return fits

    def _is_near(self, step: Floats, gradient: Floats) -> Flags:
        """The step moves no row's linear predictor by over 0.1, so it leaves little behind it."""
        is_short = self.inner.design.n * np.square(step).sum(axis=0) < _LAST_STEP**2
        return is_short & ((gradient * step).sum(axis=0) < _SHARED_ERROR)

    def _is_faultless(self, value: Floats, batch: Batch) -> Flags:
        """Every row drawn has its own class as the likeliest, so the classes are separated."""
        inner = self.inner
        is_plain = inner.penalty is None and batch.weights.dtype.kind != "f"
        return (value > -np.log(2)) & (is_plain and inner.family.classes is not None)

    def _objective(self, theta: Floats, batch: Batch) -> tuple[Floats, Floats, Floats]:
        inner = self.inner
        if self.firth:
            return inner.firth(theta, batch)
        value = np.zeros(len(batch)) if inner.family.quadratic else inner.value(theta, batch)
        return value, inner.gradient(theta, batch), inner.hessian(theta, batch)

    def _direction(
        self, theta: Floats, gradient: Floats, hessian: Floats
    ) -> tuple[Floats, Flags, Flags]:
        """The next step, whether it is the last, and whether there is no end to them."""
        inner, family = self.inner, self.inner.family
        stiffest = np.maximum(np.diagonal(hessian).max(axis=1), inner.design.n)
        for j, pinned in enumerate(self._at_bound(theta), inner.n_coefficients):
            pinned = pinned & (gradient[j] * (theta[j] - np.mean(family.bounds)) > 0)
            gradient[j, pinned] = hessian[j, :, pinned] = hessian[:, j, pinned] = 0
            hessian[j, j, pinned] = stiffest[pinned]
        step = uphill(hessian, gradient)
        gain = (gradient * step).sum(axis=0)
        converged, separated = (gain < _GAIN) | family.quadratic, np.zeros(len(gain), bool)
        if family.can_separate and not self.firth:
            reach = np.square(step[: inner.n_coefficients]).sum(axis=0)
            separated = (gain < _FLAT * stiffest * reach) & (reach > 1e-8)
            converged &= reach <= 1e-8
        if not family.quadratic:  # parameters are of order 1, and a longer leap would overflow
            step /= np.maximum(1, np.abs(step).max(axis=0) / (3 + np.abs(theta).max(axis=0)))
        return step, converged, separated

    def _at_bound(self, theta: Floats) -> Flags:
        (low, high), extras = self.inner.family.bounds, theta[self.inner.n_coefficients :]
        return (extras <= low) | (extras >= high)

    def _bounded(self, theta: Floats) -> Floats:
        extras = theta[self.inner.n_coefficients :]
        np.clip(extras, *self.inner.family.bounds, out=extras)
        return theta

    @cached_property
    def _least_deviance(self) -> float:
        assert self._scaled is not None
        return self._scaled.least_deviance(self.y)

    def _with_dispersion(self, fits: Fits, batch: Batch, deviance: Floats) -> Fits:
        """`deviance` is NaN where it is not yet known."""
        family = self._scaled
        assert family is not None
        if len(lanes := np.flatnonzero(np.isnan(deviance))):
            theta = fits.theta[:, lanes]
            deviance[lanes] = sum(
                weighted_sum(w, family.deviance(y, self.inner.at(theta, rows)[0]))
                for rows, w, y in batch.lanes(lanes).blocks()
            )
        total = batch.total
        exact = ~(deviance > total * self._least_deviance)
        extra = np.where(exact, np.nan, family.best_extra(deviance / total))
        status = np.where(exact & (fits.status == Status.CONVERGED), Status.EXACT, fits.status)
        return Fits(np.vstack([fits.theta, extra]), status, np.vstack([fits.drift, 0 * total]))
