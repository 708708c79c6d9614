"""A true law given by the user: training sets from it, and integrals over a new row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from bootwise.arrays import Floats

Rule = tuple[Floats, Floats]  # normal scores, and their weights

_SCORES = np.linspace(-7, 7, 701)
_EVEN_RULE: Rule = _SCORES, np.exp(-(_SCORES**2) / 2)
_HERMITE_RULE: Rule = special.roots_hermitenorm(20)
_COVARIATE_NODES = 12
_NEW_ROWS = 100  # drawn afresh for each trial, where the covariates have no quadrature
_MOST_COUNTS = 2000
_TAIL, _SLIGHT = 1e-10, 1e-6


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
                "truth must be a frozen SciPy distribution, as scipy.stats.norm(0, 2), or "
                "(covariates, response), where response(x) gives the law of y at each row."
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

    def refined(self, nodes: Nodes) -> Nodes:
        """The same rows, under a rule too slow for each trial that also copes with kinks."""
        return self._at(nodes.x, nodes.weights.sum(axis=0), _EVEN_RULE)

    @cached_property
    def _fixed_nodes(self) -> Nodes | None:
        law = self._covariates
        if law is None:
            return self._at(np.empty((1, 0)), np.ones(1))
        if not (_is_law(law) and hasattr(law, "pdf")):
            return None
        if not np.isfinite(law.support()).all():
            x, weights = _quadrature(law, special.roots_hermitenorm(_COVARIATE_NODES))
            return self._at(x, weights[:, 0])
        # Crowding the nodes at both ends keeps the rule exact enough for roots and powers of x.
        t, weights = special.roots_sh_legendre(_COVARIATE_NODES)
        return self._at(law.ppf(t * t * (3 - 2 * t))[:, None], weights * t * (1 - t))

    def _at(self, x: Floats, row_weights: Floats, rule: Rule = _HERMITE_RULE) -> Nodes:
        law = self._law(x)
        if hasattr(law, "pmf"):
            first, last = np.min(law.ppf(_TAIL)), np.max(law.isf(_TAIL))
            if not last - first < _MOST_COUNTS:
                raise ValueError(f"The true counts span more than {_MOST_COUNTS:,} values.")
            y = np.arange(first, last + 1)[:, None]
            weights, log_density = law.pmf(y), law.logpmf(y)
        else:
            y, weights = _quadrature(law, rule)
            log_density = law.logpdf(y)
            # A far quantile can round to the end of the support, where the density may be infinite.
            weights = np.where(np.isinf(log_density) & (weights < _SLIGHT), 0, weights)
        weights = weights * row_weights
        weights /= weights.sum()
        entropy = float((weights * np.where(weights > 0, log_density, 0)).sum())
        return Nodes(x, np.broadcast_to(y, weights.shape), weights, entropy)


def _is_law(law: Any) -> bool:
    return hasattr(law, "ppf") and hasattr(law, "dist")


def _quadrature(law: Any, rule: Rule) -> tuple[Floats, Floats]:
    """Values of the law and their weights, as columns."""
    z, weights = (own[:, None] for own in rule)
    tail = special.ndtr(-np.abs(z))
    return np.where(z < 0, law.ppf(tail), law.isf(tail)), weights
