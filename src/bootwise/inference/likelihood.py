"""The confidence density and the implied likelihood (Efron 1993).

With z(θ) the normal score of the level at which θ is a BCa or ABC limit, and w = z + z0, the
confidence density is the derivative of Φ(z), and the likelihood is exp(-w² / 2).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from bootwise.arrays import Floats
from bootwise.inference.limits import Limits

_FEWEST_BEYOND = 5  # replicates; a limit with fewer beyond it is mostly noise


@dataclass(frozen=True)
class Unbounding:
    """A map of the statistic's range onto the whole line."""

    low: float
    high: float

    def to_line(self, theta: Floats) -> Floats:
        if np.isinf(self.low):
            return theta
        with np.errstate(divide="ignore"):
            above = np.log(np.maximum(theta - self.low, 0))
            below = 0 if np.isinf(self.high) else np.log(np.maximum(self.high - theta, 0))
        return above - below

    def from_line(self, y: Floats) -> Floats:
        if np.isinf(self.low):
            return y
        if np.isinf(self.high):
            return self.low + np.exp(np.minimum(y, 700))
        return self.low + (self.high - self.low) * expit(y)

    def slope(self, theta: Floats) -> Any:
        return 1.0 if np.isinf(self.low) else 1 / (theta - self.low) + 1 / (self.high - theta)


class ImpliedLikelihood:
    """z(θ) is interpolated between limits, and continues in a straight line beyond the last."""

    def __init__(self, limits: Limits, bounds: tuple[float, float] | None) -> None:
        from scipy.interpolate import PchipInterpolator

        self._z0, self._map = limits.z0, Unbounding(*(bounds or (-np.inf, np.inf)))
        self._y, self._z = _traced(limits, self._map.to_line)
        self.known = tuple(self._map.from_line(self._y[[0, -1]]).tolist())
        self._span = self._y[-1] - self._y[0]
        self._inner = PchipInterpolator((self._y - self._y[0]) / self._span, self._z)
        # Over the last unit of z, since the last step alone is noisy.
        first, last = np.interp(self._z[[0, -1]] + [1, -1], self._z, self._y)
        reach = min(1.0, self._z[-1] - self._z[0])
        self._slopes = reach / (first - self._y[0]), reach / (self._y[-1] - last)

    def _score(self, theta: Floats) -> tuple[Floats, Floats]:
        """z, and its derivative with respect to the unbounded θ."""
        y = self._map.to_line(theta)
        inside = y.clip(self._y[0], self._y[-1])
        share = (inside - self._y[0]) / self._span
        outer = np.where(y < inside, *self._slopes)
        slope = np.where(y == inside, self._inner(share, 1) / self._span, outer)
        return self._inner(share) + outer * (y - inside), slope

    def log_likelihood(self, theta: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return -np.square(self._score(theta)[0] + self._z0) / 2

    def density(self, theta: Floats) -> Floats:
        z, slope = self._score(theta)
        with np.errstate(all="ignore"):
            density = np.exp(-z * z / 2) / np.sqrt(2 * np.pi) * slope * self._map.slope(theta)
        return np.where(np.isinf(z), 0.0, density)

    def at(self, w: Floats) -> Floats:
        """Nearly the θ that have these values of w: good for laying out a grid."""
        z = w - self._z0
        inside = z.clip(self._z[0], self._z[-1])
        beyond = (z - inside) / np.where(z < inside, *self._slopes)
        return self._map.from_line(np.interp(inside, self._z, self._y) + beyond)


def _traced(limits: Limits, to_line: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
    """The limits and their normal scores, over the stretch in which they can be trusted."""
    # Wider steps for replicates smooth their noise out of the density.
    z = np.linspace(-6, 6, 49 if limits.resamples else 241)
    y = to_line(limits.at(ndtr(z)))
    usable = np.isfinite(y)
    if limits.levels is not None:
        levels = limits.levels(ndtr(z))
        usable &= np.minimum(levels, 1 - levels) * limits.resamples >= _FEWEST_BEYOND
    else:  # ABC's limits turn back far out; keep the rising stretch around the centre
        falls = np.flatnonzero(~(y[1:] > y[:-1]))
        first = falls[falls < len(z) // 2].max(initial=-1) + 1
        usable[:first] = usable[falls[falls >= len(z) // 2].min(initial=len(z)) + 1 :] = False
    y, z = y[usable], z[usable]
    if len(y) < 3 or y[0] == y[-1]:
        raise ValueError(
            "The limits take too few distinct values to imply a likelihood. Use more resamples, "
            "or for discrete data bw.bayesian_bootstrap with pseudo_counts."
        )
    starts = np.flatnonzero(np.diff(y, prepend=-np.inf) > 1e-9 * (y[-1] - y[0]))
    return y[starts], np.add.reduceat(z, starts) / np.diff(starts, append=len(z))
