"""A family from a SciPy distribution or a log density, with numerical derivatives."""

import copy
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from scipy import special

from bootwise.arrays import Array, Floats
from bootwise.messages import choose, unknown
from bootwise.models.families.base import Coordinates, Family, Matrix
from bootwise.schemes.parametric import shape_names

_LINKS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "identity": (np.positive, np.positive),
    "log": (np.log, np.exp),
    "logit": (special.logit, special.expit),
}
_SCORE_STEP, _CURVATURE_STEP = 1e-5, 3e-4  # each balances rounding against truncation


class Custom(Family):
    """Any law that is smooth in its parameters. No derivatives are needed.

    Parameters
    ----------
    model : SciPy distribution or callable
        A family such as ``scipy.stats.t``, or ``logpdf(y, **parameters)`` written with NumPy
        operations that broadcast.
    start : dict, optional
        Each free parameter with a rough value. The first is the one that follows the covariates.
        A function needs it. For a SciPy family that one is by default ``loc``, or ``scale`` if the
        values are positive, or the first shape if they are counts.
    links : dict, optional
        ``"identity"``, ``"log"`` or ``"logit"``: the scale on which a parameter is unbounded. A
        function's parameters have the identity. SciPy's have the log, but for ``loc`` and ``p``.
    support : (low, high), optional
        The range of a function's y. By default, all numbers.
    discrete : bool
        Whether a function gives the log probability of whole numbers.
    **fixed
        The parameters that are known, such as ``df=4``.

    Examples
    --------
    >>> import bootwise as bw, scipy.stats
    >>> robust = bw.families.Custom(scipy.stats.t, df=3)
    >>> bw.fit([1.0, 2.0, 3.0, 4.0, 50.0], family=robust).params.round(1).to_dict()
    {'Intercept': 2.6, 'log_scale': 0.9}
    """

    built_in = False

    def __init__(
        self,
        model: Any,
        start: Mapping[str, float] | None = None,
        *,
        links: Mapping[str, str] | None = None,
        support: tuple[float, float] = (-np.inf, np.inf),
        discrete: bool = False,
        **fixed: float,
    ) -> None:
        self._model, self._fixed, self._start = model, fixed, dict(start or {})
        self.has_formulas = hasattr(model, "shapes") and hasattr(model, "rvs")
        self.support, self.discrete, self._unit = support, discrete, 1.0
        if self.has_formulas:
            self._links = self._read_scipy_family()
        elif callable(model) and start:
            self._links = dict.fromkeys(start, "identity")
        else:
            raise TypeError(
                "Custom takes a SciPy family without its parameters, such as scipy.stats.t, or a "
                "function logpdf(y, mu, sigma) and start={'mu': 0, 'sigma': 1}."
            )
        for name, link in (links or {}).items():
            if name not in self._links:
                raise ValueError(unknown("free parameter", name, self._links))
            self._links[name] = choose("link", link, _LINKS)
        if not self._links:
            raise ValueError("Every parameter is fixed, so there is nothing to fit.")
        (self._linear, link), *others = self._links.items()
        self.name = model.name if self.has_formulas else "custom"
        self.extras = tuple(f"{own}_{name}".removeprefix("identity_") for name, own in others)
        self.log_link = link == "log"
        kind = "whole numbers" if self.discrete else "numbers"
        self.takes = f"{kind} between {self.support[0]:g} and {self.support[1]:g}"

    def _read_scipy_family(self) -> dict[str, str]:
        """Set the support, and return the free parameters with their links."""
        model = self._model
        shapes = shape_names(model)
        self.discrete = hasattr(model, "pmf")
        known = [*shapes, "loc"] + ["scale"] * (not self.discrete)
        given = {**self._start, **self._fixed}
        for name in given.keys() - known:
            raise ValueError(unknown("parameter", name, known))
        low, high = model.support(**{name: 0.5 if name == "p" else 1 for name in shapes} | given)
        self.support = float(low), float(high)
        if self.discrete or np.isfinite(high):
            usual = shapes
        else:
            usual = ["loc", "scale", *shapes] if np.isinf(low) else ["scale", *shapes]
        free = [name for name in dict.fromkeys([*self._start, *usual]) if name not in self._fixed]
        return {name: {"loc": "identity", "p": "logit"}.get(name, "log") for name in free}

    def _call(self, method: str, z: Coordinates, *values: Any, **options: Any) -> Any:
        free = zip(self._links.items(), z, strict=True)
        parameters = {name: _LINKS[link][1](value) for (name, link), value in free}
        function = getattr(self._model, method) if self.has_formulas else self._model
        return function(*values, **parameters, **self._fixed, **options)

    def logpdf(self, y: Floats, z: Coordinates) -> Floats:
        values = self._call("logpmf" if self.discrete else "logpdf", z, y)
        if np.shape(values) != np.broadcast_shapes(y.shape, z[0].shape):
            raise ValueError("The log density must return a value for each y, and not their sum.")
        return np.where(np.isnan(values), -np.inf, values)  # parameters out of their range

    def cdf(self, y: Floats, z: Coordinates) -> Floats:
        return self._call("cdf", z, y)

    def ccdf(self, y: Floats, z: Coordinates) -> Floats:
        return self._call("sf", z, y)

    def mean(self, z: Coordinates) -> Floats:
        return self._call("mean", z)

    def variance(self, z: Coordinates) -> Floats:
        return self._call("var", z)

    def sample(self, z: Coordinates, rng: np.random.Generator) -> Array:
        return self._call("rvs", z, size=z[0].shape, random_state=rng)

    def link(self, mean: Floats) -> Floats:
        return _LINKS[self._links[self._linear]][0](mean)

    def _moved(self, y: Floats, z: Coordinates, moves: Floats) -> Floats:
        return self.logpdf(y, [own + move for own, move in zip(z, moves, strict=True)])

    def _steps(self, size: float) -> Floats:
        return np.diag([size * self._unit] + [size] * len(self.extras))

    def score(self, y: Floats, z: Coordinates) -> list[Any]:
        steps = self._steps(_SCORE_STEP)
        return [(self._moved(y, z, a) - self._moved(y, z, -a)) / (2 * a.sum()) for a in steps]

    def curvature(self, y: Floats, z: Coordinates) -> Matrix:
        centre, steps = self.logpdf(y, z), self._steps(_CURVATURE_STEP)

        def bend(step: Floats) -> Any:
            return 2 * centre - self._moved(y, z, step) - self._moved(y, z, -step)

        bends = [bend(a) for a in steps]
        return [
            [
                (bends[j] if j == k else (bend(a + b) - bends[j] - bends[k]) / 2)
                / (a.sum() * b.sum())
                for k, b in enumerate(steps[: j + 1])
            ]
            for j, a in enumerate(steps)
        ]

    def adapted(self, y: Floats, classes: tuple[Hashable, ...] | None) -> Family:
        own = copy.copy(self)
        if self._links[self._linear] == "identity":
            own._unit = float(np.median(np.abs(y - np.median(y))) or y.std() or 1.0)
        return own

    def unit(self, y: Floats) -> float:
        return self._unit

    def _guess(self, name: str, usual: float) -> float:
        link = self._links[name]
        value = self._start.get(name, 0.5 if link == "logit" else usual)
        with np.errstate(all="ignore"):
            guess = float(_LINKS[link][0](value))
        if not np.isfinite(guess):
            raise ValueError(f"The start of {name!r}, {value!r}, has no {link}. Give another.")
        return guess

    def guess_linear(self, y: Floats) -> Floats:
        if self._linear == "loc" and "loc" not in self._start:
            return y
        usual = float(np.abs(y).mean()) if self._linear in ("scale", "mu") else 1.0
        return np.full(y.shape, self._guess(self._linear, usual or 1.0))

    def guess_extras(self, y: Floats, eta: Floats) -> list[float]:
        usual = {"scale": float(np.abs(y - eta).mean()) or 1.0, "df": 5.0}
        return [self._guess(name, usual.get(name, 1.0)) for name in list(self._links)[1:]]

    def dispersion(self, extras: Floats) -> dict[str, float]:
        others = zip(list(self._links.items())[1:], extras, strict=True)
        return {name: float(_LINKS[link][1](value)) for (name, link), value in others}

    def __repr__(self) -> str:
        return f"Custom({self.name})"
