"""A way to predict, made once from a fit and then applied to any new rows."""

from dataclasses import dataclass
from numbers import Integral
from types import MappingProxyType
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.engine.run import check_count, check_memory
from bootwise.engine.runner import Runner
from bootwise.messages import choose
from bootwise.models.basis import Basis
from bootwise.models.distribution import PredictiveDistribution
from bootwise.models.estimate import Estimate
from bootwise.models.inputs import Schema
from bootwise.models.predictors.bagging import Source, textbook
from bootwise.models.predictors.bayes import bayes
from bootwise.models.predictors.ensemble import Ensemble, Recipe
from bootwise.models.predictors.expansion import expansion
from bootwise.models.predictors.mixture import Mixture, mixture_of
from bootwise.models.predictors.stacking import can_stack, stacked
from bootwise.models.schemes import resolve_scheme
from bootwise.schemes.parametric import Parametric
from bootwise.schemes.streams import Stream

PREDICTORS = ("auto", "plugin", "bayes", "bootstrap", "expansion")
_DRAWS = 1  # the child stream for draws of parameters; child 0 draws the resamples


@dataclass(frozen=True)
class Settings:
    n_resamples: int = 1000
    n_draws: int = 4000
    scheme: Any = None
    prior: Any = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "n_resamples", check_count(self.n_resamples, 2))
        if not (isinstance(self.n_draws, Integral) and 100 <= self.n_draws <= 10**7):
            raise ValueError(f"n_draws must be a whole number from 100 to 1e7: {self.n_draws!r}.")


def recipe(
    estimate: Estimate, method: str, settings: Settings, stream: Stream, runner: Runner
) -> Recipe:
    if settings.scheme is not None and method != "bootstrap":
        raise ValueError("scheme applies to the 'bootstrap' predictor alone.")
    if settings.prior is not None and method not in ("bayes", "auto"):
        raise ValueError("prior applies to the 'bayes' and 'auto' predictors alone.")
    if method == "plugin":
        estimate.require_maximum()
        return Recipe([Ensemble.of(estimate.family, estimate.theta)], {})
    if method == "expansion":
        return expansion(estimate, settings.n_draws, stream.child(_DRAWS))
    check_memory(settings.n_resamples, estimate.size * (1 + estimate.size // 2))
    if method == "bootstrap":
        scheme = resolve_scheme(settings.scheme, estimate)
        if not isinstance(scheme, Parametric | None):
            raise ValueError("A predictor resamples rows, or takes scheme='parametric'.")
        if scheme is None and estimate.n_units < 2:
            raise ValueError(
                "One row or cluster cannot be resampled. Use the 'bayes' predictor, or "
                "scheme='parametric'."
            )
        return textbook(Source.of(estimate, settings.n_resamples, stream, runner, scheme))
    posterior = bayes(estimate, settings.prior, settings.n_draws, stream.child(_DRAWS))
    if method == "bayes":
        return posterior
    if not can_stack(estimate):
        diagnostics = {"bootstrap_weight": 0.0, **posterior.diagnostics}
        return Recipe(posterior.ensembles, diagnostics, posterior.cautions)
    return stacked(Source.of(estimate, settings.n_resamples, stream, runner), posterior)


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """Made by `FittedModel.predictor`. It keeps none of the covariates it was fitted to."""

    method: str
    seed: int
    _recipe: Recipe
    _schema: Schema
    _basis: Basis
    _seen: Floats  # some responses, from the least to the greatest

    @classmethod
    def of(
        cls, estimate: Estimate, method: str, settings: Settings, seed: int, runner: Runner
    ) -> "Predictor":
        method = choose("predictor", method, PREDICTORS)
        made = recipe(estimate, method, settings, Stream.from_seed(seed), runner)
        ranks = np.linspace(0, estimate.n - 1, min(estimate.n, 100)).astype(np.int64)
        seen = np.sort(estimate.y[:, 0])[ranks]
        return cls(method, seed, made, estimate.data.schema, estimate.basis, seen)

    @property
    def diagnostics(self) -> MappingProxyType[str, Any]:
        """Refits that failed, the bootstrap's weight in ``"auto"``, Pareto k, and the like."""
        return MappingProxyType(self._recipe.diagnostics)

    @property
    def notes(self) -> tuple[str, ...]:
        return self._recipe.cautions

    def predict(self, new: Any = None, *, exposure: Any = None) -> PredictiveDistribution:
        """The distribution of the response in each new row.

        Parameters
        ----------
        new : frame, dict of columns or array, optional
            Named columns are matched by name, in any order. Leave it out if there are none.
        exposure : number, array or name, optional
            For a model fitted with one. By default, the column that the fit used.
        """
        x, offset = self._schema.read(new, exposure)
        shape = () if new is None and not np.ndim(exposure) else (len(x),)
        title = f"{self.method} predictive distribution"
        return PredictiveDistribution(self._mixture(x, offset), shape, title, self._schema.response)

    def _mixture(self, x: Floats, offset: Floats | None) -> Mixture:
        return mixture_of(self._recipe.ensembles, self._basis.working(x), offset, self._seen)

    def __repr__(self) -> str:
        facts = [
            f", {name}={value:.3g}" if isinstance(value, float) else f", {name}={value}"
            for name, value in self.diagnostics.items()
        ]
        return f"<{self.method} predictor of {self._schema.response!r}{''.join(facts)}>"
