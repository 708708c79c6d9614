"""The Kullback-Leibler risk of predictors, by simulation and by Fushiki's theorems."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from bootwise.arrays import Floats
from bootwise.engine.progress import counting
from bootwise.engine.runner import Runner
from bootwise.messages import counted, warn
from bootwise.models import text
from bootwise.models.comparison import predictor_names
from bootwise.models.estimate import Estimate
from bootwise.models.families.base import Family
from bootwise.models.families.catalogue import resolve_family
from bootwise.models.fitter import Status
from bootwise.models.inputs import Observations, PlainEncoder, Schema, as_table, read_response
from bootwise.models.likelihood import Batch
from bootwise.models.predictor import Settings, recipe
from bootwise.models.predictors.ensemble import Ensemble
from bootwise.models.predictors.mixture import Mixture
from bootwise.models.truth import Nodes, Truth
from bootwise.schemes.streams import Seed, Stream, resolve_seed

_ROWS_IN_A_CHUNK = 2**14  # SciPy's samplers cost the same for one training set as for many
_MOST_CORRECTION = 0.1  # nats
_POPULATION = 10_000  # rows that stand for covariates with no quadrature


@dataclass(frozen=True)
class RiskDifference:
    value: float
    standard_error: float
    theory: float  # to order 1 / n; NaN where the theorems say nothing


@dataclass(frozen=True, eq=False, repr=False)
class Risk:
    """Losses in nats for each new row, on training sets that all predictors share.

    Attributes
    ----------
    losses : ndarray, shape (predictors, trials)
    eigenvalues : ndarray
        Of H⁻¹G where the family is closest to the truth.
    approximation : float
        The loss at that point, which no amount of data removes.
    n_failed : int
        Training sets left out, because some predictor did not exist on them.
    """

    predictors: tuple[str, ...]
    losses: Floats
    eigenvalues: Floats
    approximation: float
    n: int
    n_failed: int
    seed: int

    def _theory(self, name: str) -> float:
        """Theorems 2 and 3, and the plug-in's own excess of the eigenvalues' sum over 2n."""
        values = self.eigenvalues
        bagged = values * (2 - values)
        excess = {"plugin": values, "bayes": values**0, "bootstrap": bagged, "expansion": bagged}
        return self.approximation + float(np.sum(excess.get(name, np.nan))) / (2 * self.n)

    def difference(self, first: str, second: str = "bootstrap") -> RiskDifference:
        """The first's risk less the second's, paired by trial: positive if the second wins."""
        names = [predictor_names(name)[0] for name in (first, second)]
        if absent := [name for name in names if name not in self.predictors]:
            raise ValueError(f"{absent[0]!r} was not simulated. Name it in predictors.")
        a, b = (self.losses[self.predictors.index(name)] for name in names)
        theory = self._theory(names[0]) - self._theory(names[1])
        return RiskDifference(float(np.mean(a - b)), _error(a - b), theory)

    def to_frame(self) -> Any:
        """Each risk, and its difference from the last predictor's, beside the theorems' values."""
        gaps = [self.difference(name, self.predictors[-1]) for name in self.predictors]
        columns = {
            "predictor": list(self.predictors),
            "risk": self.losses.mean(axis=1),
            "risk_error": list(map(_error, self.losses)),
            "risk_theory": list(map(self._theory, self.predictors)),
            "difference": [gap.value for gap in gaps],
            "difference_error": [gap.standard_error for gap in gaps],
            "difference_theory": [gap.theory for gap in gaps],
        }
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        heading = (
            f"Kullback-Leibler risk at n = {self.n:,}, over "
            f"{counted(self.losses.shape[1], 'training set')}, seed {self.seed}"
        )
        last = f"less {self.predictors[-1]}"
        titles = ["", "risk", "std. error", "theory", last, "std. error ", "theory "]
        columns = dict(zip(titles, self.to_frame().to_dict("list").values(), strict=True))
        failed = f"{counted(self.n_failed, 'training set')} without a fit left out."
        return text.table(heading, columns, [failed] * bool(self.n_failed))


def _error(values: Floats) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def simulate_risk(
    truth: Any,
    family: str | Family,
    n: int,
    predictors: str | Sequence[str] = ("plugin", "bayes", "bootstrap"),
    *,
    n_trials: int = 10_000,
    intercept: bool = True,
    n_resamples: int = 1000,
    n_draws: int = 4000,
    rng: Seed = None,
    progress: bool | None = None,
) -> Risk:
    """How far each predictor is from a true law, on average over training sets of n rows.

    Parameters
    ----------
    truth : SciPy distribution, or (covariates, response)
        `covariates` is a SciPy distribution, or ``f(size, rng)`` returning rows. ``response(x)``
        returns the SciPy distribution of y at each row; x is flat if it has one column.
    family : str or bootwise.families.Family
        The model, which may be wrong. It is fitted to all the covariates.
    n : int
    predictors : list of str
    n_trials : int
        Training sets. The new row is integrated out by quadrature, so few are needed.
    intercept, n_resamples, n_draws, rng, progress
        As for `fit` and `FittedModel.predictor`.

    Examples
    --------
    >>> import bootwise as bw, scipy.stats
    >>> wide, model = scipy.stats.norm(0, 1.5), bw.families.Gaussian(sigma=1)
    >>> gain = bw.simulate_risk(wide, model, 100, n_trials=200, rng=1).difference("bayes")
    >>> round(gain.value, 3), round(gain.theory, 4)
    (0.008, 0.0078)
    """
    for name, count, least in (("n", n, 1), ("n_trials", n_trials, 2)):
        if not (isinstance(count, Integral) and least <= count <= 10**8):
            raise ValueError(f"{name} must be a whole number from {least} to 1e8, not {count!r}.")
    names, seed = predictor_names(predictors), resolve_seed(rng)
    stream = Stream.from_seed(seed)
    study = _Study(Truth(truth), resolve_family(family), intercept, stream.child(0))
    settings, runner = Settings(n_resamples, n_draws), Runner(1, False)
    losses, fault = np.full((len(names), n_trials), np.nan), ""
    chunk = max(1, _ROWS_IN_A_CHUNK // n)
    for trial in counting(n_trials, progress, "trials"):
        own = stream.child(1 + trial)
        if trial % chunk == 0:
            generator = own.generator()
            x, y = study.truth.draw(chunk * n, generator)
        rows, nodes = (
            slice(trial % chunk * n, (trial % chunk + 1) * n),
            study.truth.nodes(generator),
        )
        try:
            estimate = study.fitted(x[rows], y[rows])
            made = [recipe(estimate, name, settings, own, runner) for name in names]
        except ValueError as error:
            fault = str(error)
        else:
            new = estimate.basis.working(study.design(nodes.x))
            losses[:, trial] = [_loss(Mixture(each.ensembles, new, None), nodes) for each in made]
    kept = ~np.isnan(losses).any(axis=0)
    failed = n_trials - int(kept.sum())
    if failed:
        message = f"{failed:,} of {n_trials:,} training sets have no fit, and are left out. {fault}"
        if 2 * failed >= n_trials:
            raise ValueError(message)
        warn(message)
    losses += study.correction
    return Risk(names, losses[:, kept], study.eigenvalues, study.approximation, n, failed, seed)


def _loss(mixture: Mixture, nodes: Nodes) -> float:
    node, row = np.nonzero(nodes.weights > 1e-14)
    log_score = mixture.logpdf(nodes.y[node, row], row) @ nodes.weights[node, row]
    return nodes.negative_entropy - float(log_score)


class _Study:
    """A family set against a truth. Their closest point is a fit weighted by the quadrature."""

    def __init__(self, truth: Truth, family: Family, intercept: bool, stream: Stream) -> None:
        self.truth, self._intercept = truth, bool(intercept)
        nodes = truth.nodes(stream.generator(), _POPULATION)
        encoder = PlainEncoder(range(nodes.x.shape[1]), self._intercept)
        if not encoder.names:
            raise ValueError("Without covariates the model needs its intercept.")
        self._schema = Schema(encoder, encoder.names, "y")
        node, row = np.nonzero(nodes.weights > 1e-14)
        y, self._family = read_response(as_table(nodes.y[node, row]), "y", family)
        if self._family.classes not in (None, tuple(range(self._family.n_linear + 1))):
            raise ValueError("The true classes must be numbered 0, 1, 2 and so on.")
        estimate, weights = self.fitted(nodes.x[row], y[:, 0]), nodes.weights[node, row][:, None]
        fits = estimate.fitter.fit(Batch(weights * len(y), y), precise=True)
        if fits.status[0] != Status.CONVERGED:
            raise ValueError("No member of the family is closest to this truth.")
        likelihood, theta, batch = estimate.likelihood, fits.theta, Batch(weights, y)
        scores = likelihood.per_row(estimate.family.score(y, likelihood.at(theta)))[:, :, 0]
        g, h = (scores * weights).T @ scores, likelihood.hessian(theta, batch)[:, :, 0]
        regular = (theta[likelihood.n_coefficients :] > self._family.bounds[0]).all()
        self.eigenvalues = linalg.eigvalsh(g, h)[::-1] if regular else np.full(len(h), np.nan)
        closest = float(likelihood.log_likelihood(theta, batch)[0])
        # Every trial's quadrature errs by nearly as much as that of the closest member.
        few, best = truth.nodes(stream.child(0).generator()), Ensemble.of(estimate.family, theta)
        mixture = Mixture([best], estimate.basis.working(self.design(few.x)), None)
        self.correction = _loss(mixture, truth.refined(few)) - _loss(mixture, few)
        if not abs(self.correction) < _MOST_CORRECTION:
            raise ValueError(
                "The risk cannot be integrated, and may be infinite: the truth has too heavy a "
                "tail or too rough a density. Choose a family with heavier tails, or another truth."
            )
        self.approximation = nodes.negative_entropy - closest + self.correction

    def design(self, x: Floats) -> Floats:
        return np.hstack([np.ones((len(x), int(self._intercept))), x])

    def fitted(self, x: Floats, y: Floats) -> Estimate:
        return Estimate(Observations(self.design(x), y[:, None], None, self._schema), self._family)
