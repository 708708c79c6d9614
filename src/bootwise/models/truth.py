"""A true law given by the user: training sets from it, and integrals over a new row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from bootwise.arrays import Floats

_RESPONSE_NODES, _COVARIATE_NODES = 20, 12
_NEW_ROWS = 100  # drawn afresh for each trial, where the covariates have no quadrature
_MOST_COUNTS = 2000
_TAIL = 1e-10


@dataclass(frozen=True)
class Nodes:
    """y[node, row] at x[row], with weights that add up to 1."""

    x: Floats
    y: Floats
    weights: Floats
    negative_entropy: float


class Truth:
    def __init__(self, truth: Any) -> None:
        self._covariates: Any = None
        self._response: Callable[[Floats], Any] = lambda _: truth
        if isinstance(truth, tuple) and len(truth) == 2 and callable(truth[1]):
            self._covariates, self._response = truth
        elif not _is_law(truth):
            raise TypeError(
                "truth must be a SciPy distribution with its parameters, or (covariates, "
                "response), where response(x) returns the distribution of y at each row of x."
            )

    def _law(self, x: Floats) -> Any:
        law = self._response(x[:, 0] if x.shape[1] == 1 else x)
        if not _is_law(law):
            raise TypeError(f"response(x) must return a SciPy distribution, not {law!r:.60}.")
        return law

    def _rows(self, count: int, generator: np.random.Generator) -> Floats:
        law = self._covariates
        if law is None:
            return np.empty((count, 0))
        x = (
            law.rvs(size=count, random_state=generator)
            if hasattr(law, "rvs")
            else law(count, generator)
        )
        return np.asarray(x, dtype=np.float64).reshape(count, -1)

    def draw(self, count: int, generator: np.random.Generator) -> tuple[Floats, Floats]:
        x = self._rows(count, generator)
        return x, np.asarray(self._law(x).rvs(size=count, random_state=generator), np.float64)

    def nodes(self, generator: np.random.Generator, n_rows: int = _NEW_ROWS) -> Nodes:
        return self._fixed_nodes or self._at(self._rows(n_rows, generator), np.ones(n_rows))

    @cached_property
    def _fixed_nodes(self) -> Nodes | None:
        law = self._covariates
        if law is None:
            return self._at(np.empty((1, 0)), np.ones(1))
        if not (_is_law(law) and hasattr(law, "pdf")):
            return None
        if not np.isfinite(law.support()).all():
            x, weights = _quadrature(law, _COVARIATE_NODES)
            return self._at(x, weights[:, 0])
        # Crowding the nodes at both ends keeps the rule exact enough for roots and powers of x.
        t, weights = special.roots_sh_legendre(_COVARIATE_NODES)
        return self._at(law.ppf(t * t * (3 - 2 * t))[:, None], weights * t * (1 - t))

    def _at(self, x: Floats, row_weights: Floats) -> Nodes:
        law = self._law(x)
        if hasattr(law, "pmf"):
            first, last = np.min(law.ppf(_TAIL)), np.max(law.isf(_TAIL))
            if not last - first < _MOST_COUNTS:
                raise ValueError(f"The true counts span more than {_MOST_COUNTS:,} values.")
            y = np.arange(first, last + 1)[:, None]
            weights, log_density = law.pmf(y), law.logpmf(y)
        else:
            y, weights = _quadrature(law, _RESPONSE_NODES)
            log_density = law.logpdf(y)
        weights = weights * row_weights
        weights /= weights.sum()
        entropy = float((weights * np.where(weights > 0, log_density, 0)).sum())
        return Nodes(x, np.broadcast_to(y, weights.shape), weights, entropy)


def _is_law(law: Any) -> bool:
    return hasattr(law, "ppf") and hasattr(law, "dist")


def _quadrature(law: Any, count: int) -> tuple[Floats, Floats]:
    """Gauss and Hermite's rule on the normal scores, as columns."""
    z, weights = (own[:, None] for own in special.roots_hermitenorm(count))
    tail = special.ndtr(-np.abs(z))
    return np.where(z < 0, law.ppf(tail), law.isf(tail)), weights
