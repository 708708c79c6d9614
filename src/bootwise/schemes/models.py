"""Fitted models that simulate data, and what BCa needs to know of each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.containers import wrap
from bootwise.data.table import Table
from bootwise.messages import counted
from bootwise.schemes.simulated import Simulated, SimulatedArray, SimulatedTables
from bootwise.schemes.streams import Stream

_POPULATION = 100_000  # rows


class Model(ABC):
    """A sampler of data sets shaped like `table`.

    BCa's acceleration is a sixth of the skewness of the score in the direction in which the
    statistic grows (Efron 1987). A model supplies the scores; the replicates give the direction.
    """

    is_positive = False  # it gives no negative values

    def __init__(self, table: Table, stream: Stream) -> None:
        self.table, self._stream = table, stream
        self.width = max(1, min(1000, 2**16 // (table.n_rows * len(table.names))))

    @abstractmethod
    def draw(self, start: int, stop: int) -> Simulated: ...

    @abstractmethod
    def scores(self, data: Simulated) -> Floats:
        """(parameters, resamples): the score of each data set, or its sufficient statistics."""

    def resized(self, n_rows: int, stream: Stream) -> "Model":
        """The same fit, simulating data sets of another size."""
        other = copy(self)
        Model.__init__(other, self.table.take(np.arange(n_rows) % self.table.n_rows), stream)
        return other

    def population(self) -> Table | None:
        """A sample so large that a statistic of it is the model's own value, if there is one."""
        return None

    def skewness(self, direction: Floats, simulated: Floats) -> float:
        """Of direction @ scores, of which `simulated` are centred draws."""
        return float(np.mean(simulated**3) / simulated.var() ** 1.5)


class Normal(Model):
    """The multivariate normal; by default the maximum likelihood fit."""

    def __init__(self, table: Table, stream: Stream, frozen: Any = None) -> None:
        super().__init__(table, stream)
        self._data = np.array([table.numbers(name) for name in table.names])
        self._mean, covariance = self._data.mean(axis=1), np.cov(self._data, ddof=0)
        self._own_root = self._root = _root(covariance)
        self._own_mean = self._mean
        if frozen is not None:
            if frozen.dim != len(self._data):
                columns = counted(len(self._data), "column")
                raise ValueError(f"The distribution has {frozen.dim} dimensions, for {columns}.")
            self._mean, self._root = frozen.mean, _root(frozen.cov)
        self._pairs = np.triu_indices(len(self._data))
        # With z the whitened rows, the means of z and of z z' - I are independent, with these sds.
        self._product_sd = np.where(self._pairs[0] == self._pairs[1], np.sqrt(2), 1)
        self.n_parameters = len(self._data) + len(self._product_sd)

    def draw(self, start: int, stop: int) -> Simulated:
        def chunk(generator: np.random.Generator) -> Floats:
            z = generator.standard_normal((len(self._mean), self.table.n_rows * self.width))
            return (self._root @ z + self._mean[:, None]).reshape(len(z), -1, self.width)

        return SimulatedArray(self.table, self._stream.variates(start, stop, self.width, chunk))

    def scores(self, data: Simulated) -> Floats:
        x = np.array([data.column(name) for name in self.table.names])
        z = np.tensordot(np.linalg.inv(self._root), x - self._mean[:, None, None], 1)
        products = np.einsum("ibn,jbn->ijb", z, z) / z.shape[-1] - np.eye(len(z))[:, :, None]
        means = np.vstack([z.mean(axis=-1), products[self._pairs] / self._product_sd[:, None]])
        scores: Floats = means * np.sqrt(z.shape[-1])
        return scores

    def population(self) -> Table:
        z = self._stream.generator().standard_normal((len(self._mean), _POPULATION))
        rows = self._root @ z + self._mean[:, None]
        return self.table.rebuilt(dict(zip(self.table.names, rows, strict=True)))

    def _unpack(self, scores: Floats, scale: Floats) -> tuple[Floats, Floats]:
        """The vector, and the symmetric matrix, that a score vector lists."""
        p = len(self._data)
        scores = scores / np.sqrt(self.table.n_rows)
        matrix = np.zeros((p, p))
        matrix[self._pairs] = matrix.T[self._pairs] = scores[p:] * scale
        return scores[:p], matrix

    def skewness(self, direction: Floats, simulated: Floats) -> float:
        return self.third_cumulant(direction / np.linalg.norm(direction))

    def third_cumulant(self, direction: Floats) -> float:
        """Exact: each row adds b'z + z'Az, whose third cumulant is 8 tr A³ + 6 b'Ab."""
        b, a = self._unpack(direction, self._product_sd / 2)
        return self.table.n_rows * float(8 * np.trace(a @ a @ a) + 6 * b @ a @ b)

    def with_scores(self, scores: Floats) -> Simulated:
        """For each column of `scores`, the data moved and stretched to have those scores."""
        z = np.linalg.solve(self._own_root, self._data - self._own_mean[:, None])
        values = np.full((*z.shape, scores.shape[1]), np.nan)
        for lane, own in enumerate(scores.T):
            shift, change = self._unpack(own, self._product_sd)
            spreads, axes = np.linalg.eigh(np.eye(len(z)) + change - np.outer(shift, shift))
            if spreads.min() > 0:
                moved = (axes * np.sqrt(spreads)) @ axes.T @ z + shift[:, None]
                values[:, :, lane] = self._own_root @ moved + self._own_mean[:, None]
        return SimulatedArray(self.table, values)


