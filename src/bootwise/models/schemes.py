"""The schemes that rest on a fit: responses simulated from it, or rebuilt from its residuals."""

from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.table import Table
from bootwise.messages import choose, listing
from bootwise.models.estimate import Estimate
from bootwise.models.families.continuous import Gaussian
from bootwise.models.likelihood import Batch
from bootwise.models.predictors.ensemble import Ensemble
from bootwise.models.predictors.mixture import mixture_of
from bootwise.schemes.base import Scheme
from bootwise.schemes.blocks import Blocks, Stationary
from bootwise.schemes.models import Model
from bootwise.schemes.parametric import Parametric
from bootwise.schemes.regression import Residual, Wild
from bootwise.schemes.simulated import Simulated, SimulatedArray
from bootwise.schemes.streams import Stream

_NAMED = {"wild": Wild, "residual": Residual, "blocks": Blocks, "stationary": Stationary}
SCHEMES = ("parametric", *_NAMED)
ModelScheme = Parametric | Wild | Residual | Blocks | Stationary


class FitSimulator(Model):
    """New responses from the fit, at the same covariates."""

    def __init__(self, fitted: Estimate, table: Table, stream: Stream) -> None:
        super().__init__(table, stream)
        self._fitted = fitted
        plugin = Ensemble.of(fitted.family, fitted.theta)
        self._law = mixture_of([plugin], fitted.likelihood.design.x, fitted.data.offset, fitted.y)

    def responses(self, start: int, stop: int) -> Floats:
        def chunk(generator: np.random.Generator) -> Floats:
            return self._law.sample(self.width, generator)

        return self._stream.variates(start, stop, self.width, chunk)

    def draw(self, start: int, stop: int) -> Simulated:
        return SimulatedArray(self.table, self.responses(start, stop)[None])

    def scores(self, data: Simulated) -> Floats:
        y = data.column(self.table.names[0]).T
        return self._fitted.likelihood.gradient(self._fitted.theta, Batch.unweighted(y))


class FromFit(Parametric):
    is_fitted = False  # as for a family, any one sample may be handed to `fit`

    def __init__(self, fitted: Estimate) -> None:
        fitted.require_maximum()
        self._fitted = fitted

    def fit(self, table: Table, stream: Stream) -> FitSimulator:
        return FitSimulator(self._fitted, table, stream)

    def __repr__(self) -> str:
        return f"FromFit({self._fitted.family.name})"


def resolve_scheme(scheme: Any, fitted: Estimate) -> ModelScheme | None:
    if scheme is None:
        return None
    if not isinstance(scheme, ModelScheme):
        if isinstance(scheme, Scheme):
            raise ValueError(f"A model takes the schemes {listing(SCHEMES)}, and no other.")
        name = choose("scheme", scheme, SCHEMES)
        scheme = FromFit(fitted) if name == "parametric" else _NAMED[name]()
    if isinstance(scheme, Blocks | Stationary):
        return scheme
    if isinstance(scheme, Wild | Residual):
        return _with_residuals(scheme, fitted)
    if fitted.data.cluster is not None:
        raise ValueError("A parametric scheme simulates independent rows, so not clusters.")
    if fitted.data.schema.encoder.columns and not isinstance(scheme, FromFit):
        raise ValueError("With covariates, write scheme='parametric' to simulate from the fit.")
    return scheme


def is_least_squares(fitted: Estimate) -> bool:
    return isinstance(fitted.family, Gaussian) and fitted.likelihood.penalty is None


def _with_residuals(scheme: Wild | Residual, fitted: Estimate) -> Wild | Residual:
    if not is_least_squares(fitted):
        raise ValueError(
            "Residuals rebuild the response of least squares alone: the gaussian family, with no "
            "ridge. Leave scheme out, or use 'parametric'."
        )
    line = fitted.likelihood.at(fitted.theta)[0][:, 0]
    return scheme.of_fit(line, fitted.y[:, 0] - line, fitted.likelihood.design.x)
