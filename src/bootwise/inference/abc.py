"""ABC: BCa's limits from derivatives, with no resampling (DiCiccio and Efron 1992)."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from bootwise.arrays import Floats, binary_scale
from bootwise.engine.neighbours import Neighbourhood
from bootwise.inference.components import Component, Lookup, by_job, varied
from bootwise.inference.interval import ConfidenceInterval, Tails, interval_details, shaped
from bootwise.inference.labels import Labels
from bootwise.inference.limits import Limits
from bootwise.messages import warn

_CURVATURE_STEP = 0.01  # standard errors

NOT_SMOOTH = (
    "ABC needs derivatives with respect to the rows' weights. Quantiles, trimmed means and rank "
    "statistics have none; write a smooth function of your own with bw.stats.weighted or "
    "bw.stats.of_means. Or use method='bca'."
)


@dataclass(frozen=True)
class Constants:
    estimate: float
    sigma: float
    a: float
    z0: float
    c: float
    bias: float


class Derivatives:
    """A component's slopes and curvatures along the coordinates of each job."""

    def __init__(
        self, component: Component, observed: Lookup, near: Mapping[int, Neighbourhood]
    ) -> None:
        self._component = component
        self._near = {job: near[job] for job in by_job(component)}
        self.estimate = float(component.value(observed))
        self._slopes: dict[int, Floats] = {}
        bias, slope_size, kink_size, self._least_step = 0.0, 0.0, 0.0, np.inf
        for job, own in self._near.items():
            up, down = (
                varied(component, job, side, observed) - self.estimate
                for side in (own.up, own.down)
            )
            self._slopes[job] = (up - down) / (2 * own.step)
            bias += float(np.sum(own.multiplicity * (up + down) / own.step**2)) / 2
            slope_size += float(np.abs(up - down).sum())
            kink_size += float(np.abs(up + down).sum())
            self._least_step = min(self._least_step, float(np.min(own.step)))
        if not np.isfinite(bias) or kink_size > 0.5 * slope_size + 1e-12 * abs(self.estimate):
            raise ValueError(
                f"The statistic has a jump, a kink or no slope at these data. {NOT_SMOOTH}"
            )
        self._bias = bias

    def _normalise(self) -> float:
        """Scale the slopes to length 1, and return the length that they had."""
        scale = binary_scale(max(float(np.abs(own).max()) for own in self._slopes.values()))
        squares = (
            np.sum(self._near[job].multiplicity * (own / scale) ** 2)
            for job, own in self._slopes.items()
        )
        sigma = scale * float(np.sqrt(sum(squares)))
        self._slopes = {job: own / (sigma or 1) for job, own in self._slopes.items()}
        return sigma

    def _along(self, distances: Floats) -> Any:
        """The component along the least favourable direction, by standard errors moved."""
        values = {
            job: self._near[job].at(slopes[:, None] * distances)
            for job, slopes in self._slopes.items()
        }
        return self._component.value(lambda leaf: values[leaf.job][leaf.index])

    def limits(self) -> tuple[Limits, Constants]:
        origin, sigma = self._component.origin, self._normalise()
        if sigma == 0:
            raise ValueError(
                "The statistic does not move with the weights: the data show no variation, or it "
                f"is not smooth. {NOT_SMOOTH}"
            )
        a = sum(self._near[job].third_cumulant(own) for job, own in self._slopes.items()) / 6
        ends = self._along(np.array([-_CURVATURE_STEP, _CURVATURE_STEP])) - self.estimate
        c = float(ends.sum()) / (2 * sigma * _CURVATURE_STEP**2)
        z0 = float(ndtri(2 * ndtr(a) * ndtr(c - self._bias / sigma)))

        def at(alpha: Floats) -> Floats:
            w = z0 + ndtri(alpha)
            distance = w / (1 - a * w) ** 2
            # Far out the distance turns back, or else the statistic along it may.
            rising = np.abs(a * w) < 1
            distance = np.where(rising, distance, 0)
            limits = self._along(distance)
            if (1 + 2 * c * distance <= 0).any():
                rising &= distance * (limits - self._along(0.99 * distance)) >= 0
            return np.where(rising, origin + limits, np.nan)

        # Rounding in each second difference adds up to this share of sigma in the bias.
        size = sum(len(own) for own in self._slopes.values())
        noise = 2e-16 * abs(self.estimate) * np.sqrt(size) / self._least_step**2 / sigma

        def cautions(alpha: Floats) -> list[str]:
            return [
                "The statistic has too few digits left for ABC's derivatives. Subtract a constant "
                "from the data, or use method='bca'."
            ] * bool(noise > 0.01)

        return Limits("abc", at, cautions, z0=z0), Constants(
            origin + self.estimate, sigma, a, z0, c, self._bias
        )


class ABCInterval(ConfidenceInterval):
    """A `ConfidenceInterval` with ABC's constants, each a number or an array as `low` is.

    Attributes
    ----------
    estimate
    sigma
        The standard error by the delta method. It is smaller than the bootstrap's.
    a, z0, c
        The acceleration, the bias correction and the curvature.
    bias
    labels : list
    """

    estimate: Any
    sigma: Any
    a: Any
    z0: Any
    c: Any
    bias: Any
    labels: list[Hashable]


def abc_result(
    components: Sequence[Component],
    observed: Lookup,
    near: Mapping[int, Neighbourhood],
    tails: Tails,
    labels: Labels,
) -> ABCInterval:
    found = []
    for position, component in enumerate(components):
        with labels.naming(position):
            found.append(Derivatives(component, observed, near).limits())
    limits, constants = zip(*found, strict=True)
    details, warnings = interval_details(limits, tails, labels)
    for message in warnings:
        warn(message)
    for name in (each.name for each in fields(Constants)):
        details[name] = shaped([getattr(each, name) for each in constants], labels)
    return ABCInterval.create(**details, labels=labels.plain)
