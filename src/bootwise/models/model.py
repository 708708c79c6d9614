"""`fit`, and the model that it returns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bootwise import api
from bootwise.arrays import Floats
from bootwise.engine.run import check_count, check_memory
from bootwise.engine.runner import Runner
from bootwise.inference.interval import Tails
from bootwise.inference.posterior import Posterior
from bootwise.inference.result import BootstrapResult
from bootwise.inference.wild_cluster import WildClusterTest
from bootwise.messages import choose, counted, listing, paragraph, printable, warn
from bootwise.models import criteria
from bootwise.models.comparison import Comparison, compare, predictor_names
from bootwise.models.estimate import Estimate
from bootwise.models.families.base import Family
from bootwise.models.families.catalogue import resolve_family
from bootwise.models.information import Information
from bootwise.models.inputs import FitOptions, observe
from bootwise.models.misspecification import Misspecification, misspecification
from bootwise.models.predictor import PREDICTORS, Predictor, Settings
from bootwise.models.predictors.bagging import Source
from bootwise.models.schemes import is_least_squares, resolve_scheme
from bootwise.models.statistic import Refit
from bootwise.schemes import Parametric, Residual, Wild
from bootwise.schemes.streams import Seed, Stream, resolve_seed
from bootwise.wild import wild_cluster_test


def check_ridge(ridge: Any) -> float:
    if not (isinstance(ridge, Real) and 0 <= float(ridge) < np.inf):
        raise ValueError(f"ridge must be a number of 0 or more, not {ridge!r}.")
    return float(ridge)


def fit(
    data: Any,
    formula: str | None = None,
    *,
    family: str | Family = "gaussian",
    exposure: Any = None,
    ridge: float = 0.0,
    intercept: bool = True,
    strata: Any = None,
    cluster: Any = None,
    nan_policy: str = "raise",
) -> "FittedModel":
    """Fit a model by maximum likelihood, to bootstrap it or to predict from it.

    Parameters
    ----------
    data : frame or dict of columns, (X, y), or y alone
    formula : str, optional
        For a frame, such as ``"y ~ log(x) + C(site)"``.
    family : str or bootwise.families.Family
        ``"gaussian"``, ``"binomial"``, ``"multinomial"``, ``"poisson"``, ``"negative_binomial"``
        or ``"gamma"``, with any dispersion estimated. `bootwise.families` can fix it, or make a
        family of your own.
    exposure : name, array or number, optional
        The time or size that multiplies the mean, under a log link.
    ridge : float
        Adds this times the sum of squared standardized coefficients to the deviance. The intercept
        is not penalized.
    intercept : bool
        Whether to add one to X. A formula says so itself.
    strata, cluster : name, array, or list of them, optional
        The bootstrap, the predictors, the sandwich and cross-validation all follow them.
    nan_policy : {"raise", "omit"}

    Examples
    --------
    20 events in one week. How many in the next two?

    >>> import bootwise as bw
    >>> model = bw.fit([20], family="poisson", exposure=1)
    >>> [int(limit) for limit in model.predictor().predict(exposure=2).interval(0.95)]
    [22, 65]
    """
    penalty = check_ridge(ridge)
    options = FitOptions(exposure, strata, cluster, intercept, nan_policy)
    estimate = Estimate(*observe(data, formula, resolve_family(family), options), penalty)
    if estimate.fault is not None:
        warn(f"{estimate.fault} As it is, only the 'auto' and 'bayes' predictors are available.")
    return FittedModel(estimate)


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """A fit. Its parameters are the coefficients, and then any dispersion on the log scale."""

    _estimate: Estimate

    @property
    def family(self) -> Family:
        return self._estimate.family

    @property
    def n(self) -> int:
        """The number of rows fitted."""
        return self._estimate.n

    @property
    def n_dropped(self) -> int:
        """The number of rows left out under ``nan_policy="omit"``."""
        return self._estimate.data.n_dropped

    @property
    def classes(self) -> tuple[Hashable, ...] | None:
        """Of a binomial or multinomial response. The first is the baseline."""
        return self.family.classes

    @property
    def has_maximum(self) -> bool:
        """False under separation, when only the ``"auto"`` and ``"bayes"`` predictors exist."""
        return self._estimate.fault is None

    @property
    def params(self) -> Any:
        """The estimates, as a pandas Series."""
        estimate = self._estimate
        estimate.require_maximum()
        return pd.Series(estimate.to_parameters @ estimate.theta[:, 0], estimate.names)

    @property
    def dispersion(self) -> dict[str, float]:
        """The estimated sigma, shape or alpha, on its usual scale."""
        estimate = self._estimate
        return self.family.dispersion(estimate.theta[estimate.likelihood.n_coefficients :, 0])

    @cached_property
    def _information(self) -> Information:
        return Information(self._estimate)

    def covariance(self, kind: str = "sandwich") -> Any:
        """Of `params`, as a pandas frame.

        ``"sandwich"`` is H⁻¹GH⁻¹ / N, which holds when the model is wrong; it has no small-sample
        correction. ``"model"`` is H⁻¹ / N. An alpha at its bound of 0 has neither, and gets NaN.
        """
        information, estimate = self._information, self._estimate
        is_robust = choose("covariance", kind, ("sandwich", "model")) == "sandwich"
        own: Floats = information.sandwich if is_robust else information.h_inverse / estimate.n
        own = estimate.to_parameters @ own @ estimate.to_parameters.T
        if information.pinned:
            own[-1] = own[:, -1] = np.nan
        return pd.DataFrame(own, estimate.names, estimate.names)

    @property
    def log_likelihood(self) -> float:
        return criteria.log_likelihood(self._estimate)

    @property
    def aic(self) -> float:
        """Akaike's criterion, counting the dispersion. Lower is better."""
        return 2 * (criteria.effective_parameters(self._estimate) - self.log_likelihood)

    @property
    def tic(self) -> float:
        """Takeuchi's criterion: AIC without the assumption that the model is right."""
        return criteria.tic(self._estimate, self._information)

    def eic(self, n_resamples: int = 1000, *, rng: Seed = None, n_jobs: int | None = None) -> float:
        """The bootstrap criterion: AIC with its penalty measured on resamples."""
        count, stream = self._count(n_resamples), Stream.from_seed(resolve_seed(rng))
        return criteria.eic(Source.of(self._estimate, count, stream, Runner(n_jobs)))

    def misspecification(
        self, n_resamples: int = 999, *, rng: Seed = None, n_jobs: int | None = None
    ) -> Misspecification:
        """Test whether the model is wrong, against data simulated from the fit."""
        count, seed = self._count(n_resamples), resolve_seed(rng)
        return misspecification(self._estimate, self._information, count, seed, Runner(n_jobs))

    def _count(self, n_resamples: Any) -> int:
        count = check_count(n_resamples, 2)
        check_memory(count, self._estimate.size)
        return count

    def bootstrap(
        self,
        n_resamples: int = 9999,
        *,
        scheme: Any = None,
        rng: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> BootstrapResult:
        """Errors and intervals of `params`, by refitting resamples of the rows or clusters.

        A parameter that a resample does not determine, through a missing level or separation,
        counts as failed there.

        ``scheme="parametric"`` keeps the covariates, and simulates responses from the fit. For the
        coefficients of least squares, ``bw.schemes.Wild()`` and ``Residual()``, or ``"wild"`` and
        ``"residual"``, rebuild them from the residuals. For rows in order of time, ``Blocks()``
        and ``Stationary()``, or ``"blocks"`` and ``"stationary"``, resample stretches of them.
        """
        estimate = self._estimate
        estimate.require_maximum()
        scheme = resolve_scheme(scheme, estimate)
        # Random signs leave the residuals' sizes alone, and so say nothing of sigma's error.
        statistic = Refit(estimate, with_dispersion=not isinstance(scheme, Wild | Residual))
        return api.bootstrap(
            statistic.data(),
            statistic,
            strata=None if isinstance(scheme, Parametric | Wild) else estimate.data.strata,
            cluster=estimate.data.cluster,
            scheme=scheme,
            n_resamples=n_resamples,
            rng=rng,
            n_jobs=n_jobs,
            progress=progress,
        )

    def wild_cluster_test(self, coefficient: str, **options: Any) -> WildClusterTest:
        """`bootwise.wild_cluster_test` for one of `params`, with the clusters of the fit.

        The options are `weights`, `n_resamples`, `rng`, `n_jobs` and `progress`.
        """
        if not is_least_squares(self._estimate):
            raise ValueError(
                "The wild cluster test is for least squares alone: the gaussian family, with no "
                "ridge. Bootstrap the model instead."
            )
        data = self._estimate.data
        x = pd.DataFrame(data.x, columns=list(data.schema.names))
        return wild_cluster_test(
            x, data.y[:, 0], coefficient, cluster=data.cluster, intercept=False, **options
        )

    def bayesian_bootstrap(
        self,
        n_resamples: int = 9999,
        *,
        rng: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Posterior:
        """The posterior of `params` under Dirichlet weights on the rows or clusters.

        Every row keeps some weight, so a rare level is never missing and nothing separates.
        """
        estimate, statistic = self._estimate, Refit(self._estimate)
        estimate.require_maximum()
        if lone := [estimate.names[j] for j in np.flatnonzero(estimate.lone)]:
            warn(
                f"A single row or cluster decides {listing(lone)}. No weighting shows its noise, "
                "so the posterior is too narrow there. Pool that level with another."
            )
        return api.bayesian_bootstrap(
            statistic.data(),
            statistic,
            strata=estimate.data.strata,
            cluster=estimate.data.cluster,
            n_resamples=n_resamples,
            rng=rng,
            n_jobs=n_jobs,
            progress=progress,
        )

    def predictor(
        self,
        method: str = "auto",
        *,
        n_resamples: int = 1000,
        n_draws: int = 4000,
        scheme: Any = None,
        prior: Any = None,
        rng: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Predictor:
        """Prepare to predict whole distributions, which allow for the error of the fit.

        Parameters
        ----------
        method : str
            - ``"auto"``: a stabilized bootstrap and Bayes, weighted by how well each predicts
              held-out rows.
            - ``"plugin"``: the fitted model, as if it were known.
            - ``"bayes"``: exact where conjugate, else by importance sampling.
            - ``"bootstrap"``: the mean density of the refits, as in Fushiki (2005).
            - ``"expansion"``: that bootstrap to order 1 / N, with no refits.
        n_resamples : int
            Raise it to 4000 for densities far in the tails.
        n_draws : int
            Of parameters, for importance sampling and the expansion.
        scheme : "parametric", optional
            For ``"bootstrap"``: refit responses simulated from the fit. One row is then enough.
        prior : SciPy distribution, dict of them, or callable, optional
            On the scale of `params`: one law for each coefficient, laws by name with the rest
            flat, or a function from a dict of arrays to the log density. By default Jeffreys'.
        rng, n_jobs, progress
            As for `bootwise.bootstrap`.
        """
        settings, runner = Settings(n_resamples, n_draws, scheme, prior), Runner(n_jobs, progress)
        predictor = Predictor.of(self._estimate, method, settings, resolve_seed(rng), runner)
        for note in predictor.notes:
            warn(note)
        return predictor

    def compare_predictors(
        self,
        predictors: str | Sequence[str] = PREDICTORS,
        *,
        n_folds: int = 10,
        confidence_level: float = 0.95,
        n_resamples: int = 1000,
        n_draws: int = 4000,
        rng: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Comparison:
        """Cross-validate the predictors: log score, interval coverage and calibration.

        Folds hold whole clusters, and share each stratum evenly.
        """
        Tails.of(confidence_level, "two-sided")
        settings, runner = Settings(n_resamples, n_draws), Runner(n_jobs, progress)
        names, seed = predictor_names(predictors), resolve_seed(rng)
        return compare(self._estimate, names, n_folds, confidence_level, settings, seed, runner)

    def describe(self) -> str:
        """What was fitted to what, in a line."""
        data = self._estimate.data
        words = f"{self.family.name} fit of {data.schema.response}, {counted(self.n, 'row')}"
        if data.cluster is not None:
            words += f" in {counted(self._estimate.n_units, 'cluster')}"
        if self.n_dropped:
            words += f" ({self.n_dropped:,} with missing values left out)"
        if self.classes and self.classes != (0, 1):
            words += f", against {self.classes[0]}"
        return printable(words)

    def __repr__(self) -> str:
        if self._estimate.fault is not None:
            return f"{self.describe()}\n{paragraph(self._estimate.fault)}"
        table, criterion = self.params.rename(printable).to_frame("estimate"), f"AIC {self.aic:.1f}"
        try:
            table["sandwich error"] = np.sqrt(np.diag(self.covariance()))
            criterion += f", TIC {self.tic:.1f}"
        except ValueError:  # a single row has estimates and no more
            pass
        shown = table.to_string(float_format="{:.4g}".format, na_rep="-")
        return f"{self.describe()}; {criterion}\n{shown}"
