"""The space of possible data, as the problem of regions explores it.

Beyond ordinary resamples it needs resamples of other sizes, the points on the line from the data
to a resample, and resamples drawn as if such a point were the truth.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from bootwise.arrays import Flags, Floats
from bootwise.data.parts import Units
from bootwise.data.table import Table
from bootwise.schemes.models import Model
from bootwise.schemes.multinomial import CountSampler, FrequencySampler
from bootwise.schemes.parametric import Parametric
from bootwise.schemes.resamples import Weights
from bootwise.schemes.simulated import Simulated, SimulatedTables
from bootwise.schemes.streams import Stream

Batch = Any  # weights, simulated tables or estimates: whatever the world's samplers draw

_FINE_STEPS = 12
# A function of whole rows sees the point k / 2**s of the way as k copies of the resample beside
# 2**s - k copies of the data. Five steps place it within 1/64, and their errors cancel in the mean.
_WHOLE_STEPS = 5
_RIDGE = 0.01  # keeps the slopes finite where the boundary is flat and separates perfectly


class Source(Protocol):
    @property
    def width(self) -> int: ...

    def draw(self, start: int, stop: int) -> Batch: ...


class World(ABC):
    steps = _FINE_STEPS  # of bisection
    copies_rows = False  # points on a line are made of copies of the rows
    size: int  # of one resample, in numbers

    @abstractmethod
    def sampler(self, stream: Stream) -> Source:
        """Ordinary resamples."""

    @abstractmethod
    def rescaled(self, tenths: int, stream: Stream) -> tuple[float, Source]:
        """Resamples of about tenths / 10 times the data's size, with the exact ratio."""

    @abstractmethod
    def along(self, ends: Sequence[Batch], fractions: Floats, parts: int) -> Batch:
        """The points these fractions, multiples of 1 / parts, of the way to single resamples."""

    @abstractmethod
    def around(self, end: Batch, fraction: float, stream: Stream) -> Source:
        """Resamples drawn from the point this fraction of the way to a resample."""

    @abstractmethod
    def acceleration(self, batches: Iterable[tuple[Batch, Flags]]) -> float:
        """In the direction from the data towards the resamples that are flagged."""