def _root(covariance: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(np.atleast_2d(covariance)), dtype=np.float64)
    except np.linalg.LinAlgError:
        raise ValueError(
            "A normal model needs more rows than columns, and no column that is constant or a "
            "combination of others."
        ) from None


class Distribution(Model):
    """A SciPy distribution of one variable with these parameter values."""

    def __init__(
        self,
        table: Table,
        stream: Stream,
        family: Any,
        parameters: Mapping[str, float],
        fixed: frozenset[str] = frozenset(),
    ) -> None:
        super().__init__(table, stream)
        self._family, self._parameters, self._fixed = family, dict(parameters), fixed
        self._log_density = getattr(family, "logpdf", None) or family.logpmf
        if any(np.ndim(value) for value in parameters.values()):
            raise ValueError("Each parameter must be one number. For one a row, use a simulator.")
        if np.isnan(family.support(**parameters)).any():
            raise ValueError(f"{parameters} are not valid parameters of {family.name}.")
        self.is_positive = family.support(**parameters)[0] >= 0

    def population(self) -> Table:
        levels = (self._stream.generator().permutation(_POPULATION) + 0.5) / _POPULATION
        values = self._family.ppf(levels, **self._parameters)
        return self.table.rebuilt({self.table.names[0]: values})

    def draw(self, start: int, stop: int) -> Simulated:
        def chunk(generator: np.random.Generator) -> Floats:
            size = (1, self.table.n_rows, self.width)
            drawn = self._family.rvs(**self._parameters, size=size, random_state=generator)
            return np.asarray(drawn, dtype=np.float64)

        return SimulatedArray(self.table, self._stream.variates(start, stop, self.width, chunk))

    @cached_property
    def _steps(self) -> list[tuple[dict[str, float], dict[str, float]]]:
        """Each free parameter a little up and down. One that moves the support has no score."""
        steps, own = [], self._parameters
        for name in (name for name in own if name not in self._fixed):
            step = 1e-5 * ((own.get("scale", 1) if name == "loc" else abs(own[name])) or 1)
            pair = ({**own, name: own[name] + step}, {**own, name: own[name] - step})
            if all(self._family.support(**each) == self._family.support(**own) for each in pair):
                steps.append(pair)
        return steps

    def _row_scores(self, x: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            slopes = [
                self._log_density(x, **up) - self._log_density(x, **down)
                for up, down in self._steps
            ]
        return np.nan_to_num(np.reshape(slopes, (len(slopes), *x.shape)), posinf=0, neginf=0)

    def scores(self, data: Simulated) -> Floats:
        scores: Floats = self._row_scores(data.column(self.table.names[0])).sum(axis=-1)
        return scores

    def skewness(self, direction: Floats, simulated: Floats) -> float:
        """From one row by quadrature on the normal scale, which has no Monte Carlo error."""
        from scipy.special import ndtr

        z = np.linspace(-7, 7, 1401)
        mass = np.exp(-z * z / 2) / np.exp(-z * z / 2).sum()
        score = direction @ self._row_scores(self._family.ppf(ndtr(z), **self._parameters))
        score -= mass @ score
        return float(mass @ score**3 / (mass @ score**2) ** 1.5 / np.sqrt(self.table.n_rows))


class Simulator(Model):
    """The user's ``simulate(data, rng)``."""

    def __init__(
        self,
        table: Table,
        stream: Stream,
        simulate: Callable[..., Any],
        sufficient: Callable[..., Any] | None,
    ) -> None:
        super().__init__(table, stream)
        self._simulate, self._sufficient = simulate, sufficient
        self.width = min(self.width, 50)
        self._n_kept = table.n_rows

    def resized(self, n_rows: int, stream: Stream) -> Model:
        """Copies of the rows give the same fit and more rows, of which the first are kept."""
        rows = np.arange(-(-n_rows // self.table.n_rows) * self.table.n_rows) % self.table.n_rows
        other = Simulator(self.table.take(rows), stream, self._simulate, self._sufficient)
        other._n_kept = n_rows
        return other

    def draw(self, start: int, stop: int) -> Simulated:
        return SimulatedTables([self._one(number) for number in range(start, stop)])

    def _one(self, number: int) -> Table:
        data = self.table.copies()
        rng = self._stream.child(number).generator()
        new = self._simulate(data[0] if len(data) == 1 else tuple(data), rng)
        arguments = [new] if len(data) == 1 else list(new)
        shapes = [[np.shape(wrap(each).native) for each in side] for side in (arguments, data)]
        if shapes[0] != shapes[1]:
            raise ValueError(
                f"The simulator must return data shaped like its input, {shapes[1]}, "
                f"not {shapes[0]}."
            )
        table = self.table.like(arguments)
        return table if self._n_kept == table.n_rows else table.take(np.arange(self._n_kept))

    @cached_property
    def _centres(self) -> dict[Any, float]:
        numeric = (name for name in self.table.names if self.table.is_numeric(name))
        return {name: float(self.table.numbers(name).mean()) for name in numeric}

    def scores(self, data: Simulated) -> Floats:
        if self._sufficient is not None:
            values = [self._sufficient(*data.table(lane).copies()) for lane in range(len(data))]
            return np.asarray(values, dtype=np.float64).reshape(len(data), -1).T
        if not self._centres:
            return np.empty((0, len(data)))
        x = np.array([data.column(name) - centre for name, centre in self._centres.items()])
        products = np.einsum("ibn,jbn->ijb", x, x)[np.triu_indices(len(x))]
        return np.vstack([x.sum(axis=-1), products])