class RowWorld(World):
    """Weights on the observed units. If `whole`, only whole numbers can be used."""

    def __init__(self, units: Units, *, whole: bool) -> None:
        self._units, self.size, self.copies_rows = units, len(units), whole
        self.steps = _WHOLE_STEPS if whole else _FINE_STEPS

    def sampler(self, stream: Stream) -> Source:
        return CountSampler(self._units, stream)

    def rescaled(self, tenths: int, stream: Stream) -> tuple[float, Source]:
        draws = np.maximum(self._units.draws * tenths // 10, 1)
        return int(draws.sum()) / self._units.total, CountSampler(self._units, stream, draws)

    def along(self, ends: Sequence[Weights], fractions: Floats, parts: int) -> Weights:
        weights = 1 - fractions + fractions * np.hstack([end.weights for end in ends])
        copies = parts if self.copies_rows else 1
        return Weights(weights * copies, self._units.total * copies)

    def around(self, end: Weights, fraction: float, stream: Stream) -> Source:
        tilted = 1 - fraction + fraction * end.weights[:, 0].astype(np.float64)
        return FrequencySampler(replace(self._units, frequencies=tilted), stream)

    def acceleration(self, batches: Iterable[tuple[Weights, Flags]]) -> float:
        # The skewness of one direction is mostly that of Poisson noise, so take their mean first.
        direction = np.zeros(self.size)
        for batch, flagged in batches:
            direction += batch.weights[:, flagged].sum(axis=1, dtype=np.float64) - flagged.sum()
        squares = direction @ direction
        return float((direction**3).sum() / (6 * squares**1.5)) if squares else 0.0


class ModelWorld(World):
    """Independent rows from a fitted model.

    Pooling copies of two data sets mixes their sufficient statistics, so a point on the line
    between them moves in the mean parameter of an exponential family.
    """

    steps, copies_rows = _WHOLE_STEPS, True

    def __init__(self, scheme: Parametric, model: Model) -> None:
        self._scheme, self._model, self._table = scheme, model, model.table
        self.size = model.table.n_rows * len(model.table.names)

    def sampler(self, stream: Stream) -> Source:
        return self._model.resized(self._table.n_rows, stream)

    def rescaled(self, tenths: int, stream: Stream) -> tuple[float, Source]:
        n_rows = max(self._table.n_rows * tenths // 10, 1)
        return n_rows / self._table.n_rows, self._model.resized(n_rows, stream)

    def _pooled(self, end: Simulated, fraction: float, parts: int) -> Table:
        count = round(fraction * parts)
        tables = [self._table] * (parts - count) + [end.table(0)] * count
        names = self._table.names
        return self._table.rebuilt(
            {name: np.concatenate([each.values(name) for each in tables]) for name in names}
        )

    def along(self, ends: Sequence[Simulated], fractions: Floats, parts: int) -> Simulated:
        pairs = zip(ends, fractions, strict=True)
        return SimulatedTables([self._pooled(end, fraction, parts) for end, fraction in pairs])

    def around(self, end: Simulated, fraction: float, stream: Stream) -> Source:
        pooled = self._pooled(end, fraction, 2 ** (self.steps + 1))
        return self._scheme.fit(pooled, stream).resized(self._table.n_rows, stream)

    def acceleration(self, batches: Iterable[tuple[Simulated, Flags]]) -> float:
        scores, flags = zip(*((self._model.scores(data), f) for data, f in batches), strict=True)
        centred = np.hstack(scores)
        centred -= centred.mean(axis=1, keepdims=True)
        direction = _normal_to_boundary(centred, np.concatenate(flags))
        linear = direction @ centred
        return self._model.skewness(direction, linear) / 6 if linear.any() else 0.0


def _normal_to_boundary(centred: Floats, flags: Flags) -> Floats:
    """By logistic regression. Least squares would lean towards scores that grow in a tail."""
    from scipy.optimize import minimize
    from scipy.special import expit

    spreads = centred.std(axis=1)
    spreads[spreads == 0] = 1
    signed = np.vstack([centred / spreads[:, None], np.ones(len(flags))]) * np.where(flags, 1, -1)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        margins = slopes @ signed
        value = np.logaddexp(0, -margins).sum() + _RIDGE * slopes @ slopes / 2
        return value, _RIDGE * slopes - signed @ expit(-margins)

    return minimize(loss, np.zeros(len(signed)), jac=True, method="L-BFGS-B").x[:-1] / spreads


class NormalWorld(World):
    """An estimate with normal errors of known covariance. Batches are (numbers, resamples)."""

    def __init__(self, estimate: Floats, root: Floats) -> None:
        self._estimate, self._root, self.size = estimate[:, None], root, len(estimate)

    def _source(self, centre: Floats, spread: float, stream: Stream) -> Source:
        width = max(1, min(500, 2**16 // self.size))

        def chunk(generator: np.random.Generator) -> Floats:
            return centre + spread * self._root @ generator.standard_normal((self.size, width))

        return Drawn(width, lambda start, stop: stream.variates(start, stop, width, chunk))

    def sampler(self, stream: Stream) -> Source:
        return self._source(self._estimate, 1.0, stream)

    def rescaled(self, tenths: int, stream: Stream) -> tuple[float, Source]:
        return tenths / 10, self._source(self._estimate, (10 / tenths) ** 0.5, stream)

    def along(self, ends: Sequence[Floats], fractions: Floats, parts: int) -> Floats:
        return self._estimate + fractions * (np.hstack(ends) - self._estimate)

    def around(self, end: Floats, fraction: float, stream: Stream) -> Source:
        return self._source(self.along([end], np.array([fraction]), 1), 1.0, stream)

    def acceleration(self, batches: Iterable[tuple[Floats, Flags]]) -> float:
        return 0.0


@dataclass(frozen=True)
class Drawn:
    """A source made of a function."""

    width: int
    draw: Callable[[int, int], Batch]
